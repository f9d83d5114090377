//! Holds back the clusters whose error is far above that of the rest of their level.
//!
//! Errors never fall towards the root, so such a cluster would pass its own to any group that it
//! joined, and keep that group's finer clusters drawn long after they could have gone. It waits until
//! the rest has caught up.

use nanomesh_format::Group;

use crate::geometry::cluster::Piece;

/// Takes those out of `pieces`. `groups` are the ones that they were made from. A merge multiplies an
/// error by about its `factor`, so one that is this many times the median is a level ahead.
pub(super) fn hold_back(pieces: &mut Vec<Piece>, groups: &[Group], factor: f32) -> Vec<Piece> {
    let error = |piece: &Piece| piece.finer_group.map(|at| groups[at as usize].selection_error);
    let mut errors: Vec<f32> = pieces.iter().filter_map(error).collect();
    if errors.is_empty() {
        return Vec::new();
    }
    let middle = errors.len() / 2;
    let most = factor.max(2.0) * *errors.select_nth_unstable_by(middle, f32::total_cmp).1;
    pieces.extract_if(.., |piece| error(piece).is_some_and(|error| error > most)).collect()
}
