//! Exact distances to a set of triangles.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use crate::geometry::{Nearest, TriangleTree};

/// Triangles, indexed for finding the nearest.
#[derive(Debug)]
pub struct TriangleSoup {
    /// In an order compact in space, each with its index in the input.
    triangles: Vec<([Vec3; 3], u32)>,
    tree: TriangleTree,
}

/// The nearest place on a [`TriangleSoup`].
#[derive(Clone, Copy, Debug)]
pub struct Foot {
    /// The index of its triangle.
    pub triangle: usize,
    /// The place.
    pub position: Vec3,
}

impl TriangleSoup {
    /// Indexes at least one triangle.
    pub fn new(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Self {
        let mut triangles: Vec<_> = triangles.into_iter().zip(0..).collect();
        TriangleTree::order(&mut triangles, |([a, b, c], _)| (a + b + c).into());
        let tree = TriangleTree::new(triangles.len(), |index| triangles[index].0.map(Vec3A::from));
        Self { triangles, tree }
    }

    /// The place nearest to `point`.
    pub fn foot(&self, point: Vec3) -> Foot {
        let corners = |index| self.corners(index);
        let Nearest { triangle, offset, .. } =
            self.tree.search(point.into(), Nearest::NOTHING, 0.0, &corners);
        Foot { triangle: self.triangles[triangle].1 as usize, position: point - Vec3::from(offset) }
    }

    /// The two-sided Hausdorff distance, sampled at every vertex, edge middle and triangle centre
    /// of both surfaces.
    pub fn hausdorff(&self, other: &Self) -> f32 {
        self.farthest_from(other, other.farthest_from(self, 0.0)).sqrt()
    }

    fn corners(&self, index: usize) -> [Vec3A; 3] {
        let [a, b, c] = self.triangles[index].0;
        [a.into(), b.into(), c.into()]
    }

    /// The largest squared distance of a sample from `other`, or `at_least`. A search ends as soon
    /// as its sample cannot be the farthest, most often at the previous sample's triangle.
    fn farthest_from(&self, other: &Self, at_least: f32) -> f32 {
        // The bits of floats that are not negative order as the floats do.
        let farthest = AtomicU32::new(at_least.to_bits());
        self.triangles.par_chunks(1024).for_each(|run| {
            let (mut triangle, corners) = (0, |index| other.corners(index));
            for [a, b, c] in run.iter().map(|(corners, _)| corners.map(Vec3A::from)) {
                for sample in
                    [(a + b + c) / 3.0, a, a.midpoint(b), b, b.midpoint(c), c, c.midpoint(a)]
                {
                    let enough = f32::from_bits(farthest.load(Relaxed));
                    let mut nearest = Nearest::NOTHING;
                    nearest.improve(sample, std::iter::once(triangle), enough, &corners);
                    if nearest.distance_squared > enough {
                        nearest = other.tree.search(sample, nearest, enough, &corners);
                        triangle = nearest.triangle;
                        farthest.fetch_max(nearest.distance_squared.to_bits(), Relaxed);
                    }
                }
            }
        });
        f32::from_bits(farthest.into_inner())
    }
}
