//! Distances to a patch from places whose neighbourhood in it is known.

use std::cell::{Cell, OnceCell};
use std::hint::select_unpredictable;

use glam::{Vec3A, Vec4};

use super::samples::Sample;
use super::tree::TriangleTree;
use super::triangle::{Nearest, barycentric};
use super::wide::Wide;
use crate::geometry::simplify::Mesh;

/// The most probes that walk together.
const BATCH: usize = 128;
/// A walk gives up after this many fans.
const MAX_STEPS: usize = 4;
/// No more of a fan than this is looked through, so that a hub costs what other points do.
const MAX_FAN: usize = 48;
/// A foot this far outside a triangle, in barycentric terms, ends the walk too.
const MARGIN: f32 = 0.02;

/// Well outside any patch in its local space.
const FAR: f32 = 1024.0;

/// A place on a surface.
#[derive(Clone, Copy, Default)]
pub(in crate::geometry) struct Place {
    pub triangle: usize,
    /// Of the triangle's corners. They sum to one, and may lie a little outside.
    pub weights: Vec3A,
}

/// A position in search of its foot on a surface.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    position: Vec3A,
    /// The points where its walk began, and where it is.
    start: u32,
    point: u32,
    /// An upper bound, which is infinite until a foot is found.
    pub distance: f32,
    pub foot: Place,
}

impl Probe {
    /// `start` is a point of the surface near `position`.
    #[inline]
    pub fn new(position: Vec3A, start: u32) -> Self {
        Self { position, start, point: start, distance: f32::INFINITY, foot: Place::default() }
    }
}

pub(in crate::geometry) struct PosedMesh<'a> {
    pub mesh: &'a Mesh,
    pub positions: &'a [Vec3A],
    /// Roughly which way the surface faces at each point.
    normals: &'a [Vec3A],
    tree: OnceCell<TriangleTree>,
    /// What the tree found last, which is often near the next place too.
    last_found: Cell<usize>,
}

impl<'a> PosedMesh<'a> {
    pub fn new(mesh: &'a Mesh, positions: &'a [Vec3A], normals: &'a [Vec3A]) -> Self {
        Self { mesh, positions, normals, tree: OnceCell::new(), last_found: Cell::new(0) }
    }

    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3A; 3] {
        let [a, b, c] = self.mesh.triangles[triangle];
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    #[inline]
    pub fn at(&self, Place { triangle, weights }: Place) -> Vec3A {
        let [a, b, c] = self.corners(triangle);
        a * weights.x + b * weights.y + c * weights.z
    }

    /// A triangle's unit normal, or zero.
    #[inline]
    pub fn normal(&self, triangle: usize) -> Vec3A {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a).normalize_or_zero()
    }

    /// The largest squared distance of `places` from the triangles that have a corner which `counts`.
    pub fn farthest_squared(&self, places: [Vec3A; 3], counts: impl Fn(u32) -> bool) -> f32 {
        let all = |triangle| self.corners(triangle);
        let tree = self.tree.get_or_init(|| TriangleTree::new(self.mesh.triangles.len(), all));
        let corners = |triangle: usize| match counts(self.mesh.triangles[triangle][0]) {
            true => self.corners(triangle),
            false => [Vec3A::splat(FAR); 3],
        };
        places.into_iter().fold(0.0, |farthest, place| {
            let nearest = tree.search(place, Nearest::NOTHING, farthest, &corners);
            farthest.max(nearest.distance_squared)
        })
    }

    /// Walks each sample of `from` towards its foot here, starting where `start` maps its point.
    #[inline]
    pub(super) fn find_feet(
        &self,
        from: &PosedMesh,
        samples: &[Sample],
        start: impl Fn(u32) -> u32,
        mut found: impl FnMut(Sample, &mut Probe),
    ) {
        let mut probes = Vec::with_capacity(BATCH);
        let probe = |sample: &Sample| {
            let mut first = start(sample.point(from));
            if self.mesh.fan(first).len() > MAX_FAN {
                let corners = from.mesh.triangles[sample.place().triangle].map(&start);
                first =
                    corners.into_iter().min_by_key(|&at| self.mesh.fan(at).len()).unwrap_or(first);
            }
            Probe::new(from.at(sample.place()), first)
        };
        for batch in samples.chunks(BATCH) {
            probes.clear();
            probes.extend(batch.iter().map(probe));
            self.walk(&mut probes);
            batch.iter().zip(&mut probes).for_each(|(&sample, probe)| found(sample, probe));
        }
    }

    /// Walks up to [`BATCH`] probes to a triangle nearby, which is nearly always the nearest. That
    /// can fail at borders and folds.
    ///
    /// All take one step before any takes the next. No branch then waits for a step's result, and
    /// four steps are taken at once.
    fn walk(&self, probes: &mut [Probe]) {
        let mut walking: [u8; BATCH] = std::array::from_fn(|index| index as u8);
        let mut count = probes.len();
        for _ in 0..MAX_STEPS {
            let mut entered = 0;
            for at in 0..std::mem::take(&mut count) {
                walking[entered] = walking[at];
                entered += usize::from(self.enter(&mut probes[usize::from(walking[at])]));
            }
            for first in (0..entered).step_by(4) {
                let four: [u8; 4] =
                    std::array::from_fn(|lane| walking[(first + lane).min(entered - 1)]);
                let (distances, weights) = self.project(|lane| &probes[usize::from(four[lane])]);
                for lane in 0..(entered - first).min(4) {
                    let probe = &mut probes[usize::from(four[lane])];
                    (probe.distance, probe.foot.weights) = (distances[lane], weights[lane]);
                    let last = std::mem::replace(&mut probe.point, self.nearest_point(probe.foot));
                    walking[count] = four[lane];
                    count += usize::from((probe.distance == f32::INFINITY) & (probe.point != last));
                }
            }
        }
    }

    /// Finds the sector of the probe's fan that holds it when seen from above, if any does.
    #[inline]
    fn enter(&self, probe: &mut Probe) -> bool {
        let center = self.positions[probe.point as usize];
        let left = self.normals[probe.point as usize].cross(probe.position - center);
        let level = left.dot(center);
        let mut sector = usize::MAX;
        for &corner in self.mesh.fan(probe.point).iter().take(MAX_FAN) {
            let [_, b, c] = self.mesh.points(corner);
            let inside = (left.dot(self.positions[b as usize]) <= level)
                & (left.dot(self.positions[c as usize]) >= level);
            sector = select_unpredictable(inside, corner.triangle(), sector);
        }
        probe.foot.triangle = sector;
        sector != usize::MAX
    }

    /// The distances of four probes from their triangles, infinite unless they are above them, and
    /// the weights of their feet.
    #[inline(always)]
    fn project<'p>(&self, probe: impl Fn(usize) -> &'p Probe) -> ([f32; 4], [Vec3A; 4]) {
        let position = Wide::of(|lane| probe(lane).position);
        let corners @ [a, b, c] = Wide::corners(|lane| self.corners(probe(lane).foot.triangle));
        let weights @ Wide { x, y, z } = barycentric(position, corners);
        let margin = Vec4::splat(-MARGIN);
        let above = x.cmpge(margin) & y.cmpge(margin) & z.cmpge(margin);
        let (x, y, z) = (x.max(Vec4::ZERO), y.max(Vec4::ZERO), z.max(Vec4::ZERO));
        let scale = (x + y + z).recip();
        let offset = position - a - (b - a) * (y * scale) - (c - a) * (z * scale);
        (Vec4::select(above, offset.dot(offset).sqrt(), Vec4::INFINITY).into(), weights.lanes())
    }

    /// The corner with the most weight.
    #[inline]
    pub fn nearest_point(&self, Place { triangle, weights }: Place) -> u32 {
        let [a, b, c] = self.mesh.triangles[triangle];
        let first = select_unpredictable(weights.y > weights.x, b, a);
        select_unpredictable(weights.z > weights.x.max(weights.y), c, first)
    }

    /// Finds a foot where the walk has not, and searches the whole patch where the distance is over
    /// `suspect`.
    #[inline]
    pub(super) fn confirm(&self, probe: &mut Probe, suspect: f32) {
        if probe.distance > suspect {
            self.search(probe, suspect);
        }
    }

    /// Where the walk has found no foot, takes the nearest beside its path. Returns whether there
    /// is one.
    pub(super) fn settle(&self, probe: &mut Probe) -> bool {
        if probe.distance == f32::INFINITY {
            let (corners, mut nearest) = (|triangle| self.corners(triangle), Nearest::NOTHING);
            nearest.improve(probe.position, self.beside(probe), 0.0, &corners);
            self.land(probe, nearest);
        }
        probe.distance < f32::INFINITY
    }

    /// The triangles where a probe's walk ended and began.
    #[inline]
    fn beside(&self, &Probe { start, point, .. }: &Probe) -> impl Iterator<Item = usize> {
        let last = if point == start { &[] } else { self.mesh.fan(point) };
        let fans = last.iter().take(MAX_FAN).chain(self.mesh.fan(start).iter().take(MAX_FAN));
        fans.map(|corner| corner.triangle())
    }

    #[inline(never)]
    fn search(&self, probe: &mut Probe, suspect: f32) {
        let (corners, mut nearest) = (|triangle| self.corners(triangle), Nearest::NOTHING);
        let nearby = self.beside(probe).chain([self.last_found.get()]);
        nearest.improve(probe.position, nearby, 0.01 * suspect * suspect, &corners);
        if nearest.distance_squared > suspect * suspect {
            let tree =
                self.tree.get_or_init(|| TriangleTree::new(self.mesh.triangles.len(), corners));
            nearest = tree.search(probe.position, nearest, 0.25 * suspect * suspect, &corners);
            self.last_found.set(nearest.triangle);
        }
        self.land(probe, nearest);
    }

    #[inline]
    fn land(&self, probe: &mut Probe, nearest: Nearest) {
        let triangle = Wide::corners(|_| self.corners(nearest.triangle));
        let [weights, ..] = barycentric(Wide::splat(probe.position), triangle).lanes();
        let inside = weights.max(Vec3A::splat(1e-6)).min(Vec3A::ONE);
        probe.distance = nearest.distance_squared.sqrt();
        probe.foot = Place { triangle: nearest.triangle, weights: inside / inside.element_sum() };
    }
}
