//! Splits a patch into clusters.

use std::hint::select_unpredictable;

use glam::{Mat3A, Vec3A};
use nanomesh_format::Aabb;
use nanomesh_format::page::{MAX_TRIANGLES, MAX_VERTICES};

use super::bisect::{bisect, long_axis, ordered};
use super::{NONE, Patch, Piece, Wedge};
use crate::geometry::prepare::Prepared;

/// A triangle's index, under a sort key in the high half.
type Keyed = u64;

/// Clusters of one kind each, all full but the last of each kind.
pub(in crate::geometry) fn split(prepared: &Prepared, patch: &Patch) -> Vec<Piece> {
    let origin = patch.points.first().map_or(Vec3A::ZERO, |point| point.position.into());
    let position = |wedge: u32| {
        Vec3A::from(patch.points[patch.wedges[wedge as usize].point as usize].position) - origin
    };
    let mut used = vec![false; patch.wedges.len()];
    patch.triangles.as_flattened().iter().for_each(|&wedge| used[wedge as usize] = true);
    let cards = 2 * used.iter().filter(|&&used| used).count() > 3 * patch.triangles.len();
    let rows = |&[a, b, c]: &[u32; 3]| {
        let corners @ [a, b, c] = [position(a), position(b), position(c)];
        let middle = cards.then(|| longest_edge_middle(corners));
        middle.map_or(Mat3A::from_cols(a, b, c), |m| Mat3A::from_cols(m, m, m)).transpose()
    };
    let mut corners: Vec<Mat3A> = patch.triangles.iter().map(rows).collect();
    let ids = |&wedges: &[u32; 3]| patch.points_of(wedges).map(|at| patch.points[at as usize].id);
    for (rows, shift) in
        corners.iter_mut().zip(sheet_shifts(prepared, patch.triangles.iter().map(ids)))
    {
        *rows += Mat3A::from_cols(shift, shift, shift).transpose();
    }
    let kind = |triangle: &[u32; 3]| u64::from(patch.wedges[triangle[0] as usize].kind);
    let mut order: Vec<Keyed> =
        (0..).zip(&patch.triangles).map(|(index, t)| kind(t) << 32 | index).collect();
    order.sort_unstable();

    let mut splitter = Splitter {
        patch,
        stride: prepared.layout.count,
        corners,
        local_wedges: vec![NONE; patch.wedges.len()],
        local_points: vec![NONE; patch.points.len()],
        pieces: Vec::with_capacity(order.len().div_ceil(MAX_TRIANGLES)),
    };
    for run in order.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        splitter.split(run, MAX_TRIANGLES);
    }
    splitter.pieces
}

/// Where many of these triangles, given by their points, lie on other sheets: how far to shift each
/// so that the sheets stand in a row. Cuts would otherwise put a little of all in each cluster.
pub(super) fn sheet_shifts(
    prepared: &Prepared,
    triangles: impl Iterator<Item = [u32; 3]>,
) -> Vec<Vec3A> {
    let source = &prepared.source;
    if !source.has_sheets() {
        return Vec::new();
    }
    let sheet = |[a, b, c]: [u32; 3]| source.sheet(a).max(source.sheet(b)).max(source.sheet(c));
    let sheets: Vec<u32> = triangles.map(sheet).collect();
    if 3 * sheets.iter().filter(|&&sheet| sheet > 0).count() < sheets.len() {
        return Vec::new();
    }
    let pitch = Vec3A::X * (2.0 * prepared.extent.bounds.size().max_element());
    sheets.into_iter().map(|sheet| pitch * sheet as f32).collect()
}

/// Both halves of a quad have this place, so no cut parts them. Loose quads fill a cluster's
/// vertices exactly, and one half quad more would not fit.
#[inline]
pub(super) fn longest_edge_middle([a, b, c]: [Vec3A; 3]) -> Vec3A {
    let edge = |from: Vec3A, to: Vec3A| (from.distance_squared(to), from + to);
    let longer = |p: (f32, Vec3A), q: (f32, Vec3A)| select_unpredictable(p.0 >= q.0, p, q);
    longer(longer(edge(a, b), edge(b, c)), edge(c, a)).1 * 0.5
}

struct Splitter<'a> {
    patch: &'a Patch,
    stride: usize,
    /// Per triangle, its corners as rows.
    corners: Vec<Mat3A>,
    local_wedges: Vec<u32>,
    local_points: Vec<u32>,
    pieces: Vec<Piece>,
}

impl Splitter<'_> {
    fn split(&mut self, triangles: &mut [Keyed], unit: usize) {
        bisect(triangles, unit, &|triangles: &mut [Keyed], count| self.cut(triangles, count));
        // Neighbouring runs with too many vertices are split again together, to stay nearly full.
        let mut crowded = 0..0;
        for start in (0..triangles.len()).step_by(unit) {
            let end = triangles.len().min(start + unit);
            if self.emit(&triangles[start..end]) {
                self.split_crowded(&mut triangles[crowded], unit);
                crowded = end..end;
            } else {
                crowded.end = end;
            }
        }
        self.split_crowded(&mut triangles[crowded], unit);
    }

    fn split_crowded(&mut self, triangles: &mut [Keyed], unit: usize) {
        if !triangles.is_empty() {
            let runs = triangles.len().div_ceil((unit * 15 / 16).min(triangles.len() - 1));
            self.split(triangles, triangles.len().div_ceil(runs));
        }
    }

    /// Sorts by a triangle's farthest corner, not by its centre: the cut then runs along edges
    /// without teeth, which would add a third to the vertices that the two sides share.
    fn cut(&self, triangles: &mut [Keyed], count: usize) {
        let corners = |keyed: Keyed| &self.corners[keyed as u32 as usize];
        let axis = long_axis(triangles, |&keyed| corners(keyed).transpose() * Vec3A::ONE);
        for keyed in triangles.iter_mut() {
            let along = corners(*keyed) * axis;
            let key = along.max_element() + 0.01 * along.element_sum();
            *keyed = u64::from(ordered(key)) << 32 | u64::from(*keyed as u32);
        }
        triangles.select_nth_unstable(count);
    }

    /// Makes a cluster of `triangles`, unless they have too many vertices.
    fn emit(&mut self, triangles: &[Keyed]) -> bool {
        let (mut wedges, mut count) = ([0; 3 * MAX_TRIANGLES + 1], 0);
        let mut local = |wedge: u32| {
            let index = &mut self.local_wedges[wedge as usize];
            // Without a branch, which would be mispredicted at every fifth corner.
            wedges[count] = wedge;
            let new = *index == NONE;
            *index = (*index).min(count as u32);
            count += usize::from(new);
            *index as u8
        };
        let triangles = triangles
            .iter()
            .map(|&keyed| self.patch.triangles[keyed as u32 as usize])
            .map(|[a, b, c]| [local(a), local(b), local(c)])
            .collect();
        let wedges = &wedges[..count];
        wedges.iter().for_each(|&wedge| self.local_wedges[wedge as usize] = NONE);
        if count <= MAX_VERTICES {
            let patch = self.extract(wedges, triangles);
            let bounds = Aabb::around(patch.points.iter().map(|point| point.position));
            self.pieces.push(Piece { patch, bounds, finer_group: None });
        }
        count <= MAX_VERTICES
    }

    fn extract(&mut self, wedges: &[u32], triangles: Vec<[u8; 3]>) -> Patch<u8> {
        let mut patch = Patch {
            points: Vec::with_capacity(wedges.len()),
            wedges: Vec::with_capacity(wedges.len()),
            values: Vec::with_capacity(wedges.len() * self.stride),
            triangles,
            lines: Vec::new(),
        };
        for &index in wedges {
            let wedge = self.patch.wedges[index as usize];
            let point = &mut self.local_points[wedge.point as usize];
            if *point == NONE {
                *point = patch.points.len() as u32;
                patch.points.push(self.patch.points[wedge.point as usize]);
            }
            patch.wedges.push(Wedge { point: *point, ..wedge });
            patch.values.extend(
                self.patch.values[index as usize * self.stride..][..self.stride].iter().copied(),
            );
        }
        wedges.iter().for_each(|&index| {
            self.local_points[self.patch.wedges[index as usize].point as usize] = NONE
        });
        patch
    }
}
