//! Distances to a patch from places whose neighbourhood in it is known.

use std::cell::OnceCell;

use glam::Vec3A;

use super::tree::{Nearest, TriangleTree, barycentric, offset_from_triangle};
use crate::geometry::simplify::Mesh;

/// A walk gives up after this many fans.
const MAX_STEPS: usize = 5;
/// A foot this far outside a triangle, in barycentric terms, ends the walk too.
const MARGIN: f32 = 0.01;

pub(super) struct Surface<'a> {
    pub mesh: &'a Mesh,
    pub positions: &'a [Vec3A],
    tree: OnceCell<TriangleTree>,
}

impl<'a> Surface<'a> {
    pub fn new((mesh, positions): (&'a Mesh, &'a [Vec3A])) -> Self {
        Self { mesh, positions, tree: OnceCell::new() }
    }

    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3A; 3] {
        self.mesh.triangles[triangle].map(|point| self.positions[point as usize])
    }

    /// The distance from `place` to the surface, and the point of the surface beside its foot.
    ///
    /// A walk from `start` finds a triangle nearby, whose distance is an upper bound and nearly
    /// always the answer. Only where it exceeds `suspect` is the whole patch searched.
    #[inline]
    pub fn distance(&self, place: Vec3A, start: u32, suspect: f32) -> (f32, u32) {
        let mut nearest = self.walk(place, start);
        if nearest.distance_squared > suspect * suspect {
            let corners = |triangle| self.corners(triangle);
            let tree =
                self.tree.get_or_init(|| TriangleTree::new(self.mesh.triangles.len(), corners));
            nearest = tree.search(place, nearest, 0.25 * suspect * suspect, &corners);
        }
        let away = Vec3A::from(
            self.corners(nearest.triangle).map(|corner| corner.distance_squared(place)),
        );
        (
            nearest.distance_squared.sqrt(),
            self.mesh.triangles[nearest.triangle][away.min_position()],
        )
    }

    #[inline]
    fn walk(&self, place: Vec3A, mut point: u32) -> Nearest {
        let (mut best, mut best_inside) = (None, f32::NEG_INFINITY);
        'walk: for _ in 0..MAX_STEPS {
            let mut next = point;
            for &corner in self.mesh.fan(point) {
                let points = self.mesh.points(corner);
                let (weights, _) =
                    barycentric(place, points.map(|point| self.positions[point as usize]));
                let inside = weights.min_element();
                if inside > best_inside {
                    (best, best_inside) = (Some(corner.triangle()), inside);
                    if inside >= -MARGIN {
                        break 'walk;
                    }
                    next = if weights.y > weights.z { points[1] } else { points[2] };
                }
            }
            if std::mem::replace(&mut point, next) == next {
                break;
            }
        }
        best.map_or(Nearest::NOTHING, |triangle| Nearest {
            distance_squared: offset_from_triangle(place, self.corners(triangle)).length_squared(),
            triangle,
        })
    }
}
