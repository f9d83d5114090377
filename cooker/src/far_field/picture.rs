//! Rasterizes the subject from outside, under parallel projection. One pass over the triangles
//! gives the pictures from two opposite sides.

use glam::{IVec2, Mat3A, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};

use super::subject::{Part, Subject};
use crate::rounding::ROUNDER;

/// Pictures come in this many pairs, about 30 degrees apart.
pub(super) const AXES: usize = 24;

/// A point of the subject's surface.
#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    pub part: u32,
    pub triangle: u32,
    /// Of the second and the third corner.
    pub weights: Vec2,
}

/// How far things are, seen from one side.
pub(super) struct Picture {
    /// Its columns are unit vectors: along X, along Y, and towards the eye.
    pub basis: Mat3A,
    /// Where the centre of pixel (0, 0) lies in that basis, in pixels.
    corner: Vec3A,
    /// The width of a pixel.
    pub pitch: f32,
    pub size: IVec2,
    /// Per pixel, how near the eye the surface is, in pixels.
    pub heights: Vec<f32>,
}

impl Spot {
    pub fn barycentrics(&self) -> Vec3 {
        Vec3::new(1.0 - self.weights.x - self.weights.y, self.weights.x, self.weights.y)
    }
}

/// Axis `index` of a Fibonacci spiral over the upper half of the sphere. It is turned by products
/// alone, which round alike on every processor.
pub(super) fn axis(index: usize) -> Vec3A {
    const GOLDEN_TURN: Vec2 = Vec2::new(-0.737_368_9, 0.675_490_3);
    let around = (0..=index).fold(Vec2::X, |around, _| GOLDEN_TURN.rotate(around));
    let up = (index as f32 + 0.5) / AXES as f32;
    let level = around * (1.0 - up * up).sqrt();
    Vec3A::new(level.x, up, level.y).normalize()
}

/// The pictures in a set that has a bit for each.
pub(super) fn bits(set: u64) -> impl Iterator<Item = usize> {
    let rest = std::iter::successors(Some(set), |&rest| Some(rest & rest.wrapping_sub(1)));
    rest.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// A well-mixed share from 0 to 1.
pub(super) fn noise(seed: u32) -> f32 {
    let state = seed.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    let word = (state >> ((state >> 28) + 4) ^ state).wrapping_mul(277_803_737);
    ((word >> 22 ^ word) >> 8) as f32 / (1 << 24) as f32
}

impl Picture {
    /// The height where there is no surface.
    pub const NOTHING: f32 = -1e9;

    /// The pictures from along `axis` and from against it, with the spot under each pixel.
    pub fn pair(subject: &Subject, axis: Vec3A, pitch: f32) -> [(Self, Vec<Spot>); 2] {
        // Askew, so that no edge of a building runs along a row of pixels.
        let right =
            axis.cross(Vec3A::new(0.31, 0.9, 0.23)).normalize_or(axis.any_orthonormal_vector());
        let basis = Mat3A::from_cols(right, axis.cross(right), axis);
        let to_pixels = basis.transpose() * pitch.recip();
        let half = subject.size() * 0.5;
        let (center, reach) = (to_pixels * half, to_pixels.abs() * half);
        let (corner, size) = ((center - reach).with_z(0.0), (reach.xy() * 2.0).as_ivec2() + 2);
        let mut sides = [1.0, -1.0].map(|side| {
            let (pixels, basis) =
                (size.element_product() as usize, Mat3A { z_axis: axis * side, ..basis });
            (
                Self { basis, corner, pitch, size, heights: vec![Self::NOTHING; pixels] },
                vec![Spot::default(); pixels],
            )
        });
        let mut pixels = Vec::new();
        for (index, part) in (0..).zip(&subject.parts) {
            pixels.clear();
            pixels.extend(part.positions.iter().map(|&position| to_pixels * position - corner));
            for (triangle, &[a, b, c]) in (0..).zip(&part.paint.primitive.triangles) {
                let corners @ [a, b, c] =
                    [pixels[a as usize], pixels[b as usize], pixels[c as usize]];
                // Most triangles lie between the centres of pixels.
                let (low, high) = (a.min(b).min(c), a.max(b).max(c));
                if (high - 0.5 + ROUNDER - ROUNDER).cmpge(low).bitmask() & 3 == 3 {
                    draw(
                        &mut sides,
                        part,
                        Spot { part: index, triangle, weights: Vec2::ZERO },
                        corners,
                    );
                }
            }
        }
        sides
    }

    /// X and Y in pixels, and the height.
    #[inline]
    pub fn project(&self, position: Vec3A) -> Vec3A {
        self.basis.transpose_mul_vec3a(position) / self.pitch - self.corner
    }

    /// The heights under four columns of a row, in the picture or not.
    #[inline(always)]
    pub fn heights(&self, [a, b, c, d]: [i32; 4], y: i32) -> Vec4 {
        let width = self.size.x as usize;
        let row = self.heights.get(y as u32 as usize * width..).and_then(|rest| rest.get(..width));
        let at = |x: i32| row.and_then(|row| row.get(x as usize)).copied().unwrap_or(Self::NOTHING);
        Vec4::new(at(a), at(b), at(c), at(d))
    }
}

#[inline(never)]
fn draw(sides: &mut [(Picture, Vec<Spot>); 2], part: &Part, spot: Spot, [a, b, c]: [Vec3A; 3]) {
    // No coordinate is negative, so truncating rounds down.
    let (low, high) = (a.min(b).min(c), a.max(b).max(c));
    let (first, last) = (low.xy().as_ivec2() + 1, high.xy().as_ivec2());
    let (u, v, size) = (b - a, c - a, sides[0].0.size);
    let area = u.xy().perp_dot(v.xy());
    if area == 0.0 {
        return;
    }
    let front = usize::from((area < 0.0) != part.mirrored);
    let shown = if part.paint.material.double_sided { 0..2 } else { front..front + 1 };
    let (along_x, along_y) = (Vec2::new(v.y, -u.y) / area, Vec2::new(-v.x, u.x) / area);
    let last = last.min(size - 1);
    for y in first.y..=last.y {
        let row = along_y * (y as f32 - a.y);
        let mut entered = false;
        for x in first.x..=last.x {
            let weights = row + along_x * (x as f32 - a.x);
            if weights.x < 0.0 || weights.y < 0.0 || weights.x + weights.y > 1.0 {
                if entered {
                    break;
                }
                continue;
            }
            entered = true;
            let (pixel, spot) = ((y * size.x + x) as usize, Spot { weights, ..spot });
            let height = a.z + u.z * weights.x + v.z * weights.y;
            for side in shown.clone() {
                let ((picture, spots), height) =
                    (&mut sides[side], if side == 0 { height } else { -height });
                if height > picture.heights[pixel] && stops(part, spot, height.to_bits()) {
                    (picture.heights[pixel], spots[pixel]) = (height, spot);
                }
            }
        }
    }
}

/// Whether a ray ends at `spot`. Glass stops its share of them.
#[inline]
fn stops(part: &Part, spot: Spot, seed: u32) -> bool {
    part.paint.is_opaque() || {
        let corners = part.paint.primitive.triangles[spot.triangle as usize];
        part.point(corners, spot.barycentrics()).opacity() > noise(seed)
    }
}
