//! Sums of squared distances from planes (Garland and Heckbert).

use std::ops::{Add, AddAssign};

use glam::{Mat3A, Vec3A, Vec4};

/// `xᵀAx + 2bᵀx + c`, where `x` is measured from the quadric's own vertex. That makes `b` and `c`
/// start at zero and stay small, so that `f32` resolves errors far below an edge's length.
#[derive(Clone, Copy)]
pub(super) struct Quadric {
    pub a: Mat3A,
    /// `b`, then `c`.
    pub bc: Vec4,
}

/// How strongly a new vertex is held to its edge, against the sum of the planes' weights. Without
/// it, nearly parallel planes would throw the vertex far along the surface.
const STIFFNESS: f32 = 0.01;

impl Quadric {
    pub const ZERO: Self = Self { a: Mat3A::ZERO, bc: Vec4::ZERO };

    /// `weight · (normal · x)²`, for a plane through the vertex.
    #[inline]
    pub fn plane(normal: Vec3A, weight: f32) -> Mat3A {
        let scaled = normal * weight;
        Mat3A::from_cols(scaled * normal.x, scaled * normal.y, scaled * normal.z)
    }

    /// The sum of the planes' weights.
    #[inline]
    pub fn weight(&self) -> f32 {
        self.a.x_axis.x + self.a.y_axis.y + self.a.z_axis.z
    }

    #[inline]
    fn b(&self) -> Vec3A {
        Vec3A::from_vec4(self.bc)
    }

    #[inline]
    pub fn at(&self, x: Vec3A) -> f32 {
        x.dot(self.a * x + self.b() + self.b()) + self.bc.w
    }

    /// The same function, measured from `x`.
    #[inline]
    pub fn moved(&self, x: Vec3A) -> Self {
        let b = self.a * x + self.b();
        Self { a: self.a, bc: b.extend(x.dot(b + self.b()) + self.bc.w) }
    }

    /// Where the sum of this and `other`, whose vertex is at `edge`, is least: first along the
    /// edge, which keeps corners exactly, and then off it.
    #[inline]
    pub fn best_with(&self, other: &Self, edge: Vec3A) -> Vec3A {
        let scale = (self.weight() + other.weight() + f32::MIN_POSITIVE).recip();
        let a = (self.a + other.a) * scale;
        let slope = (self.b() + other.b() - other.a * edge) * scale;
        let bend = a * edge;
        let tie = 1e-5 * edge.length_squared() + f32::MIN_POSITIVE;
        let along = ((0.5 * tie - slope.dot(edge)) / (bend.dot(edge) + tie)).clamp(0.0, 1.0);
        let slope = slope + bend * along;
        let Mat3A { x_axis, y_axis, z_axis } = a + Mat3A::IDENTITY * STIFFNESS;
        let adjugate =
            Mat3A::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
        edge * along - adjugate * slope / x_axis.dot(adjugate.x_axis)
    }
}

impl Add for Quadric {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { a: self.a + other.a, bc: self.bc + other.bc }
    }
}

impl AddAssign for Quadric {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
