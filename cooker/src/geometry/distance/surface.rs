//! Distances to a patch from places whose neighbourhood in it is known.

use std::cell::{Cell, OnceCell};

use glam::Vec3A;

use super::tree::{Nearest, TriangleTree, barycentric, offset_from_triangle};
use crate::geometry::simplify::Mesh;

/// A walk gives up after this many fans.
const MAX_STEPS: usize = 4;
/// A foot this far outside a triangle, in barycentric terms, ends the walk too.
const MARGIN: f32 = 0.02;

/// A place on a surface.
#[derive(Clone, Copy)]
pub(in crate::geometry) struct Place {
    pub triangle: usize,
    /// Of the triangle's corners. They sum to one, and may lie a little outside.
    pub weights: Vec3A,
}

pub(in crate::geometry) struct Surface<'a> {
    pub mesh: &'a Mesh,
    pub positions: &'a [Vec3A],
    /// Roughly which way the surface faces at each point.
    normals: &'a [Vec3A],
    tree: OnceCell<TriangleTree>,
    /// What the tree found last, which is often near the next place too.
    last_found: Cell<usize>,
}

impl<'a> Surface<'a> {
    pub fn new(mesh: &'a Mesh, positions: &'a [Vec3A], normals: &'a [Vec3A]) -> Self {
        Self { mesh, positions, normals, tree: OnceCell::new(), last_found: Cell::new(0) }
    }

    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3A; 3] {
        let [a, b, c] = self.mesh.triangles[triangle];
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    /// The distance from `position` to the surface, and the place that it is measured to.
    ///
    /// A walk from the point `start` finds a triangle nearby, whose distance is an upper bound and
    /// nearly always the answer. Only where it exceeds `suspect` is the whole patch searched.
    #[inline]
    pub(super) fn distance(&self, position: Vec3A, start: u32, suspect: f32) -> (f32, Place) {
        match self.walk(position, start) {
            Ok(found) if found.0 <= suspect => found,
            Ok((_, Place { triangle, .. })) => {
                self.search(position, std::iter::once(triangle), suspect)
            }
            Err(last) => {
                let fans = self
                    .mesh
                    .fan(start)
                    .iter()
                    .chain(self.mesh.fan(last).iter().filter(|_| last != start));
                self.search(position, fans.map(|corner| corner.triangle()), suspect)
            }
        }
    }

    /// Steps from fan to fan, each time into the sector that holds `position` when seen from
    /// above. Where that fails, as at borders and folds, it returns the last point.
    #[inline]
    fn walk(&self, position: Vec3A, mut point: u32) -> Result<(f32, Place), u32> {
        for _ in 0..MAX_STEPS {
            let center = self.positions[point as usize];
            let left = self.normals[point as usize].cross(position - center);
            let level = left.dot(center);
            let mut sector = usize::MAX;
            for &corner in self.mesh.fan(point) {
                let [_, b, c] = self.mesh.points(corner);
                let inside = (left.dot(self.positions[b as usize]) <= level)
                    & (left.dot(self.positions[c as usize]) >= level);
                sector = std::hint::select_unpredictable(inside, corner.triangle(), sector);
            }
            let &points = self.mesh.triangles.get(sector).ok_or(point)?;
            let corners = self.corners(sector);
            let (weights, _) = barycentric(position, corners);
            if weights.cmpge(Vec3A::splat(-MARGIN)).all() {
                let inside = weights.max(Vec3A::ZERO);
                let foot =
                    (corners[1] - corners[0]) * inside.y + (corners[2] - corners[0]) * inside.z;
                let distance = (position - corners[0] - foot / inside.element_sum()).length();
                return Ok((distance, Place { triangle: sector, weights }));
            }
            let next = points[weights.max_position()];
            if next == point {
                break;
            }
            point = next;
        }
        Err(point)
    }

    /// The nearest of the `nearby` triangles, or of all where that is over `suspect`.
    #[inline(never)]
    fn search(
        &self,
        position: Vec3A,
        nearby: impl Iterator<Item = usize>,
        suspect: f32,
    ) -> (f32, Place) {
        let corners = |triangle| self.corners(triangle);
        let mut nearest = Nearest::NOTHING;
        for triangle in nearby.chain([self.last_found.get()]) {
            let distance_squared =
                offset_from_triangle(position, corners(triangle)).length_squared();
            if distance_squared < nearest.distance_squared {
                nearest = Nearest { distance_squared, triangle };
            }
        }
        if nearest.distance_squared > suspect * suspect {
            let tree =
                self.tree.get_or_init(|| TriangleTree::new(self.mesh.triangles.len(), corners));
            nearest = tree.search(position, nearest, 0.25 * suspect * suspect, &corners);
            self.last_found.set(nearest.triangle);
        }
        let inside = barycentric(position, corners(nearest.triangle))
            .0
            .max(Vec3A::splat(1e-6))
            .min(Vec3A::ONE);
        (
            nearest.distance_squared.sqrt(),
            Place { triangle: nearest.triangle, weights: inside / inside.element_sum() },
        )
    }
}
