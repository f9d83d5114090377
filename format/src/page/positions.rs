//! Codes a cluster's positions, each place once.
//!
//! Seams and hard edges split vertices, so on real models half of them are *twins*: they lie where
//! an earlier one does, and only name it.

use super::MAX_VERTICES;
use super::planes::{Malformed, Plane, PlaneReader, PlaneWriter, ensure};
use super::residuals;
use super::streams::{Predictor, corners};
use super::topology::Context;

const PLANES: [Plane; 3] = [Plane::Position, Plane::Position, Plane::Height];
/// A twin names its place by the step from the last twin's, modulo this. No more can precede it.
const PLACES: usize = MAX_VERTICES - 1;

/// The plane of a context's triangle. A vertex strays far along it and little across it, so two
/// coordinates of a residual nearly give the third, which saves a tenth of a pack.
struct Slope {
    /// The last is the axis that the plane faces most.
    axes: [usize; 3],
    normal: [i64; 3],
}

/// Twice the area of a triangle, along its normal.
#[inline]
pub(super) fn face([a, b, c]: [&[i32; 3]; 3]) -> [i64; 3] {
    let edge = |to: &[i32; 3], axis: usize| i64::from(to[axis].wrapping_sub(a[axis]));
    let cross = |i, j| (edge(b, i) * edge(c, j)).wrapping_sub(edge(b, j) * edge(c, i));
    [cross(1, 2), cross(2, 0), cross(0, 1)]
}

impl Slope {
    #[inline]
    fn of(positions: &[[i32; 3]], context: Context) -> Self {
        let [x, y, z] = face(corners(positions, context));
        if x.unsigned_abs() > y.unsigned_abs().max(z.unsigned_abs()) {
            Self { axes: [1, 2, 0], normal: [y, z, x] }
        } else if y.unsigned_abs() > z.unsigned_abs() {
            Self { axes: [2, 0, 1], normal: [z, x, y] }
        } else {
            Self { axes: [0, 1, 2], normal: [x, y, z] }
        }
    }

    /// The third coordinate of the place in the plane that has the first two.
    #[inline]
    fn rise(&self, first: i32, second: i32) -> i32 {
        let run = self.normal[0]
            .wrapping_mul(first.into())
            .wrapping_add(self.normal[1].wrapping_mul(second.into()));
        (run.checked_div(self.normal[2]).unwrap_or(0) as i32).wrapping_neg()
    }
}

/// Returns the first vertex at the place of each, or nothing where there are no twins.
pub(super) fn encode(
    writer: &mut PlaneWriter,
    contexts: &[Context],
    positions: &[[i32; 3]],
) -> Vec<u8> {
    let firsts = firsts(positions);
    let (mut residuals, mut places) = (Vec::with_capacity(firsts.len()), [0; MAX_VERTICES]);
    residuals.push(positions[0]);
    for vertex in (1..firsts.len()).filter(|&vertex| usize::from(firsts[vertex]) == vertex) {
        let predicted = Predictor::Parallelogram.predict(positions, contexts, vertex);
        let slope = Slope::of(positions, contexts[vertex]);
        let miss = |at: usize| positions[vertex][at].wrapping_sub(predicted[at]);
        let [first, second] = [miss(slope.axes[0]), miss(slope.axes[1])];
        let third = miss(slope.axes[2]).wrapping_sub(slope.rise(first, second));
        places[vertex] = residuals.len();
        residuals.push([first, second, third]);
    }
    let twins = firsts.len() - residuals.len();
    writer.number(twins as u32);
    residuals::write(writer, PLANES, &residuals);
    if twins == 0 {
        return Vec::new();
    }
    let mut last = 0;
    for (vertex, &first) in firsts.iter().enumerate().skip(1) {
        let mut byte = 0;
        if usize::from(first) != vertex {
            let place = places[usize::from(first)];
            (byte, last) = (1 + (place + PLACES - last) % PLACES, place);
        }
        writer.byte(Plane::Twin, byte as u8);
    }
    firsts
}

fn firsts(positions: &[[i32; 3]]) -> Vec<u8> {
    const SLOTS: usize = 4 * MAX_VERTICES;
    let mut table = [None::<u8>; SLOTS];
    let first = |(vertex, position): (usize, &[i32; 3])| {
        let mix = |hash: u32, &part: &i32| (hash ^ part as u32).wrapping_mul(0x9e37_79b1);
        let mut slot = (position.iter().fold(0, mix) >> 22) as usize;
        loop {
            let first = *table[slot % SLOTS].get_or_insert(vertex as u8);
            if positions[usize::from(first)] == *position {
                return first;
            }
            slot += 1;
        }
    };
    positions.iter().enumerate().map(first).collect()
}

/// Returns the positions, and what [`encode`] did.
pub(super) fn decode(
    reader: &mut PlaneReader,
    contexts: &[Context],
) -> Result<(Vec<[i32; 3]>, Vec<u8>), Malformed> {
    let count = contexts.len();
    let twins = if reader.is_v1() { 0 } else { reader.number_in(0..=count - 1)? };
    let residuals = residuals::read(reader, PLANES, count - twins)?;
    let steps = reader.bytes(Plane::Twin, if twins > 0 { count - 1 } else { 0 })?;
    let (mut positions, mut firsts) = (vec![residuals[0]; count], vec![0; count]);
    let (mut places, mut last) = (Vec::with_capacity(count), 0);
    places.push(0u8);
    for vertex in 1..count {
        if let Some(&step @ 1..) = steps.get(vertex - 1) {
            last = (last + usize::from(step) - 1) % PLACES;
            firsts[vertex] = *places.get(last).ok_or(Malformed)?;
            positions[vertex] = positions[usize::from(firsts[vertex])];
            continue;
        }
        let &[first, second, third] = residuals.get(places.len()).ok_or(Malformed)?;
        let mut position = Predictor::Parallelogram.predict(&positions, contexts, vertex);
        let slope = Slope::of(&positions, contexts[vertex]);
        let turned = [first, second, third.wrapping_add(slope.rise(first, second))];
        for (axis, miss) in slope.axes.into_iter().zip(turned) {
            position[axis] = position[axis].wrapping_add(miss);
        }
        (positions[vertex], firsts[vertex]) = (position, vertex as u8);
        places.push(vertex as u8);
    }
    ensure(places.len() == residuals.len())?;
    Ok((positions, if twins > 0 { firsts } else { Vec::new() }))
}
