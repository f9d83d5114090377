//! Cuts surfaces into clusters.

mod bisect;
mod patch;
mod split;

use nanomesh_format::page::MAX_TRIANGLES;
use rayon::prelude::*;

pub(crate) use bisect::bisect_points;
pub(super) use patch::{NONE, Patch, Piece, Point, Wedge, triangle_count};
pub(super) use split::split;

use self::split::longest_edge_middle;
use super::prepare::Prepared;
use super::{at_corners, corners};

/// The source is cut into chunks of this many triangles, each of which fits a core's cache.
const CHUNK: usize = 64 * MAX_TRIANGLES;

/// The clusters of level 0.
pub(super) fn of_source(prepared: &Prepared) -> Vec<Piece> {
    let pieces = |kind: usize| {
        let Prepared { source, points, .. } = prepared;
        let center = |triangle: u32| {
            let ids = at_corners(&points.of_vertex, source.triangle(triangle));
            (longest_edge_middle(corners(&points.positions, ids)).to_array(), triangle)
        };
        let mut triangles = Vec::new();
        for members in &prepared.kinds[kind].members {
            let all = source.triangles_of(members.primitive);
            match &members.only {
                None => triangles.par_extend(all.into_par_iter().with_min_len(CHUNK).map(center)),
                Some(only) => triangles
                    .extend(all.zip(only).filter(|(_, only)| **only).map(|(t, _)| center(t))),
            }
        }
        bisect_points(&mut triangles, CHUNK, |triangle| triangle.0);
        let mut order: Vec<u32> =
            triangles.into_par_iter().with_min_len(CHUNK).map(|triangle| triangle.1).collect();
        let chunk = |chunk: &mut [u32]| {
            // In the source's order, its vertices are read nearly front to back.
            chunk.sort_unstable();
            split(&Patch::of_source(prepared, kind, chunk), prepared.layout.count)
        };
        order.par_chunks_mut(CHUNK).flat_map_iter(chunk).collect::<Vec<_>>()
    };
    (0..prepared.kinds.len()).into_par_iter().flat_map_iter(pieces).collect()
}
