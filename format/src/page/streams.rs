//! Codes a value per vertex as its differences from a prediction.

use super::MAX_VERTICES;
use super::planes::{Malformed, Plane, PlaneReader, PlaneWriter, zigzag};
use super::quantize::nearest_wide;
use super::residuals;
use super::topology::Context;

#[derive(Clone, Copy)]
pub(super) enum Predictor<'a> {
    /// The fourth corner of the parallelogram: for values that are linear over the surface.
    Parallelogram,
    /// The same where the positions are known, by these weights of the context's two edges.
    Unfolded(&'a [[f64; 2]]),
    /// The middle of the edge: for noisy values.
    Midpoint,
    /// One end of the edge: for labels.
    Neighbour,
    /// The directions that the geometry gives. On a flat face the neighbour's is more exact.
    Guided(&'a [[i32; 2]]),
}

/// How the vertices of a cluster hang together.
#[derive(Clone, Copy)]
pub(super) struct Links<'a> {
    pub contexts: &'a [Context],
    /// The first vertex at the place of each; empty where there are no twins.
    pub firsts: &'a [u8],
}

#[inline(always)]
pub(super) fn corners<const N: usize>(values: &[[i32; N]], [a, b, c]: Context) -> [&[i32; N]; 3] {
    [&values[usize::from(a)], &values[usize::from(b)], &values[usize::from(c)]]
}

impl Predictor<'_> {
    /// Of a vertex after the first.
    #[inline(always)]
    pub fn predict<const N: usize>(
        self,
        values: &[[i32; N]],
        contexts: &[Context],
        vertex: usize,
    ) -> [i32; N] {
        use std::array::from_fn;
        let [a, b, c] = corners(values, contexts[vertex]);
        match self {
            Self::Parallelogram => from_fn(|i| a[i].wrapping_add(b[i]).wrapping_sub(c[i])),
            Self::Unfolded(weights) => from_fn(|i| {
                let edge = |to: &[i32; N]| f64::from(to[i].wrapping_sub(a[i]));
                let [to_b, to_c] = weights[vertex];
                a[i].wrapping_add(nearest_wide(to_b * edge(b) + to_c * edge(c)))
            }),
            Self::Midpoint => from_fn(|i| a[i].wrapping_add(b[i]) >> 1),
            Self::Neighbour => *a,
            Self::Guided(guides) => {
                let (own, near) = (guides[vertex], guides[usize::from(contexts[vertex][0])]);
                let is_flat = own[0].abs_diff(near[0]) <= 1 && own[1].abs_diff(near[1]) <= 1;
                if is_flat { *a } else { from_fn(|i| own[i % 2]) }
            }
        }
    }

    /// About the bits that `values` take.
    pub fn cost(self, contexts: &[Context], values: &[[i32; 2]]) -> u32 {
        let bits = |vertex: usize| {
            let ([x, y], [p, q]) = (values[vertex], self.predict(values, contexts, vertex));
            64 - zigzag(x - p).leading_zeros() - zigzag(y - q).leading_zeros()
        };
        (1..values.len()).map(bits).sum()
    }
}

impl Links<'_> {
    #[inline(always)]
    fn twin(&self, vertex: usize) -> Option<usize> {
        self.firsts.get(vertex).map(|&first| usize::from(first)).filter(|&first| first != vertex)
    }

    #[inline]
    pub fn encode<const N: usize>(
        self,
        writer: &mut PlaneWriter,
        (plane, predictor): (Plane, Predictor),
        values: &[[i32; N]],
    ) {
        // A hard edge splits the normals and leaves the UVs whole, and a seam does the opposite.
        let vote = |vertex| Some(if values[self.twin(vertex)?] == values[vertex] { 1 } else { -1 });
        let shared = (0..self.firsts.len()).filter_map(vote).sum::<i32>() > 0;
        writer.bits(shared.into(), (!self.firsts.is_empty()).into());
        let mut residuals = [values[0]; MAX_VERTICES];
        for vertex in 1..values.len() {
            let predicted = match self.twin(vertex).filter(|_| shared) {
                Some(first) => values[first],
                None => predictor.predict(values, self.contexts, vertex),
            };
            residuals[vertex] =
                std::array::from_fn(|i| values[vertex][i].wrapping_sub(predicted[i]));
        }
        residuals::write(writer, [plane; N], &residuals[..values.len()]);
    }

    #[inline]
    pub fn decode<const N: usize>(
        self,
        reader: &mut PlaneReader,
        (plane, predictor): (Plane, Predictor),
    ) -> Result<Vec<[i32; N]>, Malformed> {
        let shared = reader.bits((!self.firsts.is_empty()).into()) == 1;
        let mut values = residuals::read(reader, [plane; N], self.contexts.len())?;
        for vertex in 1..values.len() {
            let predicted = match self.twin(vertex).filter(|_| shared) {
                Some(first) => values[first],
                None => predictor.predict(&values, self.contexts, vertex),
            };
            values[vertex] = std::array::from_fn(|i| predicted[i].wrapping_add(values[vertex][i]));
        }
        Ok(values)
    }
}

/// How the kinds of stream are coded that need no positions.
pub(super) mod coding {
    use super::{Plane, Predictor};

    pub(in crate::page) const NOISY: (Plane, Predictor) = (Plane::Attribute, Predictor::Midpoint);
    pub(in crate::page) const LABEL: (Plane, Predictor) = (Plane::Attribute, Predictor::Neighbour);
}
