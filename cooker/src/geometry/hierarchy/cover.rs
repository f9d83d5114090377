//! What a merge costs a grille.
//!
//! Bars that are thinner than the error collapse to nothing, or fuse into a sheet. No point has then
//! moved far, yet the grille is lighter or darker at every distance. So the change of its area
//! counts as an error, which keeps the bars until the group is small on the screen.

use glam::{Vec3A, Vec3Swizzles};
use nanomesh_format::Aabb;

use crate::geometry::cluster::Piece;

/// A smaller change of the area does not show.
const TOLERATED_CHANGE: f32 = 0.1;
/// With more area than this many times the largest side of its box, a group hides itself, and what
/// it loses is mostly not seen. Round bars have three times the area that they cover.
const DENSEST: f32 = 1.5;
/// The side of the square, in pixels, that a group may gain or lose at one pixel of error.
const TOLERATED_SIDE: f32 = 4.0;

/// The selection error that merging `finer` into `coarser` has by its change of cover, if any.
pub(super) fn error(finer: &[Piece], coarser: &[Piece]) -> f32 {
    let (before, after) = (area(finer), area(coarser));
    let size = finer.iter().fold(Aabb::EMPTY, |all, piece| all.union(piece.bounds)).size();
    let (change, is_open) =
        ((after - before).abs(), before < DENSEST * (size * size.yzx()).max_element());
    if is_open && change > TOLERATED_CHANGE * before { change.sqrt() / TOLERATED_SIDE } else { 0.0 }
}

fn area(pieces: &[Piece]) -> f32 {
    let triangles = pieces.iter().flat_map(|Piece { patch, .. }| {
        let position = |wedge: u8| {
            Vec3A::from(patch.points[patch.wedges[usize::from(wedge)].point as usize].position)
        };
        patch.triangles.iter().map(move |&[a, b, c]| {
            (position(b) - position(a)).cross(position(c) - position(a)).length()
        })
    });
    triangles.sum::<f32>() / 2.0
}
