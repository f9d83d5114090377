//! Four vectors at once, an axis to a register.

use std::ops::{Mul, Sub};

use glam::{Mat4, Vec3A, Vec4};

#[derive(Clone, Copy, Debug)]
pub(super) struct Wide {
    pub x: Vec4,
    pub y: Vec4,
    pub z: Vec4,
}

impl Wide {
    #[inline(always)]
    pub fn of(vector: impl Fn(usize) -> Vec3A) -> Self {
        let column = |lane| vector(lane).extend(0.0);
        let rows = Mat4::from_cols(column(0), column(1), column(2), column(3)).transpose();
        Self { x: rows.x_axis, y: rows.y_axis, z: rows.z_axis }
    }

    /// The corners of four triangles.
    #[inline(always)]
    pub fn corners(triangle: impl Fn(usize) -> [Vec3A; 3]) -> [Self; 3] {
        let four = [triangle(0), triangle(1), triangle(2), triangle(3)];
        [
            Self::of(|lane| four[lane][0]),
            Self::of(|lane| four[lane][1]),
            Self::of(|lane| four[lane][2]),
        ]
    }

    #[inline]
    pub fn splat(vector: Vec3A) -> Self {
        Self { x: Vec4::splat(vector.x), y: Vec4::splat(vector.y), z: Vec4::splat(vector.z) }
    }

    #[inline]
    pub fn lanes(self) -> [Vec3A; 4] {
        let Mat4 { x_axis, y_axis, z_axis, w_axis } =
            Mat4::from_cols(self.x, self.y, self.z, Vec4::ZERO).transpose();
        [x_axis, y_axis, z_axis, w_axis].map(Vec3A::from_vec4)
    }

    #[inline]
    pub fn zip(self, other: Self, join: impl Fn(Vec4, Vec4) -> Vec4) -> Self {
        Self { x: join(self.x, other.x), y: join(self.y, other.y), z: join(self.z, other.z) }
    }

    #[inline]
    pub fn dot(self, other: Self) -> Vec4 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }
}

impl Sub for Wide {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, Vec4::sub)
    }
}

impl Mul<Vec4> for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, factors: Vec4) -> Self {
        Self { x: self.x * factors, y: self.y * factors, z: self.z * factors }
    }
}
