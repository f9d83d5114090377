//! Where a sun's cascades lie.
//!
//! They change as seldom as they can, since each change redraws one. So under a wide lens they are
//! centred on the camera, and turning it changes nothing. A long lens or a parallel projection sees
//! little of what is around the camera, and there they hold slices of what the frustum cuts from
//! the scene. Either way they move in coarse steps, and the last holds the whole scene.

use glam::{BVec3, Mat4, Vec2, Vec3, Vec4};
use nanomesh_format::Aabb;
use nanomesh_shaders::View;

/// The half width at which a cascade is fine enough for a scene in metres.
const NEAREST: f32 = 6.0;
/// The half widths of those around the camera, over the first one's. They do not depend on the
/// scene, so a room has the same shadows in any land.
const LADDER: [f32; 5] = [1.0, 3.0, 9.0, 32.0, 144.0];
/// A cascade moves in steps of its half width over this.
const STEPS: f32 = 4.0;
/// A lens is long if the tangent from its axis to the picture's corner is less than this.
const LONG_LENS: f32 = 0.4;
/// The most slices under a long lens.
const SLICES: u32 = 3;

/// A cascade holds what lies within `half` of a line of light through `centre`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Focus {
    pub centre: Vec3,
    pub half: f32,
}

impl Focus {
    fn stepped(centre: Vec3, half: f32) -> Self {
        Self { centre: (centre * (STEPS / half)).round() * (half / STEPS), half }
    }
}

/// All but the last, finest first, and at most `count`. `reach` is the half width of the last.
pub fn foci(view: &View, scene: &Aabb, reach: f32, count: u32) -> Vec<Focus> {
    let corner = view.size.as_vec2().length() * 0.5 / view.pixels_per_unit;
    let mut foci: Vec<_> = match view.orthographic != 0 || corner < LONG_LENS {
        true => {
            // Nothing tells whether a long lens looks across the land or at the next wall.
            let near = around_eye(view.eye, scene, reach, u32::MAX).into_iter();
            let spare = if view.orthographic != 0 { 0 } else { count.saturating_sub(SLICES) };
            near.take(spare as usize).chain(along_frustum(view, scene, count.min(SLICES))).collect()
        }
        false => around_eye(view.eye, scene, reach, count),
    };
    foci.retain(|focus| focus.half * 1.5 < reach && focus.centre.is_finite());
    foci.sort_by(|a, b| a.half.total_cmp(&b.half));
    foci.dedup();
    foci
}

fn around_eye(eye: Vec3, scene: &Aabb, reach: f32, count: u32) -> Vec<Focus> {
    let [min, max] = scene.corners();
    let outside = eye.distance(eye.max(min).min(max));
    let halves = LADDER.iter().map(|rung| rung * NEAREST.min(reach / 3.0));
    let halves = Vec::from_iter(halves.filter(|&half| half > outside && half * 1.5 < reach));
    // Where fewer are allowed, they are spread over the ladder.
    let count = halves.len().min(count as usize);
    (0..count).map(|index| Focus::stepped(eye, halves[index * halves.len() / count])).collect()
}

/// The corners of what the frustum cuts from the scene's box.
pub fn seen_of(view: &View, scene: &Aabb) -> Vec<Vec3> {
    let depths = box_corners(scene).map(|corner| (corner - view.eye).dot(view.forward));
    cut(view, scene, [0.0, depths.into_iter().fold(0.0, f32::max)])
}

fn along_frustum(view: &View, scene: &Aabb, count: u32) -> Vec<Focus> {
    let depth = |point: &Vec3| (point - view.eye).dot(view.forward);
    let seen = seen_of(view, scene);
    let [near, far] = [f32::min, f32::max].map(|pick| seen.iter().map(depth).reduce(pick));
    let Some((near, far)) = near.zip(far) else { return Vec::new() };
    // Under perspective, pixels grow with depth, and so may the slices.
    let start = if view.orthographic != 0 { far } else { near.max(far / 100.0) };
    let split = |share: f32| match start < far {
        true => near + (far - near) * ((far / start).powf(share) - 1.0) / (far / start - 1.0),
        false => near + (far - near) * share,
    };
    Vec::from_iter((0..count).filter_map(|index| {
        let ends = [index, index + 1].map(|end| split(end as f32 / count as f32));
        let points = cut(view, scene, ends);
        let centre = Aabb::around(points.iter().copied()).center();
        let radius = points.iter().map(|point| point.distance(centre)).reduce(f32::max)?;
        // Half octaves, with room for a step.
        let half = (((radius * 1.2).log2() * 2.0).ceil() * 0.5).exp2();
        Some(Focus::stepped(centre, half))
    }))
}

pub fn box_corners(bounds: &Aabb) -> [Vec3; 8] {
    let [min, max] = bounds.corners();
    std::array::from_fn(|i| Vec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), max, min))
}

/// The corners of what the frustum and the box have in common between two depths: the ends of the
/// edges of each, as far as they lie in the other.
fn cut(view: &View, scene: &Aabb, depths: [f32; 2]) -> Vec<Vec3> {
    let rows: Mat4 = view.unjittered_clip_from_world.transpose();
    let (right, up) = (rows.x_axis.truncate(), rows.y_axis.truncate());
    let slice: [Vec3; 8] = std::array::from_fn(|i| {
        let signs = Vec2::new((i & 1) as f32, (i >> 1 & 1) as f32) * 2.0 - 1.0;
        let centre = view.eye + view.forward * depths[i >> 2];
        let clip = view.unjittered_clip_from_world * centre.extend(1.0);
        centre
            + right * ((signs.x * clip.w - clip.x) / right.length_squared())
            + up * ((signs.y * clip.w - clip.y) / up.length_squared())
    });
    let ahead = view.forward.extend(-view.forward.dot(view.eye));
    let sides = [rows.x_axis, -rows.x_axis, rows.y_axis, -rows.y_axis].map(|it| it + rows.w_axis);
    let ends = [ahead - Vec4::W * depths[0], Vec4::W * depths[1] - ahead];
    let [min, max] = scene.corners();
    let walls = Vec3::AXES.map(|axis| [axis.extend(-axis.dot(min)), (-axis).extend(axis.dot(max))]);
    let mut points = clipped_edges(slice, walls.as_flattened());
    points.extend(clipped_edges(box_corners(scene), &[&sides[..], &ends].concat()));
    points
}

/// The ends of a box's edges on the positive side of all `planes`.
fn clipped_edges(corners: [Vec3; 8], planes: &[Vec4]) -> Vec<Vec3> {
    let edges = (0..8).flat_map(|i| [1, 2, 4].map(|bit| (i, i | bit))).filter(|(a, b)| a != b);
    let clip = |(a, b): (usize, usize)| {
        let (mut first, mut last) = (0.0_f32, 1.0_f32);
        for plane in planes {
            match [a, b].map(|end| plane.dot(corners[end].extend(1.0))) {
                [from, to] if from < 0.0 && to < 0.0 => return None,
                [from, to] if from < 0.0 => first = first.max(from / (from - to)),
                [from, to] if to < 0.0 => last = last.min(from / (from - to)),
                _ => {}
            }
        }
        (first <= last).then(|| [first, last].map(|share| corners[a].lerp(corners[b], share)))
    };
    edges.filter_map(clip).flatten().collect()
}
