//! Codes a stream of integer vectors as differences from a prediction.
//!
//! Each component picks a shift that fits its differences. The part above the shift is a byte for
//! zstd's entropy coder, and the bits below are stored as they are. So fine and coarse clusters
//! give bytes of one distribution, and one table serves a whole page.

use super::MAX_VERTICES;
use super::planes::{Malformed, Plane, PlaneReader, PlaneWriter, unzigzag, zigzag};
use super::topology::Context;

/// In place of a high part: all 32 bits of the residual are among the raw bits.
const ESCAPE: u8 = 255;

#[derive(Clone, Copy)]
pub(super) enum Predictor {
    /// The fourth corner of the parallelogram: for values that are linear over the surface.
    Parallelogram,
    /// The same for positions, with the residual taken along and across the surface.
    Planar,
    /// The middle of the edge: for noisy values.
    Midpoint,
    /// One end of the edge: for labels.
    Neighbour,
}

#[inline(always)]
fn corners<const N: usize>(values: &[[i32; N]], [a, b, c]: Context) -> [&[i32; N]; 3] {
    [&values[usize::from(a)], &values[usize::from(b)], &values[usize::from(c)]]
}

impl Predictor {
    #[inline]
    fn predict<const N: usize>(self, values: &[[i32; N]], context: Context) -> [i32; N] {
        let [a, b, c] = corners(values, context);
        std::array::from_fn(|i| match self {
            Self::Parallelogram | Self::Planar => a[i].wrapping_add(b[i]).wrapping_sub(c[i]),
            Self::Midpoint => a[i].wrapping_add(b[i]) >> 1,
            Self::Neighbour => a[i],
        })
    }
}

/// The plane of a context's triangle. A vertex strays far along it and little across it, so two
/// coordinates of a residual nearly give the third, which saves a tenth of a pack.
struct Slope {
    /// The last is the axis that the plane faces most.
    axes: [usize; 3],
    normal: [i64; 3],
}

impl Slope {
    #[inline]
    fn of<const N: usize>(values: &[[i32; N]], context: Context) -> Self {
        let [a, b, c] = corners(values, context);
        let edge = |to: &[i32; N], axis: usize| i64::from(to[axis].wrapping_sub(a[axis]));
        let cross = |i, j| (edge(b, i) * edge(c, j)).wrapping_sub(edge(b, j) * edge(c, i));
        let (x, y, z) = (cross(1, 2), cross(2, 0), cross(0, 1));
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

#[inline]
pub(super) fn encode<const N: usize>(
    writer: &mut PlaneWriter,
    (plane, predictor): (Plane, Predictor),
    contexts: &[Context],
    values: &[[i32; N]],
) {
    let mut residuals = [[0; N]; MAX_VERTICES];
    let residuals = &mut residuals[1..values.len()];
    let mut bit_lengths = [0; N];
    for ((residual, value), &context) in residuals.iter_mut().zip(&values[1..]).zip(&contexts[1..])
    {
        let prediction = predictor.predict(values, context);
        let mut signed: [i32; N] = std::array::from_fn(|i| value[i].wrapping_sub(prediction[i]));
        if let (Predictor::Planar, 3) = (predictor, N) {
            let slope = Slope::of(values, context);
            let [first, second, third] = slope.axes.map(|axis| signed[axis]);
            signed.copy_from_slice(&[first, second, third.wrapping_sub(slope.rise(first, second))]);
        }
        *residual = signed.map(zigzag);
        (0..N).for_each(|i| bit_lengths[i] += 32 - residual[i].leading_zeros());
    }
    let shifts = bit_lengths.map(|sum| (sum / residuals.len().max(1) as u32).saturating_sub(2));
    for (shift, first) in shifts.into_iter().zip(values[0]) {
        writer.number(shift);
        writer.number(zigzag(first));
    }
    for residual in residuals {
        for (&part, shift) in residual.iter().zip(shifts) {
            let high = (part >> shift).min(ESCAPE.into()) as u8;
            writer.byte(plane, high);
            writer.bits(part, if high == ESCAPE { 32 } else { shift });
        }
    }
}

#[inline]
pub(super) fn decode<const N: usize>(
    reader: &mut PlaneReader,
    (plane, predictor): (Plane, Predictor),
    contexts: &[Context],
) -> Result<Vec<[i32; N]>, Malformed> {
    let (mut values, mut shifts) = (vec![[0; N]; contexts.len()], [0; N]);
    for (shift, first) in shifts.iter_mut().zip(&mut values[0]) {
        (*shift, *first) = (reader.number_in(0..=31)? as u32, unzigzag(reader.number()?));
    }
    let highs = reader.bytes(plane, N * (contexts.len() - 1))?;
    for (vertex, highs) in (1..).zip(highs.chunks_exact(N)) {
        let mut residual: [i32; N] = std::array::from_fn(|i| match highs[i] {
            ESCAPE => unzigzag(reader.bits(32)),
            high => unzigzag(u32::from(high) << shifts[i] | reader.bits(shifts[i])),
        });
        if let (Predictor::Planar, &[first, second, third]) = (predictor, residual.as_slice()) {
            let slope = Slope::of(&values, contexts[vertex]);
            let turned = [first, second, third.wrapping_add(slope.rise(first, second))];
            slope.axes.into_iter().zip(turned).for_each(|(axis, part)| residual[axis] = part);
        }
        let prediction = predictor.predict(&values, contexts[vertex]);
        values[vertex] = std::array::from_fn(|i| prediction[i].wrapping_add(residual[i]));
    }
    Ok(values)
}

/// How each kind of stream is coded.
pub(super) mod coding {
    use super::{Plane, Predictor};

    pub(in crate::page) const POSITION: (Plane, Predictor) = (Plane::Position, Predictor::Planar);
    pub(in crate::page) const LINEAR: (Plane, Predictor) =
        (Plane::Attribute, Predictor::Parallelogram);
    pub(in crate::page) const NOISY: (Plane, Predictor) = (Plane::Attribute, Predictor::Midpoint);
    pub(in crate::page) const LABEL: (Plane, Predictor) = (Plane::Attribute, Predictor::Neighbour);
}
