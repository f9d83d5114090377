//! Holds back triangles that are far larger than the rest, such as a ground under a detailed prop.
//!
//! One of them would give a whole group its sphere, and so keep all of that group's detail drawn
//! wherever the camera is over it. They wait in clusters of their own until the rest has caught up.

use glam::Vec3A;

use super::Piece;
use crate::geometry::{SAMPLES, median};

/// A triangle is huge at this many times the median area: that of eight whole groups.
const HUGE: f32 = 32768.0;

/// About twice the area, with no square that could overflow.
pub(super) fn size([a, b, c]: [Vec3A; 3]) -> f32 {
    (b - a).cross(c - a).abs().element_sum()
}

/// The [`size`] from which on one of `count` triangles is huge.
pub(super) fn huge_size(count: usize, size: impl Fn(usize) -> f32) -> f32 {
    let some = (0..count).step_by((count / SAMPLES) | 1);
    median(some.map(size)) * HUGE
}

/// Takes out the clusters that hold only huge triangles.
pub(in crate::geometry) fn hold_back(pieces: &mut Vec<Piece>) -> Vec<Piece> {
    let size_at = |piece: &Piece, triangle: usize| {
        let patch = &piece.patch;
        size(patch.triangles[triangle].map(|wedge| {
            patch.points[patch.wedges[usize::from(wedge)].point as usize].position.into()
        }))
    };
    // Every 16th triangle, so that a cluster counts by its triangles.
    let some: Vec<(&Piece, usize)> = (pieces.iter())
        .flat_map(|piece| (0..piece.patch.triangles.len()).step_by(16).map(move |at| (piece, at)))
        .collect();
    let huge = huge_size(some.len(), |index| size_at(some[index].0, some[index].1));
    let is_huge =
        |piece: &mut Piece| (0..piece.patch.triangles.len()).all(|at| size_at(piece, at) > huge);
    pieces.extract_if(.., is_huge).collect()
}
