//! The coordinates that a group is simplified in.

use glam::Vec3A;
use nanomesh_format::Aabb;

use crate::geometry::cluster::Point;
use crate::geometry::prepare::{Grid, Prepared};

/// A point that moves is rounded to a grid with at least this many steps along its edge.
pub(super) const EDGE_STEPS: f32 = 8.0;

/// Centres a patch and scales it to about unit size, so that the fourth powers of its lengths stay
/// within `f32` whatever the mesh's units and origin.
pub(super) struct LocalSpace {
    center: Vec3A,
    /// Local units per mesh unit, a power of two.
    pub scale: f32,
    /// The mesh's grid, and the finest that it can be stored on.
    grids: [Grid; 2],
    /// The box that no point may leave, however its part grows.
    limits: [Vec3A; 2],
}

impl LocalSpace {
    pub fn around(points: &[Point], prepared: &Prepared) -> Self {
        let bounds = Aabb::around(points.iter().map(|point| point.position));
        let scale = Grid::within(bounds.size().max_element()).step().recip() * 16.0;
        let whole = prepared.extent.bounds;
        let limits = whole.grown(0.25 * whole.size().max_element()).corners().map(Vec3A::from);
        Self {
            limits,
            center: bounds.center().into(),
            scale,
            grids: [prepared.grid, prepared.extent.finest_grid()],
        }
    }

    #[inline]
    pub fn local(&self, position: Vec3A) -> Vec3A {
        (position - self.center) * self.scale
    }

    #[inline]
    pub fn in_mesh(&self, local: Vec3A) -> Vec3A {
        local / self.scale + self.center
    }

    /// The mesh's grid, or a finer one if its step would be over this local length.
    #[inline]
    pub fn grid_within(&self, length: f32) -> Grid {
        Grid::within(length / self.scale).min(self.grids[0]).max(self.grids[1])
    }

    /// The nearest position on `grid`, in mesh space.
    #[inline]
    pub fn snapped(&self, local: Vec3A, grid: Grid) -> Vec3A {
        grid.snap(self.in_mesh(local).clamp(self.limits[0], self.limits[1]))
    }

    /// Whether an edge of this squared local length, between these places in mesh space, has no room
    /// for a point between its ends. One point on a finer grid makes its whole cluster dearer to
    /// store, so only an edge that is off the mesh's grid already may use one.
    #[inline]
    pub fn is_short(&self, length_squared: f32, ends: impl Fn() -> [Vec3A; 2]) -> bool {
        let under = |grid: Grid| length_squared < (EDGE_STEPS * grid.step() * self.scale).powi(2);
        let [usual, finest] = self.grids;
        under(usual) && (under(finest) || ends().iter().all(|&end| usual.snap(end) == end))
    }

    /// Posed positions, wherever they are, at the local scale.
    pub fn centered(&self, positions: &[Vec3A]) -> Vec<Vec3A> {
        positions.iter().map(|position| (position - positions[0]) * self.scale).collect()
    }
}
