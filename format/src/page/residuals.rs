//! Codes a stream of integer vectors as differences from a prediction.
//!
//! Each stream picks a shift that fits its differences. The part above the shift is a byte for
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
    /// The middle of the edge: for noisy values.
    Midpoint,
    /// One end of the edge: for labels.
    Neighbour,
}

impl Predictor {
    #[inline]
    fn predict<const N: usize>(self, values: &[[i32; N]], context: Context) -> [i32; N] {
        let [a, b, c] = context.map(|vertex| values[usize::from(vertex)]);
        std::array::from_fn(|i| match self {
            Self::Parallelogram => a[i].wrapping_add(b[i]).wrapping_sub(c[i]),
            Self::Midpoint => a[i].wrapping_add(b[i]) >> 1,
            Self::Neighbour => a[i],
        })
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
    let mut bit_lengths = 0;
    for ((residual, value), &context) in residuals.iter_mut().zip(&values[1..]).zip(&contexts[1..])
    {
        let prediction = predictor.predict(values, context);
        *residual = std::array::from_fn(|i| zigzag(value[i].wrapping_sub(prediction[i])));
        bit_lengths += residual.iter().map(|r| 32 - r.leading_zeros()).sum::<u32>();
    }
    let shift = (bit_lengths / (N * residuals.len()).max(1) as u32).saturating_sub(2);
    writer.number(shift);
    values[0].iter().for_each(|&first| writer.number(zigzag(first)));
    for &residual in residuals.as_flattened() {
        let high = (residual >> shift).min(ESCAPE.into()) as u8;
        writer.byte(plane, high);
        writer.bits(residual, if high == ESCAPE { 32 } else { shift });
    }
}

#[inline]
pub(super) fn decode<const N: usize>(
    reader: &mut PlaneReader,
    (plane, predictor): (Plane, Predictor),
    contexts: &[Context],
) -> Result<Vec<[i32; N]>, Malformed> {
    let shift = reader.number_in(0..=31)? as u32;
    let mut values = vec![[0; N]; contexts.len()];
    for first in &mut values[0] {
        *first = unzigzag(reader.number()?);
    }
    let highs = reader.bytes(plane, N * (contexts.len() - 1))?;
    for (vertex, highs) in (1..).zip(highs.chunks_exact(N)) {
        let prediction = predictor.predict(&values, contexts[vertex]);
        values[vertex] = std::array::from_fn(|i| {
            let residual = match highs[i] {
                ESCAPE => reader.bits(32),
                high => u32::from(high) << shift | reader.bits(shift),
            };
            prediction[i].wrapping_add(unzigzag(residual))
        });
    }
    Ok(values)
}

/// How each kind of stream is coded.
pub(super) mod coding {
    use super::{Plane, Predictor};

    pub(in crate::page) const POSITION: (Plane, Predictor) =
        (Plane::Position, Predictor::Parallelogram);
    pub(in crate::page) const LINEAR: (Plane, Predictor) =
        (Plane::Attribute, Predictor::Parallelogram);
    pub(in crate::page) const NOISY: (Plane, Predictor) = (Plane::Attribute, Predictor::Midpoint);
    pub(in crate::page) const LABEL: (Plane, Predictor) = (Plane::Attribute, Predictor::Neighbour);
}
