//! Rounds and thins out the keyframes of one channel.

use glam::Vec4;
use nanomesh_format::owned::Channel;
use nanomesh_format::{Interpolation, Property, slerp};

/// Rounding may take this share of the tolerance, and dropping keyframes takes what is left.
const ROUNDING_SHARE: f32 = 0.9;
/// Evenly spaced keyframes predict each other, and are found without a search. So a channel keeps
/// them all unless it can do with under this share.
const WORTH_THINNING: f32 = 0.6;
/// No two rotations further apart than this become neighbours. Up to here `slerp` needs no
/// trigonometry, and so gives the same on every processor.
const LEAST_COSINE: f32 = 0.955;

pub(super) fn longest_span(channel: &Channel) -> f32 {
    channel.times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max)
}

/// Leaves the channel within `tolerance` of what it was at all times: as a distance, but for morph
/// weights, which may each be off by it.
pub(super) fn compress(channel: &mut Channel, tolerance: f32) {
    let is_rotation = channel.property == Property::Rotation;
    // The distance from the corner of a grid's cell to its centre, in steps.
    let diagonal = match channel.property {
        Property::Rotation => 1.0,
        Property::Translation | Property::Scale => 0.87,
        Property::Weights => 0.5,
        Property::Visible => return,
    };
    if channel.interpolation == Interpolation::CubicSpline {
        // Each of two tangents adds under a seventh of the span. A spline between unit quaternions
        // may pass well inside the unit sphere, where an error counts more.
        let gain = (1.0 + 0.3 * longest_span(channel)) * if is_rotation { 2.0 } else { 1.0 };
        return round(&mut channel.values, tolerance / (diagonal * gain));
    }
    if is_rotation && tolerance > 0.0 {
        align(channel.values.as_chunks_mut().0);
    }
    let exact = channel.values.clone();
    round(&mut channel.values, ROUNDING_SHARE * tolerance / diagonal);
    let kept = Thinning { channel, exact: &exact, tolerance }.kept();
    if (kept.len() as f32) < WORTH_THINNING * channel.times.len() as f32 {
        let width = exact.len() / channel.times.len();
        let values = kept.iter().flat_map(|key| &channel.values[key * width..][..width]);
        channel.values = values.copied().collect();
        channel.times = kept.iter().map(|&key| channel.times[key]).collect();
    }
}

/// Makes quaternions unit, and gives each the sign of the one before. Neither changes a pose.
fn align(keys: &mut [[f32; 4]]) {
    let mut before = Vec4::W;
    for key in keys {
        let unit = Vec4::from(*key).normalize_or(Vec4::W);
        before = if unit.dot(before) < 0.0 { -unit } else { unit };
        *key = before.into();
    }
}

/// To multiples of the largest power of two within `step`.
fn round(values: &mut [f32], step: f32) {
    let step = f64::from(f32::from_bits(step.to_bits() & 0x7f80_0000));
    if step.is_normal() {
        values.iter_mut().for_each(|it| *it = ((f64::from(*it) / step).round() * step) as f32);
    }
}

struct Thinning<'a> {
    /// With its values rounded.
    channel: &'a Channel,
    exact: &'a [f32],
    tolerance: f32,
}

impl Thinning<'_> {
    /// The first keyframe, the last, and those that are needed between. Each reaches as far as a
    /// search by doubling finds, which keeps the time near linear.
    fn kept(&self) -> Vec<usize> {
        let (last, mut kept, mut from) = (self.channel.times.len() - 1, vec![0], 0);
        while from < last {
            let reaches = |length: usize| from + length <= last && self.spans(from, from + length);
            let mut length = 1;
            while reaches(2 * length) {
                length *= 2;
            }
            for more in (0..length.ilog2()).rev().map(|bit| 1 << bit) {
                length += if reaches(length + more) { more } else { 0 };
            }
            from += length;
            kept.push(from);
        }
        kept
    }

    /// Whether these two keyframes can stand for those between them.
    fn spans(&self, from: usize, to: usize) -> bool {
        let Channel { times, values, property, interpolation, .. } = self.channel;
        let width = values.len() / times.len();
        let (start, end) = (&values[from * width..][..width], &values[to * width..][..width]);
        (from + 1..to).all(|key| {
            let exact = &self.exact[key * width..][..width];
            let share = (times[key] - times[from]) / (times[to] - times[from]);
            let share = if *interpolation == Interpolation::Step { 0.0 } else { share };
            let misses = (0..width).map(|at| start[at] + (end[at] - start[at]) * share - exact[at]);
            match property {
                _ if start == exact && end == exact => true,
                Property::Rotation => {
                    let [start, end, exact] = [start, end, exact].map(Vec4::from_slice);
                    start.dot(end) > LEAST_COSINE
                        && exact.distance(slerp(start, end, share).into()) <= self.tolerance
                        && share.is_finite()
                }
                Property::Weights => misses.map(f32::abs).all(|miss| miss <= self.tolerance),
                _ => misses.map(|miss| miss * miss).sum::<f32>().sqrt() <= self.tolerance,
            }
        })
    }
}
