//! Recursive bisection into runs of an exact length, which is what keeps clusters full.

use glam::{Mat3A, Vec3A};
use rayon::prelude::*;

/// Below this many items, a half is not worth handing to another thread.
const PARALLEL: usize = 1 << 15;
/// How many items decide the direction of a cut.
const SAMPLES: usize = 64;

/// Orders `items` so that each run of `unit` is compact in space. `cut(items, count)` must move
/// the `count` items on one side of a plane to the front.
pub(crate) fn bisect<T: Send>(
    items: &mut [T],
    unit: usize,
    cut: &(impl Fn(&mut [T], usize) + Sync),
) {
    let runs = items.len().div_ceil(unit);
    if runs <= 1 {
        return;
    }
    let (count, parallel) = (runs / 2 * unit, items.len() >= PARALLEL);
    cut(items, count);
    let (near, far) = items.split_at_mut(count);
    if parallel {
        rayon::join(|| bisect(near, unit, cut), || bisect(far, unit, cut));
    } else {
        bisect(near, unit, cut);
        bisect(far, unit, cut);
    }
}

/// [`bisect`] by a point of each item, along the axes.
pub(crate) fn bisect_points<T: Send>(
    items: &mut [T],
    unit: usize,
    point: impl Fn(&T) -> [f32; 3] + Sync,
) {
    bisect(items, unit, &|items: &mut [T], count| {
        let spread = spread(items, 16 * SAMPLES, |item| point(item).into());
        let axis = Vec3A::new(spread.x_axis.x, spread.y_axis.y, spread.z_axis.z).max_position();
        items.select_nth_unstable_by_key(count, |item| ordered(point(item)[axis]));
    });
}

/// Orders `items` so that each run of `leaf` is compact, each `fan_out` of those runs, and so on.
pub(crate) fn order_for_tree<T: Send>(
    items: &mut [T],
    [leaf, fan_out]: [usize; 2],
    point: impl Fn(&T) -> [f32; 3] + Sync,
) {
    let mut run = leaf * fan_out.pow((items.len() / leaf).max(1).ilog(fan_out) + 1);
    while run > leaf {
        let runs = items.par_chunks_mut(run).with_min_len(PARALLEL / 8 / run);
        runs.for_each(|items| bisect_points(items, run / fan_out, &point));
        run /= fan_out;
    }
}

/// The direction along which the items' points spread most. It stays on an axis where the spread
/// is even, so that regular grids are cut along their lines.
pub(super) fn long_axis<T>(items: &[T], point: impl Fn(&T) -> Vec3A) -> Vec3A {
    let spread = spread(items, SAMPLES, point);
    let variances = Vec3A::new(spread.x_axis.x, spread.y_axis.y, spread.z_axis.z);
    let axis = Vec3A::AXES[variances.max_position()];
    let spread = spread * variances.max_element().recip();
    let principal = (spread * (spread * (spread * axis))).normalize_or(axis);
    if principal.dot(spread * principal) > 1.2 { principal } else { axis }
}

/// The covariance of some of the items' points.
fn spread<T>(items: &[T], samples: usize, point: impl Fn(&T) -> Vec3A) -> Mat3A {
    let origin = point(&items[0]);
    let (mut sum, mut squares, mut count) = (Vec3A::ZERO, Mat3A::ZERO, 0.0);
    let outer = |p: Vec3A| Mat3A::from_cols(p * p.x, p * p.y, p * p.z);
    for item in items.iter().step_by((items.len() / samples) | 1) {
        let p = point(item) - origin;
        (sum, squares, count) = (sum + p, squares + outer(p), count + 1.0);
    }
    squares * (1.0 / count) - outer(sum / count)
}

/// Bits that sort as the floats do.
#[inline]
pub(super) fn ordered(value: f32) -> u32 {
    let bits = value.to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}
