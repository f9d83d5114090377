//! The part of a cell that its surfaces may take up: a box, cut down to a slab between two parallel
//! planes. For one flat surface that is exact, so a wall is as thin in voxels as it is on the screen.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// Steps of a box's sides across a cell, and of a slab's normal and planes across half their range.
const BOX_STEPS: f32 = 31.0;
const SLAB_STEPS: f32 = 127.0;
/// Steps of a face's spot across a cell. Its first and last value lie just outside.
const SPOT_STEPS: f32 = 14.0;
/// How far a spot stays clear of the shape, in cells: more than rays grow it by.
const CLEARANCE: f32 = 0.02;
/// An emitter with less area in a cell is small, and a slab no thicker than this is one plane.
const SMALL_EMITTER: f32 = 0.7;
const FLAT: f32 = 0.04;

/// In a cell that spans 0 to 1.
#[derive(Clone, Copy)]
pub struct Shape {
    min: Vec3,
    max: Vec3,
    /// At first the sum of the normals. Once fixed, its components' sizes add up to 1.
    normal: Vec3,
    /// The range of `normal · (point - ½)`, which lies within ±½.
    slab: [f32; 2],
    /// The area that emits light.
    pub glowing: f32,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            min: Vec3::ONE,
            max: Vec3::ZERO,
            normal: Vec3::ZERO,
            slab: [0.5, -0.5],
            glowing: 0.0,
        }
    }
}

impl Shape {
    /// Adds a normal as long as its area. The two sides of a thin wall must not cancel.
    pub fn face(&mut self, normal: Vec3) {
        let opposed = normal.dot(self.normal) < -0.5 * normal.length() * self.normal.length();
        self.normal += if opposed { -normal } else { normal };
    }

    /// Rounds the normal as it is stored. It comes after all normals and before any point.
    pub fn fix_normal(&mut self) {
        let normal = self.normal.normalize_or(Vec3::Y) * self.normal.z.signum();
        let flat = (normal.xy() / normal.abs().element_sum() * SLAB_STEPS).round() / SLAB_STEPS;
        self.normal = flat.extend(1.0 - flat.abs().element_sum());
    }

    /// Grows to hold all within `radius` of a point.
    pub fn hold(&mut self, point: Vec3, radius: f32) {
        (self.min, self.max) = (self.min.min(point - radius), self.max.max(point + radius));
        let (along, reach) = (self.normal.dot(point - 0.5), radius * self.normal.length());
        self.slab = [self.slab[0].min(along - reach), self.slab[1].max(along + reach)];
    }

    /// A small emitter's power is spread over its cell, where rays find it far more often. So it
    /// takes all of the cell, or of its plane there. This comes last.
    pub fn spread_small_emitter(&mut self) {
        if self.glowing > 0.0 && self.glowing < SMALL_EMITTER {
            (self.min, self.max) = (Vec3::ZERO, Vec3::ONE);
            self.slab = if self.slab[1] - self.slab[0] < FLAT { self.slab } else { [-0.5, 0.5] };
        }
    }

    /// Its bounds in steps, rounded outwards.
    fn steps(&self) -> ([Vec3; 2], Vec2) {
        let [min, max] = [self.min, self.max].map(|it| it.clamp(Vec3::ZERO, Vec3::ONE) * BOX_STEPS);
        let [low, high] = self.slab.map(|it| (it * 2.0).clamp(-1.0, 1.0) * SLAB_STEPS);
        ([min.floor(), max.ceil()], Vec2::new(low.floor(), high.ceil()))
    }

    /// The box in six times five bits, and the slab in four signed bytes.
    pub fn words(&self) -> [u32; 2] {
        let (corners, slab) = self.steps();
        let [min, max] = corners.map(|it| it.as_uvec3()).map(|it| it.x | it.y << 5 | it.z << 10);
        let bytes = [self.normal.x * SLAB_STEPS, self.normal.y * SLAB_STEPS, slab.x, slab.y];
        [min | max << 15, u32::from_le_bytes(bytes.map(|it| it.round() as i8 as u8))]
    }

    /// Where a face on `side` is lit, in three times four bits: straight out from `centre`, and
    /// just clear of the shape. Nothing lies between that and the empty cell before the face.
    pub fn spot(&self, centre: Vec3, side: usize) -> u32 {
        let (axis, rising) = (side / 2, side.is_multiple_of(2));
        let mut steps = (centre * SPOT_STEPS + 0.5).round().max(Vec3::ONE).min(Vec3::splat(14.0));
        let mut across = (steps - 0.5) / SPOT_STEPS - 0.5;
        across[axis] = 0.0;
        let ((corners, slab), out) = (self.steps(), if rising { 1.0 } else { -1.0 });
        // Heights are counted outwards from the middle of the cell.
        let mut height = (corners[usize::from(rising)][axis] / BOX_STEPS - 0.5) * out + CLEARANCE;
        let lean = self.normal[axis] * out;
        if lean != 0.0 {
            let plane = slab[usize::from(lean > 0.0)] / SLAB_STEPS * 0.5 + CLEARANCE.copysign(lean);
            height = height.min((plane - self.normal.dot(across)) / lean);
        }
        steps[axis] = 7.5 + ((height * SPOT_STEPS + 0.5).ceil() - 0.5) * out;
        let steps = steps.clamp(Vec3::ZERO, Vec3::splat(15.0)).as_uvec3();
        steps.x | steps.y << 4 | steps.z << 8
    }
}
