//! Welds vertices into *points* and puts those on their grids.
//!
//! A point is a position together with its deformation, and is named by its lowest vertex. Equal
//! points are welded first, but for sheets that lie on each other. What is then still an open
//! border is welded again on the grid, which closes seams whose two sides differ by rounding.

use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI8, AtomicU32};

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHasher;

use super::{Extent, Grid, RUN, Source, deforms, sheets};
use crate::geometry::{at_corners, corners};
use crate::source::Clearance;

/// A point's grid is this many halvings finer than the tallest of its triangles, so that a wire
/// keeps its shape in a large mesh. One sliver among sound triangles changes nothing.
const FEATURE_BITS: i32 = 4;

pub(in crate::geometry) struct Points {
    /// The point of each vertex.
    pub of_vertex: Vec<u32>,
    /// The quantized position of each point.
    pub positions: Vec<Vec3>,
    /// Per point, whether it may never move.
    pub pinned: Vec<bool>,
    /// The exponent of the grid that each point was rounded to, or of a coarser one.
    grids: Vec<i8>,
    /// Per point, unless there are no layers.
    clearances: Vec<Clearance>,
}

/// What the triangles say about each point.
struct Survey {
    /// Nonzero where an edge at the point has no opposite.
    imbalance: Vec<AtomicU32>,
    /// The exponent of the greatest height of its triangles.
    feature: Vec<AtomicI8>,
}

impl Points {
    /// Open borders go on `finest`, which all of the pack's meshes share, and the rest on `grid`.
    pub(super) fn new(
        source: &mut Source,
        extent: &Extent,
        [grid, finest]: [Grid; 2],
        lock_borders: bool,
    ) -> Self {
        let mut positions: Vec<Vec3> = Vec::with_capacity(source.vertex_count());
        for primitive in source.primitives {
            positions
                .par_extend(primitive.positions.par_iter().with_min_len(RUN).map(|&p| p + 0.0));
        }
        let mut of_vertex = first_equal(source, positions.len(), |v| (v, positions[v as usize]));
        source.detach(&sheets::find(source, &of_vertex, &positions));
        let (source, originals) = (&*source, positions.len() as u32);
        positions.extend(Vec::from_iter(source.copies.iter().map(|c| positions[c.0 as usize])));
        let copy = |index: u32| (originals + index, positions[(originals + index) as usize]);
        of_vertex
            .extend(first_equal(source, source.copies.len(), copy).iter().map(|c| originals + c));

        let mut survey = Survey::new(source, &of_vertex, &positions);
        let (limit, mut clearances) = (extent.finest_grid(), gather_clearances(source, &of_vertex));
        let fitted = |point: usize| {
            let thin = Grid(i32::from(survey.feature[point].load(Relaxed)) - FEATURE_BITS);
            // Rounding moves a point by under 0.87 steps, so this leaves it clear of other layers.
            let layered = clearances.get(point).map(|c| Grid::within(c.below.min(c.above)));
            thin.min(layered.unwrap_or(thin)).clamp(limit, grid).0 as i8
        };
        let grids: Vec<i8> =
            (0..positions.len()).into_par_iter().with_min_len(RUN).map(fitted).collect();
        let own_grid = |point: usize| Grid(grids[point].into());

        let open: Vec<u32> =
            (0..positions.len() as u32).filter(|&point| survey.is_open(point as usize)).collect();
        let twins = first_equal(source, open.len(), |index| {
            let point = open[index as usize];
            (point, own_grid(point as usize).snap(positions[point as usize].into()).into())
        });
        positions.par_iter_mut().with_min_len(RUN).enumerate().for_each(|(point, position)| {
            let shared = if survey.is_open(point) { finest.max(limit) } else { grid };
            *position = own_grid(point).min(shared).snap((*position).into()).into();
        });
        for (point, clearance) in clearances.iter_mut().enumerate() {
            let rounding = 0.5 * own_grid(point).step();
            let [below, above] =
                [clearance.below, clearance.above].map(|c| (c - rounding).max(0.0));
            *clearance = Clearance { below, above };
        }
        if (0..).zip(&twins).any(|(index, &twin)| index != twin) {
            of_vertex.par_iter_mut().with_min_len(RUN).for_each(|point| {
                if survey.is_open(*point as usize) {
                    *point = open[twins[open.partition_point(|other| other < point)] as usize];
                }
            });
            if lock_borders {
                survey = Survey::new(source, &of_vertex, &positions);
            }
        }
        let pinned =
            (0..positions.len()).map(|point| lock_borders && survey.is_open(point)).collect();
        Self { of_vertex, positions, pinned, grids, clearances }
    }

    /// How far rounding may have moved a point: half the diagonal of a grid cell.
    #[inline]
    pub fn error(&self, point: u32) -> f32 {
        Grid(self.grids[point as usize].into()).step() * 0.87
    }

    #[inline]
    pub fn clearance(&self, point: u32) -> Clearance {
        self.clearances.get(point as usize).copied().unwrap_or(Clearance::FREE)
    }
}

/// The least clearance of each point's vertices, or nothing where there are no layers.
fn gather_clearances(source: &Source, of_vertex: &[u32]) -> Vec<Clearance> {
    if source.primitives.iter().all(|primitive| primitive.clearances.is_empty()) {
        return Vec::new();
    }
    let mut clearances = vec![Clearance::FREE; of_vertex.len()];
    for (vertex, &point) in (0..).zip(of_vertex) {
        clearances[point as usize] = clearances[point as usize].min(source.clearance(vertex));
    }
    clearances
}

impl Survey {
    fn new(source: &Source, of_vertex: &[u32], positions: &[Vec3]) -> Self {
        let imbalance: Vec<_> = positions.iter().map(|_| AtomicU32::new(0)).collect();
        let feature: Vec<_> = positions.iter().map(|_| AtomicI8::new(i8::MIN)).collect();
        (0..source.triangle_count()).into_par_iter().with_min_len(RUN).for_each(|triangle| {
            let points = at_corners(of_vertex, source.triangle(triangle));
            let [a, b, c] = corners(positions, points);
            let longest = (b - a).abs().max((c - a).abs()).max((c - b).abs()).max_element();
            let height = ((b - a) / longest).cross(c - a).abs().max_element();
            let height = Grid::within(height.max(0.0)).0 as i8;
            for (point, change) in points.into_iter().zip(edge_balance(points)) {
                imbalance[point as usize].fetch_add(change, Relaxed);
                if feature[point as usize].load(Relaxed) < height {
                    feature[point as usize].fetch_max(height, Relaxed);
                }
            }
        });
        Self { imbalance, feature }
    }

    fn is_open(&self, point: usize) -> bool {
        self.imbalance[point].load(Relaxed) != 0
    }
}

/// Per corner, a hash of where its outgoing edge ends less one of where its incoming edge starts.
/// Over the triangles of a vertex these sum to zero just where every edge has an opposite.
#[inline]
pub(in crate::geometry) fn edge_balance(corners: [u32; 3]) -> [u32; 3] {
    let mix = |corner: u32| {
        let mixed = corner.wrapping_add(1).wrapping_mul(0x9e37_79b1);
        (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b)
    };
    let (a, b, c) = (mix(corners[0]), mix(corners[1]), mix(corners[2]));
    [b.wrapping_sub(c), c.wrapping_sub(a), a.wrapping_sub(b)]
}

/// For each of `count` items, the first with the same position, sheet and deformation. `item`
/// gives the vertex and the position.
///
/// Threads share one hash table in which the lowest index wins, so their order does not matter.
fn first_equal(
    source: &Source,
    count: usize,
    item: impl Fn(u32) -> (u32, Vec3) + Sync,
) -> Vec<u32> {
    const EMPTY: u32 = u32::MAX;
    let deformed = deforms(source.primitives);
    let deform_alike = |a: u32, b: u32| {
        source.influences(a) == source.influences(b)
            && source.displacements(a).eq(source.displacements(b))
    };
    let table: Vec<AtomicU32> = (0..2 * count + 1).map(|_| AtomicU32::new(EMPTY)).collect();
    let insert = |index: u32| {
        let (vertex, position) = item(index);
        let mut hasher = FxHasher::default();
        (position.to_array().map(f32::to_bits), source.sheet(vertex)).hash(&mut hasher);
        if deformed {
            source.influences(vertex).hash(&mut hasher);
        }
        let mut slot = ((u128::from(hasher.finish().wrapping_mul(0x9e37_79b9_7f4a_7c15))
            * table.len() as u128)
            >> 64) as usize;
        while let Err(other) = table[slot].compare_exchange(EMPTY, index, Relaxed, Relaxed) {
            let (other_vertex, other_position) = item(other);
            if other_position == position
                && source.sheet(vertex) == source.sheet(other_vertex)
                && (!deformed || deform_alike(vertex, other_vertex))
            {
                table[slot].fetch_min(index, Relaxed);
                break;
            }
            slot = if slot + 1 == table.len() { 0 } else { slot + 1 };
        }
        slot as u32
    };
    let mut firsts: Vec<u32> =
        (0..count as u32).into_par_iter().with_min_len(RUN).map(insert).collect();
    firsts
        .par_iter_mut()
        .with_min_len(RUN)
        .for_each(|slot| *slot = table[*slot as usize].load(Relaxed));
    firsts
}
