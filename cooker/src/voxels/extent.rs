//! How large a mesh is, and so how large its voxels must be.

use glam::Vec3A;
use rayon::prelude::*;

use super::paint::Painted;
use crate::geometry::corners;

/// The most voxels along a mesh's longest side.
const MAX_RESOLUTION: f64 = 256.0;
/// A surface at a random slant crosses this many voxels for each voxel face of its area.
const VOXELS_PER_AREA: f64 = 1.5;
/// Sums are taken in chunks of a fixed size, so that they do not depend on the thread count.
const CHUNK: usize = 1 << 14;

#[derive(Clone, Copy)]
pub struct Extent {
    pub min: Vec3A,
    max: Vec3A,
    area: f64,
    /// The sum of each triangle's longest edge.
    length: f64,
}

impl Extent {
    const EMPTY: Self = Self { min: Vec3A::MAX, max: Vec3A::MIN, area: 0.0, length: 0.0 };

    pub fn of(parts: &[Painted]) -> Self {
        let chunks = parts.iter().flat_map(|part| {
            let corners = |&ids: &[u32; 3]| corners(&part.primitive.positions, ids);
            let measure = |chunk: &[[u32; 3]]| {
                chunk.iter().map(corners).map(Self::of_triangle).fold(Self::EMPTY, Self::and)
            };
            part.primitive.triangles.par_chunks(CHUNK).map(measure).collect::<Vec<_>>()
        });
        chunks.fold(Self::EMPTY, Self::and)
    }

    #[inline]
    fn of_triangle([a, b, c]: [Vec3A; 3]) -> Self {
        let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        Self {
            min: a.min(b).min(c),
            max: a.max(b).max(c),
            area: (b - a).cross(c - a).as_dvec3().length() * 0.5,
            length: longest.sqrt().into(),
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            area: self.area + other.area,
            length: self.length + other.length,
        }
    }

    /// The size that gives about `budget` voxels; none if there is no surface.
    pub fn voxel_size(&self, triangles: usize, budget: usize) -> Option<f32> {
        let by_area = (VOXELS_PER_AREA * self.area / budget as f64).sqrt();
        // Slivers have little area, yet take a sample for each voxel of their length.
        let by_length = self.length / (triangles + 4 * budget) as f64;
        let by_side = f64::from((self.max - self.min).max_element()) / MAX_RESOLUTION;
        let size = by_area.max(by_length).max(by_side) as f32;
        (self.area > 0.0 && size.is_normal()).then_some(size)
    }
}
