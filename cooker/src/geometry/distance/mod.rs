//! Measures how far a simplified group is from the source.
//!
//! Quadrics order the collapses but bound nothing, so each merge is measured: from the old surface
//! to the new and back. Every point carries a bound on the distance of its surroundings from the
//! source, to which the distances found near it are added. Since the bound is local, the worst
//! spots of different merges, which seldom coincide, are not summed.

mod surface;
mod tree;

use glam::Vec3A;

pub(crate) use tree::{Nearest, TriangleTree, offset_from_triangle};

pub(super) use self::surface::{Place, Surface};

/// The error is the summed bound over this, since a later merge undoes an earlier one's error as
/// often as it adds to it. That leaves the rest of the promised 1.5 for what sampling misses.
const SUM_OVER_ERROR: f32 = 1.33;
/// A distance over this share of the largest so far is confirmed by a search of the whole patch.
const SUSPECT: f32 = 0.8;
/// A distance stands out at this many times the one that a twentieth of the points exceed.
const OUTLIER: f32 = 3.5;

/// One pose of a patch before and after a merge. Points have the same indices in both.
pub(super) struct Change<'a> {
    pub before: Surface<'a>,
    pub after: Surface<'a>,
    pub changed: &'a [bool],
    /// Per point: the surface is open or sharply bent, so the largest distance may lie anywhere.
    pub rough: &'a [bool],
}

/// A sample of one surface with its foot on the other.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub before: Place,
    pub after: Place,
    /// The area that the sample stands for, up to a constant factor.
    pub area: f32,
}

pub(super) struct Deviation<'a> {
    old_bounds: &'a [f32],
    survivors: &'a [u32],
    bounds: Vec<f32>,
    /// The largest distance found beside each old point.
    steps: Vec<f32>,
    largest_step: f32,
}

impl<'a> Deviation<'a> {
    pub fn new(old_bounds: &'a [f32], survivors: &'a [u32]) -> Self {
        Self {
            old_bounds,
            survivors,
            bounds: old_bounds.to_vec(),
            steps: vec![0.0; old_bounds.len()],
            largest_step: 0.0,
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
        let inherited = self.old_bounds.iter().copied().fold(0.0, f32::max);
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
    pub fn add(&mut self, change: &Change, mut matched: impl FnMut(Match)) {
        let Change { before, after, .. } = change;
        let beside = |surface: &Surface, place: Place| {
            surface.mesh.triangles[place.triangle][place.weights.max_position()]
        };
        // Two smooth surfaces are farthest apart at a vertex of one, or where their edges cross.
        for sample in samples(before, change, false) {
            let start = self.survivors[sample.point as usize];
            let (step, foot) = after.distance(sample.position, start, SUSPECT * self.largest_step);
            self.record(change, (sample.point, sample.place.triangle), beside(after, foot), step);
            matched(Match { before: sample.place, after: foot, area: sample.area });
        }
        for sample in samples(after, change, true) {
            let (step, foot) =
                before.distance(sample.position, sample.point, SUSPECT * self.largest_step);
            self.record(change, (beside(before, foot), foot.triangle), sample.point, step);
            matched(Match { before: foot, after: sample.place, area: sample.area });
        }
    }

    /// Counts the source's triangles that have no area, which were left out of the merge, so that
    /// the error holds for every vertex of the source.
    pub fn add_lines(&mut self, change: &Change, lines: &[[u32; 2]]) {
        for &[from, to] in lines {
            let [a, b] = [from, to].map(|point| change.before.positions[point as usize]);
            for position in [a, a.midpoint(b), b] {
                let start = self.survivors[from as usize];
                let (step, foot) =
                    change.after.distance(position, start, SUSPECT * self.largest_step);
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
        self.largest_step = self.largest_step.max(step);
        self.steps[old as usize] = self.steps[old as usize].max(step);
        let bound = &mut self.bounds[new as usize];
        *bound = bound.max(inherited + step);
    }
}

struct Sample {
    position: Vec3A,
    place: Place,
    /// A point beside it.
    point: u32,
    area: f32,
}

/// The barycentric weights of the three corners, the middles of the three edges and the centre.
const SPOTS: [Vec3A; 7] = [
    Vec3A::X,
    Vec3A::Y,
    Vec3A::Z,
    Vec3A::new(0.5, 0.5, 0.0),
    Vec3A::new(0.0, 0.5, 0.5),
    Vec3A::new(0.5, 0.0, 0.5),
    Vec3A::splat(1.0 / 3.0),
];

/// Places in the triangles that changed: their vertices, the middles of `all` edges or else of the
/// rough ones, and the centres of rough triangles.
fn samples<'a>(
    surface: &'a Surface,
    change: &Change,
    all: bool,
) -> impl Iterator<Item = Sample> + use<'a> {
    // Listed without branches, which no processor could predict here.
    let (mut chosen, mut count) = (vec![0u32; SPOTS.len() * surface.mesh.triangles.len() + 1], 0);
    let mut unvisited = change.changed.to_vec();
    for (triangle, points) in (0..).zip(&surface.mesh.triangles) {
        let mut offer = |spot: usize, wanted: bool| {
            chosen[count] = triangle << 3 | spot as u32;
            count += usize::from(wanted);
        };
        let (mut rough, mut changed) = (true, false);
        for corner in 0..3 {
            let (from, to) = (points[corner] as usize, points[(corner + 1) % 3] as usize);
            offer(corner, std::mem::take(&mut unvisited[from]));
            // A rough edge may have no second triangle to be visited from.
            let wanted = (all & (from < to)) | (change.rough[from] & change.rough[to]);
            offer(3 + corner, wanted & (change.changed[from] | change.changed[to]));
            (rough, changed) = (rough & change.rough[from], changed | change.changed[from]);
        }
        offer(6, rough & changed);
    }
    chosen.into_iter().take(count).map(|entry| {
        let (triangle, spot) = (entry as usize >> 3, entry as usize & 7);
        let ([a, b, c], weights) = (surface.corners(triangle), SPOTS[spot]);
        Sample {
            position: a * weights.x + b * weights.y + c * weights.z,
            place: Place { triangle, weights },
            point: surface.mesh.triangles[triangle][spot % 3],
            area: (b - a).cross(c - a).length(),
        }
    })
}
