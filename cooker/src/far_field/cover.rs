//! Sizes a voxel against the pictures, so that it covers as much as what it stands for.
//!
//! Its radius is that at which it wrongly covers as many pixels as it misses of its own. Within a
//! wall none is wrong, so voxels overlap and the wall is tight. A leaf or a wire keeps its area.

use glam::{IVec2, Vec2, Vec3Swizzles, Vec4};
use nanomesh_format::page::Voxel;
use rayon::prelude::*;

use super::merge::Patch;
use super::picture::{Picture, bits, noise};

/// The rings, of equal area, in which wrong pixels are counted.
const RINGS: usize = 16;
/// In quarter steps: a voxel that would be smaller is kept at this size or dropped, by chance.
const LEAST_RADIUS: f32 = 2.0;
const MOST_RADIUS: f32 = 31.0;
/// A square reaches 1.73 times its root mean square distance from its centre, and a disc 1.41. The
/// radius that closes a wall is a little over the first, and a patch's pixels lie within the second.
const CLOSING_RADIUS: f32 = 1.85;
const OWN_RADIUS: f32 = 1.45;
/// In steps, for the rounding of positions.
const MARGIN: f32 = 0.3;
/// A patch is taken to have this many more samples, which fill a cell: a few say little of its size.
const PRIOR_SAMPLES: f32 = 3.0;
/// Up to this share of its radius in front of a picture's surface, a voxel is on that surface.
const ON_SURFACE: f32 = 0.3;
/// In a solid surface, neighbours cover most of what a voxel misses, so a wrong pixel weighs this
/// much more. Among leaves and bars they cover none of it.
const SOLID_WEIGHT: f32 = 1.6;
/// Pixels that are looked at along a radius, at least: in a large level, and in a small one, whose
/// few voxels cost little and each show.
const PIXELS_PER_RADIUS: [f32; 2] = [1.5, 5.0];
const SMALL_LEVEL: usize = 2048;

/// Steps of a position in a level's width.
pub(super) const STEPS_PER_WIDTH: f32 = 4.0;

/// The voxels of a level of this `width`. The patches were made of cells that are `cell` wide.
pub(super) fn voxels(
    patches: &[&Patch],
    width: f32,
    cell: f32,
    pictures: &[Picture],
) -> Vec<Voxel> {
    let step = width / STEPS_PER_WIDTH;
    let pixels = PIXELS_PER_RADIUS[usize::from(patches.len() < SMALL_LEVEL)];
    let voxel = |&patch: &&Patch| {
        let mut voxel =
            Voxel { joint: patch.joint, one_sided: true, ..patch.sums.voxel().rounded() };
        voxel.position = (voxel.position / step + 0.5).as_ivec3().as_vec3() * step;
        let from_behind =
            bits(patch.seen).any(|at| voxel.faces_away(pictures[at].basis.z_axis.into()));
        voxel.one_sided = !patch.exposed && !from_behind;
        Some(Voxel { radius: radius(&voxel, patch, cell, step, pictures, pixels)?, ..voxel })
    };
    patches.par_iter().filter_map(voxel).collect()
}

/// None where the voxel is dropped. Its radius is a multiple of a quarter `step`.
fn radius(
    voxel: &Voxel,
    patch: &Patch,
    cell: f32,
    step: f32,
    pictures: &[Picture],
    pixels: f32,
) -> Option<f32> {
    let own = patch.sums.count();
    let spread = ((patch.sums.scatter() + PRIOR_SAMPLES * cell * cell / 6.0)
        / (own - 1.0 + PRIOR_SAMPLES))
        .sqrt();
    let reach = (CLOSING_RADIUS * spread + MARGIN * step).min(MOST_RADIUS * step / 4.0);
    let stride = ((reach / pictures[0].pitch / pixels) as i32).max(1);
    let mut wrong = [0.0; RINGS];
    for picture in pictures.iter().filter(|picture| !voxel.faces_away(picture.basis.z_axis.into()))
    {
        count_wrong(voxel, reach, picture, stride, &mut wrong);
    }
    let wrong = wrong.map(|pixels| pixels * (stride * stride) as f32 / own);
    let rings = balance((OWN_RADIUS * spread / reach).powi(2) * RINGS as f32, wrong);
    let exact = reach * (rings / RINGS as f32).sqrt() * 4.0 / step;
    let [x, y, z] = voxel.position.to_array().map(f32::to_bits);
    let radius = round_by_chance(exact, noise(x ^ y.rotate_left(11) ^ z.rotate_left(22)));
    (radius > 0.0).then(|| radius.min(MOST_RADIUS) * step / 4.0)
}

/// The rings within which as much is `wrong`, as shares of the voxel's own pixels, as is missed of
/// those. They lie evenly in the first `own_rings`.
fn balance(own_rings: f32, wrong: [f32; RINGS]) -> f32 {
    let gaps: f32 = wrong.iter().take(own_rings as usize + 1).sum();
    let weight = 1.0 + SOLID_WEIGHT / ((1.0 + gaps) * (1.0 + gaps));
    // Over one, so that a stray pixel does not open a wall.
    let mut debt = 1.01;
    for (ring, wrong) in wrong.into_iter().enumerate() {
        let paid = (own_rings - ring as f32).clamp(0.0, 1.0) / own_rings + wrong * weight;
        if paid > debt {
            return ring as f32 + debt / paid;
        }
        debt -= paid;
    }
    RINGS as f32
}

/// Keeps the mean area.
fn round_by_chance(radius: f32, chance: f32) -> f32 {
    let whole = radius as u32 as f32;
    let (below, above) =
        if radius < LEAST_RADIUS { (0.0, LEAST_RADIUS) } else { (whole, whole + 1.0) };
    if chance * (above * above - below * below) < radius * radius - below * below {
        above
    } else {
        below
    }
}

/// Counts the pixels within `reach` where the voxel would stand in front of what the picture shows.
#[inline]
fn count_wrong(
    voxel: &Voxel,
    reach: f32,
    picture: &Picture,
    stride: i32,
    wrong: &mut [f32; RINGS],
) {
    let (center, reach) = (picture.project(voxel.position.into()), reach / picture.pitch);
    // The outline is an ellipse, which is short along the axis.
    let axis = picture.basis.transpose_mul_vec3a(voxel.axis.into());
    let flatness = 1.0 - voxel.thickness * voxel.thickness;
    let squeeze = flatness / (axis.z * axis.z * flatness + 1.0 - flatness);
    let half = reach * (1.0 - axis.xy() * axis.xy() * flatness).max(Vec2::ZERO).map(f32::sqrt);
    // The offset makes truncation round down.
    let ends =
        [-half, half].map(|side| ((center.xy() + side) / stride as f32 + 64.0).as_ivec2() - 64);
    let [first, last]: [IVec2; 2] = [ends[0] + 1, ends[1]];
    let scale = reach.recip();
    // Four pixels of a row at a time. Few are wrong, so most rows end at the test of the mask.
    for x in (first.x..last.x + 1).step_by(4) {
        let columns = [0, 1, 2, 3].map(|lane| (x + lane) * stride);
        let across = (Vec4::from(columns.map(|x| x as f32)) - center.x) * scale;
        for y in (first.y..last.y + 1).map(|y| y * stride) {
            let down = (y as f32 - center.y) * scale;
            let along = across * axis.x + down * axis.y;
            let rings = (across * across + down * down + along * along * squeeze) * RINGS as f32;
            let above =
                (center.z - picture.heights(columns, y)) * scale - along * (squeeze * axis.z);
            let counts =
                rings.cmplt(Vec4::splat(RINGS as f32)) & above.cmpgt(Vec4::splat(ON_SURFACE));
            if counts.any() {
                let shares = Vec4::select(counts, (above - ON_SURFACE).min(Vec4::ONE), Vec4::ZERO);
                for (ring, share) in rings
                    .min(Vec4::splat(RINGS as f32))
                    .to_array()
                    .into_iter()
                    .zip(shares.to_array())
                {
                    wrong[ring as u8 as usize % RINGS] += share;
                }
            }
        }
    }
}
