//! How far one joint strays from another, and morph weights from zero, over all of the clips.
//!
//! Clips are sampled densely, but only per pair of joints, not per vertex. Ranges are padded by a
//! share of the largest change between two samples, which covers the arcs between them.

use glam::{Affine3A, Mat3A, Vec3A, Vec4};
use nanomesh_format::{Channel, Clip, Interpolation, NodeId, Pose, Property, SceneGraph, Skin};
use rayon::prelude::*;

use super::poses::key_values;

/// Between two samples a quaternion moves by at most this, which is a turn of 23°.
const MAX_TURN: f32 = 0.2;
/// Samples per segment of a cubic spline.
const SPLINE_STEPS: usize = 8;
const PADDING: f32 = 0.25;

/// The range of `main_from_joint - identity`, an affine map from bind space to displacements.
#[derive(Clone, Copy)]
pub(super) struct Motion {
    /// Positions are measured from here, the joint about which the two hinge.
    pivot: Vec3A,
    low: [Vec3A; 4],
    high: [Vec3A; 4],
    /// No vector is changed by more than this times its length.
    pub stretch: f32,
}

impl Motion {
    fn still(pivot: Vec3A) -> Self {
        Self { pivot, low: [Vec3A::MAX; 4], high: [Vec3A::MIN; 4], stretch: 0.0 }
    }

    fn columns(&self, main_from_joint: Affine3A) -> [Vec3A; 4] {
        let linear = main_from_joint.matrix3 - Mat3A::IDENTITY;
        [
            linear.x_axis,
            linear.y_axis,
            linear.z_axis,
            linear * self.pivot + main_from_joint.translation,
        ]
    }

    fn add(&mut self, columns: [Vec3A; 4], previous: [Vec3A; 4]) {
        let mut squares = 0.0;
        for i in 0..4 {
            let padding = (columns[i] - previous[i]).length() * PADDING;
            self.low[i] = self.low[i].min(columns[i].min(previous[i]) - padding);
            self.high[i] = self.high[i].max(columns[i].max(previous[i]) + padding);
            squares += if i < 3 { (columns[i].length() + padding).powi(2) } else { 0.0 };
        }
        self.stretch = self.stretch.max(squares.sqrt());
    }

    fn union(self, other: Self) -> Self {
        Self {
            low: std::array::from_fn(|i| self.low[i].min(other.low[i])),
            high: std::array::from_fn(|i| self.high[i].max(other.high[i])),
            stretch: self.stretch.max(other.stretch),
            ..self
        }
    }

    /// The centre and half size of the box of displacements of the places within `half` of `center`.
    pub fn displacement(&self, center: Vec3A, half: Vec3A) -> [Vec3A; 2] {
        let (offset, half) = ((center - self.pivot).extend(1.0), half.extend(0.0));
        (0..4).filter(|&i| self.low[i].x <= self.high[i].x).fold(
            [Vec3A::ZERO; 2],
            |[middle, spread], i| {
                let (mean, range) =
                    ((self.high[i] + self.low[i]) * 0.5, (self.high[i] - self.low[i]) * 0.5);
                [
                    middle + mean * offset[i],
                    spread + range * offset[i].abs() + (mean.abs() + range) * half[i],
                ]
            },
        )
    }
}

/// What the default pose and the clips do to one skin.
pub(super) struct Ranges {
    /// One per pair asked for.
    pub motions: Vec<Motion>,
    /// Per morph target, the least and the greatest weight.
    pub weights: Vec<[f32; 2]>,
}

/// What is asked about.
pub(super) struct Subject<'a> {
    pub graph: &'a SceneGraph,
    pub skin: &'a Skin,
    /// The nodes whose morph weights count.
    pub nodes: &'a [NodeId],
    /// A main joint and another, sorted.
    pub pairs: &'a [[u16; 2]],
    pub targets: usize,
}

impl Subject<'_> {
    pub fn ranges(&self) -> Ranges {
        let clips = self
            .graph
            .clips
            .as_slice()
            .par_iter()
            .map(|clip| self.sample(Some(clip), &sample_times(clip)));
        clips.reduce(
            || self.sample(None, &[0.0]),
            |mut all, one| {
                all.motions.iter_mut().zip(one.motions).for_each(|(a, b)| *a = a.union(b));
                all.weights
                    .iter_mut()
                    .zip(one.weights)
                    .for_each(|(a, b)| *a = [a[0].min(b[0]), a[1].max(b[1])]);
                all
            },
        )
    }

    fn sample(&self, clip: Option<&Clip>, times: &[f32]) -> Ranges {
        let pivot = |pair: &[u16; 2]| {
            let [a, b] = pair.map(|joint| &self.skin.joints[usize::from(joint)]);
            let origin = Affine3A::from(if a.node > b.node { a } else { b }.joint_from_mesh)
                .inverse()
                .translation;
            if origin.is_finite() { origin } else { Vec3A::ZERO }
        };
        let motions = self.pairs.iter().map(|pair| Motion::still(pivot(pair))).collect();
        let mut ranges = Ranges { motions, weights: vec![[f32::MAX, f32::MIN]; self.targets] };
        let (mut pose, mut previous) = (Pose::rest(self.graph), vec![None; self.pairs.len()]);
        let mut weights: Vec<f32> = Vec::new();
        for &time in times {
            clip.inspect(|clip| pose.sample(clip, time));
            let joints: Vec<Affine3A> =
                self.skin.world_from_mesh(&pose.world_from_nodes(self.graph)).collect();
            let inverses: Vec<Affine3A> = joints.iter().map(Affine3A::inverse).collect();
            for ((motion, previous), &[main, other]) in
                ranges.motions.iter_mut().zip(&mut previous).zip(self.pairs)
            {
                let relative = inverses[usize::from(main)] * joints[usize::from(other)];
                // A main joint that is scaled to nothing has no inverse, and draws nothing.
                if relative.is_finite() {
                    let columns = motion.columns(relative);
                    motion.add(columns, previous.replace(columns).unwrap_or(columns));
                }
            }
            let now: Vec<f32> = self
                .nodes
                .iter()
                .flat_map(|node| &pose.weights[node.index()][..self.targets])
                .copied()
                .collect();
            for (index, &weight) in now.iter().enumerate() {
                let padding =
                    weights.get(index).map_or(0.0, |before| (weight - before).abs() * PADDING);
                let [low, high] = &mut ranges.weights[index % self.targets];
                (*low, *high) = (low.min(weight - padding), high.max(weight + padding));
            }
            weights = now;
        }
        ranges
    }
}

/// Every keyframe, the moment before each jump, and enough times between them.
fn sample_times(clip: &Clip) -> Vec<f32> {
    let mut steps: Vec<_> = clip.channels.iter().flat_map(segments).collect();
    // Channels mostly share their keyframes; of equal segments the one with most steps is kept.
    steps
        .sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)).then(b.2.cmp(&a.2)));
    steps.dedup_by_key(|segment| (segment.0, segment.1));
    let between = |(from, to, steps): (f32, f32, usize)| {
        (0..steps).map(move |step| from + (to - from) * step as f32 / steps as f32).chain([to])
    };
    let mut times: Vec<f32> = steps.into_iter().flat_map(between).chain([0.0]).collect();
    times.sort_unstable_by(f32::total_cmp);
    times.dedup();
    times
}

/// The start and end of each span between keyframes, and the steps that it needs.
fn segments(channel: &Channel) -> impl Iterator<Item = (f32, f32, usize)> {
    let keys = key_values(channel).zip(key_values(channel).skip(1));
    channel.times.windows(2).zip(keys).flat_map(|(span, (from, to))| {
        let turn = || {
            let (from, to) = (Vec4::from_slice(from), Vec4::from_slice(to));
            (from.distance(to).min(from.distance(-to)) / MAX_TURN).min(16.0) as usize + 1
        };
        let steps = if channel.property == Property::Rotation { turn() } else { 1 };
        let (end, steps) = match channel.interpolation {
            Interpolation::Step => (span[1].next_down(), 1),
            Interpolation::Linear => (span[1], steps),
            Interpolation::CubicSpline => (span[1], steps + SPLINE_STEPS),
        };
        [(span[0], end, steps), (end, span[1], 1)]
    })
}
