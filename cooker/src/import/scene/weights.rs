//! Joins channels that each set one morph weight into one that sets them all.
//!
//! They may differ in their times and interpolation. A cubic spline with two keyframes at each of
//! their times, one for before it and one for after, holds steps, lines and splines exactly.

use nanomesh_format::Interpolation;
use nanomesh_format::owned::Channel;

use crate::import::data::Gltf;
use crate::import::error::{Result, check_finite};

/// `singles` are of one node and not empty, each with its target. The others keep their `rest` weights.
pub(super) fn join(gltf: &Gltf, singles: &[(usize, Channel)], rest: &[f32]) -> Result<Channel> {
    let mut times = Vec::from_iter(singles.iter().flat_map(|(_, it)| it.times.iter().copied()));
    times.sort_unstable_by(f32::total_cmp);
    times.dedup();
    gltf.claim((2 * times.len() * rest.len() * size_of::<[f32; 3]>()) as u64)?;
    let mut values = Vec::new();
    for (&time, is_after) in times.iter().flat_map(|time| [(time, false), (time, true)]) {
        let (mut weights, mut slopes) = (rest.to_vec(), vec![0.0; rest.len()]);
        for (target, channel) in singles {
            [weights[*target], slopes[*target]] = limit(channel, time, is_after);
        }
        values.extend(slopes.iter().chain(&weights).chain(&slopes));
    }
    check_finite("a keyframe", &values)?;
    let times = times.into_iter().flat_map(|time| [time; 2]).collect();
    Ok(Channel { interpolation: Interpolation::CubicSpline, times, values, ..singles[0].1 })
}

/// The value and its slope just before or just after `time`.
fn limit(
    Channel { times, values, interpolation, .. }: &Channel,
    time: f32,
    is_after: bool,
) -> [f32; 2] {
    let is_cubic = *interpolation == Interpolation::CubicSpline;
    let value = |key: usize| values[if is_cubic { 3 * key + 1 } else { key }];
    let next = times.partition_point(|&key| key < time || (is_after && key == time));
    if next == 0 || next == times.len() || *interpolation == Interpolation::Step {
        return [value(next.saturating_sub(1)), 0.0];
    }
    let (span, from) = (times[next] - times[next - 1], value(next - 1));
    let (t, mean) = ((time - times[next - 1]) / span, (value(next) - from) / span);
    let [start, end] = if is_cubic { [values[3 * next - 1], values[3 * next]] } else { [mean; 2] };
    let [square, cube] = [3.0 * mean - 2.0 * start - end, start + end - 2.0 * mean];
    [
        from + span * t * (start + t * (square + t * cube)),
        start + t * (2.0 * square + 3.0 * t * cube),
    ]
}
