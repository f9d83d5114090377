//! The coordinates that a group is simplified in.

use glam::Vec3A;
use nanomesh_format::Aabb;

use crate::geometry::cluster::Point;
use crate::geometry::prepare::Grid;

/// Centres a patch and scales it to about unit size, so that the fourth powers of its lengths stay
/// within `f32` whatever the mesh's units and origin.
pub(super) struct LocalSpace {
    center: Vec3A,
    /// Local units per mesh unit, a power of two.
    pub scale: f32,
    grid: Grid,
}

impl LocalSpace {
    pub fn around(points: &[Point], grid: Grid) -> Self {
        let bounds = Aabb::around(points.iter().map(|point| point.position));
        let scale = Grid::within(bounds.size().max_element()).step().recip() * 16.0;
        Self { center: bounds.center().into(), scale, grid }
    }

    #[inline]
    pub fn local(&self, position: Vec3A) -> Vec3A {
        (position - self.center) * self.scale
    }

    /// The nearest position on the mesh's grid, in mesh space.
    #[inline]
    pub fn snapped(&self, local: Vec3A) -> Vec3A {
        self.grid.snap(local / self.scale + self.center)
    }

    /// The grid's step in local units.
    pub fn step(&self) -> f32 {
        self.grid.step() * self.scale
    }

    /// Posed positions, wherever they are, at the local scale.
    pub fn centered(&self, positions: &[Vec3A]) -> Vec<Vec3A> {
        positions.iter().map(|position| (position - positions[0]) * self.scale).collect()
    }
}
