//! Measures how far a simplified group is from the source.
//!
//! Quadrics order the collapses but bound nothing, so each merge is measured: from the old surface
//! to the new and back. Every point carries a bound on the distance of its surroundings from the
//! source, to which the distances found near it are added. Since the bound is local, the worst
//! spots of different merges, which seldom coincide, are not summed.

mod posed;
mod samples;
mod supports;
mod tree;
mod triangle;
mod wide;

use glam::Vec3A;
pub(crate) use tree::{Segment, TriangleTree};
pub(crate) use triangle::Nearest;

pub(super) use self::posed::{Place, PosedMesh};
pub(super) use self::supports::Supports;

use self::posed::Probe;

/// The error is the summed bound over this, since a later merge undoes an earlier one's error as
/// often as it adds to it. That leaves the rest of the promised 1.5 for what sampling misses.
const SUM_OVER_ERROR: f32 = 1.33;
/// A distance over this share of the largest so far is confirmed by a search of the whole patch.
const SUSPECT: f32 = 0.8;
/// Unless it is under this share of the largest bound that the patch has inherited.
const NEGLIGIBLE: f32 = 0.25;
/// The middle of an edge is at most half its length farther off than its ends, and mostly far less.
/// So a triangle is sampled only at its corners where its edges are under this share of the error that is known already.
const SHORT: f32 = 0.5;
/// A distance stands out at this many times the one that a twentieth of the points exceed.
const OUTLIER: f32 = 3.5;

/// Shortens the distance of a place on the part of a point, once that part is gone, by the
/// geometry's [`Supports`]. All are in the patch's own terms.
pub(super) type Shorten<'a> = &'a dyn Fn(u32, Vec3A, f32) -> f32;

/// One pose of a patch before and after a merge. Points have the same indices in both.
pub(super) struct Change<'a> {
    pub before: PosedMesh<'a>,
    pub after: PosedMesh<'a>,
    pub changed: &'a [bool],
    /// Per point: the surface is open or sharply bent, so the largest distance may lie anywhere.
    pub rough: &'a [bool],
}

/// A sample of one surface with its foot on the other.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub before: Place,
    pub after: Place,
    /// The sample is on the old surface, and the foot on the new.
    pub from_before: bool,
}

impl Change<'_> {
    /// Matches the samples beside `wanted` points with their own sheet, never with a nearer one.
    pub fn matches(
        &self,
        survivors: &[u32],
        wanted: impl Fn(u32) -> bool,
        mut found: impl FnMut(Match),
    ) {
        let mut near = vec![false; survivors.len()];
        let old = (0..).zip(survivors).filter(|&(point, _)| wanted(point));
        old.for_each(|(_, &survivor)| near[survivor as usize] = true);
        let is_near = |points: [u32; 3]| points.iter().any(|&point| near[point as usize]);
        for from_before in [true, false] {
            let [from, to] =
                if from_before { [&self.before, &self.after] } else { [&self.after, &self.before] };
            let start = |point: u32| if from_before { survivors[point as usize] } else { point };
            let mut samples = samples::choose(from, self, !from_before, 0.0);
            samples.retain(|sample| match from_before {
                true => wanted(sample.point(from)),
                false => is_near(from.mesh.triangles[sample.place().triangle]),
            });
            to.find_feet(from, &samples, start, |sample, probe| {
                if to.settle(probe) {
                    let (own, foot) = (sample.place(), probe.foot);
                    let (before, after) = if from_before { (own, foot) } else { (foot, own) };
                    found(Match { before, after, from_before });
                }
            });
        }
    }
}

pub(super) struct Deviation<'a> {
    old_bounds: &'a [f32],
    survivors: &'a [u32],
    bounds: Vec<f32>,
    /// The largest distance found beside each old point.
    steps: Vec<f32>,
    largest_step: f32,
    /// The largest of `old_bounds`.
    inherited: f32,
}

impl<'a> Deviation<'a> {
    pub fn new(old_bounds: &'a [f32], survivors: &'a [u32]) -> Self {
        Self {
            old_bounds,
            survivors,
            bounds: old_bounds.to_vec(),
            steps: vec![0.0; old_bounds.len()],
            largest_step: 0.0,
            inherited: old_bounds.iter().copied().fold(0.0, f32::max),
        }
    }

    /// The new bound of each point.
    pub fn bounds(&self) -> &[f32] {
        &self.bounds
    }

    pub fn geometric_error(&self) -> f32 {
        self.largest_step.max(self.bounds.iter().copied().fold(0.0, f32::max) / SUM_OVER_ERROR)
    }

    /// The points whose collapses stand out, if they are few and the error would be much smaller
    /// without them.
    pub fn outliers(&self) -> Vec<u32> {
        let inherited = self.inherited;
        let mut steps: Vec<u32> = self.steps.iter().map(|step| step.to_bits()).collect();
        let rank = steps.len() * 19 / 20;
        let usual = f32::from_bits(*steps.select_nth_unstable(rank).1);
        if self.largest_step <= (1.3 * inherited).max(OUTLIER * usual) {
            return Vec::new();
        }
        let mut blamed = vec![false; self.steps.len()];
        for (&step, &survivor) in self.steps.iter().zip(self.survivors) {
            blamed[survivor as usize] |= step > (2.0 * usual).max(0.5 * inherited);
        }
        let outliers: Vec<u32> = (0..self.steps.len() as u32)
            .filter(|&point| blamed[self.survivors[point as usize] as usize])
            .collect();
        if outliers.len() * 5 <= self.steps.len() { outliers } else { Vec::new() }
    }

    /// Measures a change, and tells `matched` of every sample.
    pub fn add(&mut self, change: &Change, shorten: Shorten, mut matched: impl FnMut(Match)) {
        let Change { before, after, .. } = change;
        let survivors = self.survivors;
        // Two smooth surfaces are farthest apart at a vertex of one, or where their edges cross.
        let there = samples::choose(before, change, false, self.short());
        let survivor = |point: u32| survivors[point as usize];
        after.find_feet(before, &there, survivor, |sample, probe| {
            after.confirm(probe, self.suspect());
            let old = (sample.point(before), sample.place().triangle);
            if probe.distance > self.suspect() && after.mesh.fan(survivor(old.0)).is_empty() {
                probe.distance = shorten(old.0, before.at(sample.place()), probe.distance);
            }
            self.record(change, old, after.nearest_point(probe.foot), probe.distance);
            matched(Match { before: sample.place(), after: probe.foot, from_before: true });
        });
        let back = samples::choose(after, change, true, self.short());
        before.find_feet(after, &back, std::convert::identity, |sample, probe| {
            before.confirm(probe, self.suspect());
            let old = (before.nearest_point(probe.foot), probe.foot.triangle);
            self.record(change, old, sample.point(after), probe.distance);
            matched(Match { before: probe.foot, after: sample.place(), from_before: false });
        });
    }

    fn short(&self) -> f32 {
        SHORT * self.inherited.max(self.largest_step)
    }

    #[inline]
    fn suspect(&self) -> f32 {
        (SUSPECT * self.largest_step).max(NEGLIGIBLE * self.inherited)
    }

    /// Counts points whose surroundings are known to have moved by no more than so much.
    pub fn add_shifts(&mut self, shifts: &[(u32, f32)]) {
        for &(point, step) in shifts {
            let (old, new) = (point as usize, self.survivors[point as usize] as usize);
            self.note(old, new, self.old_bounds[old], step);
        }
    }

    /// Counts the source's triangles that have no area, which were left out of the merge, so that
    /// the error holds for every vertex of the source.
    pub fn add_lines(&mut self, change: &Change, lines: &[[u32; 2]]) {
        for &[from, to] in lines {
            let [a, b] = [from, to].map(|point| change.before.positions[point as usize]);
            for position in [a, a.midpoint(b), b] {
                let mut probe = Probe::new(position, self.survivors[from as usize]);
                change.after.confirm(&mut probe, self.suspect());
                let Probe { distance: step, foot, .. } = probe;
                self.largest_step = self.largest_step.max(step);
                let bound =
                    &mut self.bounds[change.after.mesh.triangles[foot.triangle][0] as usize];
                *bound = bound.max(self.old_bounds[from as usize] + step);
            }
        }
    }

    /// `old` is a point and a triangle of the old surface. A rough triangle may move as a whole, so
    /// what was found at any of its corners goes with it.
    #[inline]
    fn record(&mut self, change: &Change, (old, triangle): (u32, usize), new: u32, step: f32) {
        let mut inherited = self.old_bounds[old as usize];
        if change.rough[old as usize] {
            let corners = change.before.mesh.triangles[triangle].iter();
            inherited =
                corners.fold(inherited, |most, &corner| most.max(self.old_bounds[corner as usize]));
        }
        self.note(old as usize, new as usize, inherited, step);
    }

    #[inline]
    fn note(&mut self, old: usize, new: usize, inherited: f32, step: f32) {
        self.largest_step = self.largest_step.max(step);
        self.steps[old] = self.steps[old].max(step);
        self.bounds[new] = self.bounds[new].max(inherited + step);
    }
}
