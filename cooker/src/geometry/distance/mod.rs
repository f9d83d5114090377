//! Measures how far a simplified group is from the source.
//!
//! Quadrics order the collapses but bound nothing, so each merge is measured: from the old surface
//! to the new and back. Every point carries a bound on the distance of its surroundings from the
//! source, to which the distances found near it are added. Since the bound is local, the worst
//! spots of different merges, which seldom coincide, are not summed.

mod surface;
mod tree;

use glam::Vec3A;

pub(crate) use tree::{Nearest, TriangleTree, offset_from_triangle};

use self::surface::Surface;
use super::simplify::Mesh;

/// The error is the summed bound over this, since a later merge undoes an earlier one's error as
/// often as it adds to it. That leaves the rest of the promised 1.5 for what sampling misses.
const SUM_OVER_ERROR: f32 = 1.25;
/// A distance over this share of the largest so far is confirmed by a search of the whole patch.
const SUSPECT: f32 = 0.8;

/// One pose of a patch before and after a merge. Points have the same indices in both.
pub(super) struct Change<'a> {
    pub before: (&'a Mesh, &'a [Vec3A]),
    pub after: (&'a Mesh, &'a [Vec3A]),
    pub changed: &'a [bool],
    /// Per point: the surface is open or sharply bent, so the largest distance may lie anywhere.
    pub rough: &'a [bool],
}

pub(super) struct Deviation<'a> {
    old_bounds: &'a [f32],
    survivors: &'a [u32],
    bounds: Vec<f32>,
    largest_step: f32,
}

impl<'a> Deviation<'a> {
    pub fn new(old_bounds: &'a [f32], survivors: &'a [u32]) -> Self {
        Self { old_bounds, survivors, bounds: old_bounds.to_vec(), largest_step: 0.0 }
    }

    /// The new bound of each point.
    pub fn bounds(&self) -> &[f32] {
        &self.bounds
    }

    pub fn geometric_error(&self) -> f32 {
        self.largest_step.max(self.bounds.iter().copied().fold(0.0, f32::max) / SUM_OVER_ERROR)
    }

    pub fn add(&mut self, change: &Change) {
        let (before, after) = (Surface::new(change.before), Surface::new(change.after));
        let changed =
            (0..before.positions.len() as u32).filter(|&point| change.changed[point as usize]);
        for point in changed {
            self.forward(&after, before.positions[point as usize], point);
            if !after.mesh.fan(point).is_empty() {
                self.backward(&before, after.positions[point as usize], point);
            }
        }
        // Two smooth surfaces are farthest apart at a vertex of one, or where their edges cross.
        for_samples(&after, change, true, |place, point| self.backward(&before, place, point));
        for_samples(&before, change, false, |place, point| self.forward(&after, place, point));
    }

    /// From a place beside an old `point` to the new surface.
    #[inline]
    fn forward(&mut self, after: &Surface, place: Vec3A, point: u32) {
        let (step, beside) =
            after.distance(place, self.survivors[point as usize], SUSPECT * self.largest_step);
        self.record(point, beside, step);
    }

    /// From a place beside a new `point` to the old surface.
    #[inline]
    fn backward(&mut self, before: &Surface, place: Vec3A, point: u32) {
        let (step, beside) = before.distance(place, point, SUSPECT * self.largest_step);
        self.record(beside, point, step);
    }

    #[inline]
    fn record(&mut self, old: u32, new: u32, step: f32) {
        self.largest_step = self.largest_step.max(step);
        let bound = &mut self.bounds[new as usize];
        *bound = bound.max(self.old_bounds[old as usize] + step);
    }
}

/// Visits places inside the changed triangles, each with a point beside it: the middles of the
/// edges of `all` of them or else of the rough ones, and the centres of the rough ones.
fn for_samples(surface: &Surface, change: &Change, all: bool, mut visit: impl FnMut(Vec3A, u32)) {
    for &points in &surface.mesh.triangles {
        let [rough, changed] =
            [change.rough, change.changed].map(|flags| points.map(|p| flags[p as usize]));
        let corners = points.map(|point| surface.positions[point as usize]);
        for (from, to) in [(0, 1), (1, 2), (2, 0)] {
            // A rough edge may have no second triangle to be visited from.
            let wanted = (all & (points[from] < points[to])) | (rough[from] & rough[to]);
            if wanted & (changed[from] | changed[to]) {
                visit(corners[from].midpoint(corners[to]), points[from]);
            }
        }
        if rough == [true; 3] && changed != [false; 3] {
            visit((corners[0] + corners[1] + corners[2]) / 3.0, points[0]);
        }
    }
}
