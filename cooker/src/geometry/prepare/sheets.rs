//! Takes apart sheets that welding has joined because they lie on each other: the front and the
//! back of a leaf, or copies of a part in one place.
//!
//! Such a surface is not manifold anywhere, so every collapse would pinch it, and its normals may
//! cancel. Where a point has an edge twice, the triangles on each of its edges are paired into the
//! smoothest sheets. The fans that result become points of their own. Both ends of an edge pair it
//! alike, so a closed sheet stays closed.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{RUN, Source};
use crate::geometry::at_corners;

/// An edge with more different triangles than this on one side is left welded.
const MAX_WINGS: usize = 8;
/// Two triangles lie back to back where the cosine between their normals is under this. It leaves
/// room for a quad whose back has the other diagonal.
const BACK_TO_BACK: f32 = -0.98;

/// A triangle as one of its points sees it.
#[derive(Clone, Copy)]
struct Corner {
    /// Three times the triangle, plus 0, 1 or 2.
    number: u32,
    /// Where the outgoing edge ends, and where the incoming one starts.
    ends: [u32; 2],
}

/// A triangle on an edge of the point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HalfEdge {
    end: u32,
    /// It runs from the higher point to the lower.
    falls: bool,
    third: u32,
    /// Indexes the point's corners.
    corner: usize,
}

/// The corners that leave their point, each with the number of its sheet there, from 1.
pub(super) fn find(source: &Source, of_vertex: &[u32], positions: &[Vec3]) -> Vec<(u32, u32)> {
    let points = |triangle: u32| at_corners(of_vertex, source.triangle(triangle));
    let sound = || {
        let all = (0..source.triangle_count()).map(|triangle| (triangle, points(triangle)));
        all.filter(|(_, [a, b, c])| a != b && b != c && c != a)
    };
    let mut starts = vec![0u32; positions.len() + 2];
    sound().for_each(|(_, points)| points.iter().for_each(|&at| starts[at as usize + 2] += 1));
    (1..starts.len()).for_each(|point| starts[point] += starts[point - 1]);
    let mut numbers = vec![0; starts[positions.len() + 1] as usize];
    for (triangle, points) in sound() {
        for (number, point) in (3 * triangle..).zip(points) {
            numbers[starts[point as usize + 1] as usize] = number;
            starts[point as usize + 1] += 1;
        }
    }
    let separate = |corners: &mut Vec<Corner>, point: usize| {
        corners.clear();
        corners.extend(numbers[starts[point] as usize..starts[point + 1] as usize].iter().map(
            |&number| {
                let (points, own) = (points(number / 3), number as usize % 3);
                Corner { number, ends: [points[(own + 1) % 3], points[(own + 2) % 3]] }
            },
        ));
        has_edge_twice(corners).then(|| sheets(point as u32, corners, positions)).flatten()
    };
    let points = (0..positions.len()).into_par_iter().with_min_len(RUN);
    points.map_init(Vec::new, separate).flatten_iter().flatten_iter().collect()
}

fn has_edge_twice(corners: &[Corner]) -> bool {
    // Comparing all pairs is the quickest way for an ordinary point, and `sheets` sorts the rest.
    corners.len() > 32
        || corners.iter().enumerate().any(|(at, a)| {
            corners[..at].iter().any(|b| (a.ends[0] == b.ends[0]) | (a.ends[1] == b.ends[1]))
        })
}

fn sheets(point: u32, corners: &[Corner], positions: &[Vec3]) -> Option<Vec<(u32, u32)>> {
    let mut halves = Vec::with_capacity(2 * corners.len());
    for (corner, &Corner { ends: [next, previous], .. }) in corners.iter().enumerate() {
        halves.push(HalfEdge { end: next, falls: next < point, third: previous, corner });
        halves.push(HalfEdge { end: previous, falls: previous > point, third: next, corner });
    }
    halves.sort_unstable();
    halves.windows(2).find(|two| (two[0].end, two[0].falls) == (two[1].end, two[1].falls))?;

    // Per corner, the one across its outgoing edge, and whether one lies across its incoming edge.
    let (mut next, mut follows) = (vec![None; corners.len()], vec![false; corners.len()]);
    for edge in halves.chunk_by(|a, b| a.end == b.end) {
        let end = edge[0].end;
        for [rising, falling] in pair([point.min(end), point.max(end)], edge, positions)? {
            let (from, to) = if end > point { (rising, falling) } else { (falling, rising) };
            (next[from], follows[to]) = (Some(to), true);
        }
    }

    let (mut fans, mut seen) = (Vec::new(), vec![false; corners.len()]);
    for first in (0..corners.len()).filter(|&corner| !follows[corner]).chain(0..corners.len()) {
        let walk = std::iter::successors(Some(first), |&corner| next[corner]);
        let fan: Vec<usize> =
            walk.take_while(|&at| !std::mem::replace(&mut seen[at], true)).collect();
        let Some(&last) = fan.last() else { continue };
        let [a, b] = [corners[first].ends[1], corners[last].ends[0]];
        fans.push((next[last].is_none().then_some([a.min(b), a.max(b)]), fan));
    }
    // An open fan may be a fin on a closed one, so it parts only from those with the same ends.
    fans.sort_by_cached_key(|(_, fan)| fan.iter().copied().min());
    let (mut counts, mut leaving) = (FxHashMap::default(), Vec::new());
    for (ends, fan) in fans {
        let sheet = *counts.entry(ends).and_modify(|sheet| *sheet += 1).or_insert(0);
        leaving.extend(fan.iter().filter(|_| sheet > 0).map(|&at| (corners[at].number, sheet)));
    }
    Some(leaving)
}

/// Pairs the corners on the edge from `low` to `high`, those of a rising half first. A *wing* is
/// the copies of one triangle; they pair with another wing's in order.
fn pair([low, high]: [u32; 2], edge: &[HalfEdge], positions: &[Vec3]) -> Option<Vec<[usize; 2]>> {
    let (rising, falling) = edge.split_at(edge.partition_point(|half| !half.falls));
    let [mut rising, mut falling] =
        [rising, falling].map(|side| Vec::from_iter(side.chunk_by(|a, b| a.third == b.third)));
    (rising.len().max(falling.len()) <= MAX_WINGS).then_some(())?;
    let from_low = |point: u32| {
        Vec3A::from(positions[point as usize] - positions[low as usize]).normalize_or_zero()
    };
    let normal =
        |wing: &[HalfEdge]| from_low(high).cross(from_low(wing[0].third)).normalize_or_zero();
    let mut choices = Vec::new();
    for (r, one) in rising.iter().enumerate() {
        let cosines = falling.iter().map(|other| -normal(one).dot(normal(other)));
        choices.extend(cosines.enumerate().map(|(f, cosine)| (cosine, r, f)));
    }
    if matches!(choices[..], [(cosine, ..)] if cosine < BACK_TO_BACK) {
        choices.clear();
    }
    choices.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut pairs = Vec::new();
    for (_, r, f) in choices {
        let count = rising[r].len().min(falling[f].len());
        pairs.extend(rising[r].iter().zip(falling[f]).map(|(a, b)| [a.corner, b.corner]));
        (rising[r], falling[f]) = (&rising[r][count..], &falling[f][count..]);
    }
    Some(pairs)
}
