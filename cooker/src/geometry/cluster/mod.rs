//! Cuts surfaces into clusters.

mod bisect;
mod patch;
mod scale;
mod split;

use nanomesh_format::page::MAX_TRIANGLES;
use rayon::prelude::*;

pub(crate) use bisect::{bisect_points, order_for_tree};
pub(super) use patch::{NONE, Patch, Piece, Point, Wedge, triangle_count};
pub(super) use scale::hold_back;
pub(super) use split::split;

use self::split::{longest_edge_middle, sheet_shifts};
use super::prepare::Prepared;
use super::{at_corners, corners};

/// The source is cut into chunks of this many triangles, each of which fits a core's cache.
const CHUNK: usize = 64 * MAX_TRIANGLES;

/// The clusters of level 0.
pub(super) fn of_source(prepared: &Prepared) -> Vec<Piece> {
    let Prepared { source, points, .. } = prepared;
    let ids = |triangle: u32| at_corners(&points.of_vertex, source.triangle(triangle));
    let size = |triangle: u32| scale::size(corners(&points.positions, ids(triangle)));
    let huge = scale::huge_size(source.triangle_count() as usize, |at| size(at as u32));
    let pieces = |kind: usize| {
        let mut triangles = Vec::new();
        for members in &prepared.kinds[kind].members {
            let all = source.triangles_of(members.primitive);
            match &members.only {
                None => triangles.extend(all),
                Some(only) => triangles.extend(all.zip(only).filter(|t| *t.1).map(|t| t.0)),
            }
        }
        let (huge, usual): (Vec<u32>, Vec<u32>) =
            triangles.into_par_iter().with_min_len(CHUNK).partition(|&at| size(at) > huge);
        [usual, huge].into_iter().flat_map(move |some| of_triangles(prepared, kind, some))
    };
    (0..prepared.kinds.len()).into_par_iter().flat_map_iter(pieces).collect()
}

fn of_triangles(prepared: &Prepared, kind: usize, mut triangles: Vec<u32>) -> Vec<Piece> {
    let Prepared { source, points, .. } = prepared;
    let ids = |triangle: u32| at_corners(&points.of_vertex, source.triangle(triangle));
    let shifts = sheet_shifts(prepared, triangles.iter().map(|&triangle| ids(triangle)));
    let center = |(at, &triangle): (usize, &u32)| {
        let middle = longest_edge_middle(corners(&points.positions, ids(triangle)));
        (shifts.get(at).map_or(middle, |shift| middle + shift).to_array(), triangle)
    };
    let mut centers: Vec<_> =
        triangles.par_iter().enumerate().with_min_len(CHUNK).map(center).collect();
    bisect_points(&mut centers, CHUNK, |center| center.0);
    centers.into_par_iter().with_min_len(CHUNK).map(|c| c.1).collect_into_vec(&mut triangles);
    let chunk = |chunk: &mut [u32]| {
        // In the source's order, its vertices are read nearly front to back.
        chunk.sort_unstable();
        split(prepared, &Patch::of_source(prepared, kind, chunk))
    };
    triangles.par_chunks_mut(CHUNK).flat_map_iter(chunk).collect()
}
