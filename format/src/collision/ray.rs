//! Rays, and where they meet a triangle.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};

/// The points `origin + distance * direction`, for distances from zero to under `max_distance`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Distances count in lengths of this.
    pub direction: Vec3,
    /// Where it ends.
    pub max_distance: f32,
}

/// Where a ray meets a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshHit {
    /// How far along the ray.
    pub distance: f32,
    /// The unit normal of the triangle's front, whichever side was hit.
    pub normal: Vec3,
    /// Indexes [`Mesh::materials`](crate::Mesh).
    pub slot: u32,
}

impl Ray {
    /// A ray without an end. The direction is normalized; one of no length hits nothing.
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction: direction.normalize_or_zero(), max_distance: f32::INFINITY }
    }

    /// The segment between two points.
    pub fn between(from: Vec3, to: Vec3) -> Self {
        Self::new(from, to - from).within(from.distance(to))
    }

    /// The same ray, ending at `max_distance`.
    pub fn within(self, max_distance: f32) -> Self {
        Self { max_distance, ..self }
    }

    /// The point at a distance.
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// The ray in another space, in which every point of it keeps its distance.
    pub fn transformed(&self, to_from: &Affine3A) -> Self {
        Self {
            origin: to_from.transform_point3(self.origin),
            direction: to_from.transform_vector3(self.direction),
            ..*self
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.origin.is_finite()
            && self.direction.try_normalize().is_some()
            && self.max_distance > 0.0
    }
}

/// The space in which a ray runs along Z, and Z is its distance.
///
/// A vertex lands on the same point there for every triangle that has it, and the two sides of an
/// edge compute the same products. So no ray slips between triangles, as it can with Möller-Trumbore.
pub(super) struct RaySpace {
    origin: Vec3A,
    ray_from_offset: Mat3A,
}

impl RaySpace {
    pub fn new(ray: &Ray) -> Self {
        let (along, length) = Vec3A::from(ray.direction).normalize_and_length();
        let (x, y) = along.any_orthonormal_pair();
        let ray_from_offset = Mat3A::from_cols(x, y, along / length).transpose();
        Self { origin: ray.origin.into(), ray_from_offset }
    }

    /// The distance to a triangle, from either side.
    pub fn distance(&self, corners: [Vec3; 3]) -> Option<f32> {
        let [a, b, c] = corners.map(|it| self.ray_from_offset * (Vec3A::from(it) - self.origin));
        // Products of two floats are exact in 64 bits, and so each sign is.
        let edge = |p: Vec3A, q: Vec3A| p.truncate().as_dvec2().perp_dot(q.truncate().as_dvec2());
        let [u, v, w] = [edge(b, c), edge(c, a), edge(a, b)];
        if u.min(v).min(w) < 0.0 && u.max(v).max(w) > 0.0 {
            return None;
        }
        let sum = u * f64::from(a.z) + v * f64::from(b.z) + w * f64::from(c.z);
        // A triangle seen edge on gives NaN.
        Some((sum / (u + v + w)) as f32).filter(|&distance| distance >= 0.0)
    }
}
