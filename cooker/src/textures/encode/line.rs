//! The plainest kind of block: two end points, and for each texel a selector of a step between them.
//!
//! BC1 and BC4 have no other kind, and BC7 and ASTC have one like it. A pack stores end points as
//! differences from the block before, and even selectors in few bits, so each choice here weighs
//! its squared error against those bits.

use std::array::from_fn;

use glam::Vec4;

use crate::rounding::ROUNDER;

/// One channel of 4×4 texels. Each vector is a quad of 2×2.
pub(super) type Channel = [Vec4; 4];

/// The texels of each quad, counted row by row.
pub(super) const QUADS: [[usize; 4]; 4] =
    [[0, 1, 4, 5], [2, 3, 6, 7], [8, 9, 12, 13], [10, 11, 14, 15]];

/// How finely a format has its lines.
#[derive(Clone, Copy)]
pub(super) struct Precision<const C: usize> {
    /// The largest code of each channel of an end point.
    pub codes: [f32; C],
    /// The largest selector.
    pub steps: f32,
    /// The bits that a quad takes on disk: with one selector, and with four.
    pub quad_bits: [f32; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Line<const C: usize> {
    pub ends: [[f32; C]; 2],
    selectors: Channel,
    /// About what it takes on disk.
    pub bits: f32,
    /// Its squared error, plus the price of those bits.
    cost: f32,
}

/// The sum of the lanes, in an order that no processor changes.
#[inline(always)]
fn sum(lanes: Vec4) -> f32 {
    (lanes.x + lanes.z) + (lanes.y + lanes.w)
}

#[inline(always)]
fn total(of: impl Fn(usize) -> Vec4) -> f32 {
    sum((of(0) + of(1)) + (of(2) + of(3)))
}

impl<const C: usize> Line<C> {
    pub const BLACK: Self =
        Self { ends: [[0.0; C]; 2], selectors: [Vec4::ZERO; 4], bits: 0.0, cost: 0.0 };

    /// The selectors, row by row, in the `width` bits that `code` gives for each.
    #[inline]
    pub fn selector_bits(&self, width: usize, code: impl Fn(usize) -> u64) -> u64 {
        let lanes = self.selectors.iter().flat_map(Vec4::to_array).zip(QUADS.as_flattened());
        lanes.fold(0, |bits, (step, texel)| bits | code(step as u8 as usize) << (texel * width))
    }

    pub fn first_selector(&self) -> f32 {
        self.selectors[0].x
    }

    /// The same colours from the other end.
    pub fn reversed(self, steps: f32) -> Self {
        let ([first, second], selectors) = (self.ends, self.selectors.map(|quad| steps - quad));
        Self { ends: [second, first], selectors, ..self }
    }
}

/// The search for the line of one block.
pub(super) struct Fit<'a, const C: usize> {
    pub precision: Precision<C>,
    pub texels: &'a [Channel; C],
    /// The end points of the block before.
    pub before: [[f32; C]; 2],
    /// The squared error that is worth a bit.
    pub lambda: f32,
}

impl<const C: usize> Fit<'_, C> {
    /// The cheapest of: one colour, the end points before, and end points of its own.
    pub fn best(&self) -> Line<C> {
        let mean: [f32; C] = from_fn(|c| total(|quad| self.texels[c][quad]) / 16.0);
        let cheaper = |a: Line<C>, b: Line<C>| if b.cost < a.cost { b } else { a };
        let best = cheaper(self.with(self.before), self.with(self.flat(mean)));
        // New end points and uneven selectors take at least this many bits.
        if best.cost <= self.lambda * (4 * C + 12) as f32 {
            return best;
        }
        let spanning = self.with(self.spanning(mean));
        let refitted = self.refit(&spanning, mean).map_or(spanning, |ends| self.with(ends));
        cheaper(best, cheaper(spanning, refitted))
    }

    #[inline]
    fn quantized(&self, ends: [[f32; C]; 2]) -> [[f32; C]; 2] {
        let code = |end: usize, c: usize| {
            ends[end][c].clamp(0.0, 255.0) * (self.precision.codes[c] / 255.0) + ROUNDER - ROUNDER
        };
        [from_fn(|c| code(0, c)), from_fn(|c| code(1, c))]
    }

    /// End points whose first step is the colour, which is finer than either can be.
    fn flat(&self, color: [f32; C]) -> [[f32; C]; 2] {
        let Precision { codes, .. } = self.precision;
        if codes[0] == 255.0 {
            return self.quantized([color; 2]);
        }
        let thirds: [u16; C] = from_fn(|c| (color[c] * codes[c] * (3.0 / 255.0) + 0.5) as u16);
        let first = |c: usize| (thirds[c] + 1) / 3;
        [from_fn(|c| first(c).into()), from_fn(|c| (thirds[c] - 2 * first(c)).into())]
    }

    /// The extent of the texels along the axis of their greatest spread.
    fn spanning(&self, mean: [f32; C]) -> [[f32; C]; 2] {
        let apart: [Channel; C] = from_fn(|c| from_fn(|quad| self.texels[c][quad] - mean[c]));
        let moments: [[f32; C]; C] =
            from_fn(|a| from_fn(|b| total(|quad| apart[a][quad] * apart[b][quad])));
        let widest = (1..C).fold(0, |a, b| if moments[b][b] > moments[a][a] { b } else { a });
        let times = |axis: [f32; C]| from_fn(|a| (0..C).map(|b| moments[a][b] * axis[b]).sum());
        let scale = (moments[widest][widest] + 1.0).recip();
        let axis: [f32; C] = times(times(from_fn(|c| moments[widest][c] * (scale * scale))));
        let length = (axis.iter().map(|part| part * part).sum::<f32>() + 1e-20).sqrt();
        let axis: [f32; C] = from_fn(|c| axis[c] / length);
        let along: Channel =
            from_fn(|quad| (0..C).fold(Vec4::ZERO, |sum, c| sum + apart[c][quad] * axis[c]));
        let low = along[0].min(along[1]).min(along[2].min(along[3])).min_element();
        let high = along[0].max(along[1]).max(along[2].max(along[3])).max_element();
        let inset = (high - low) / (5.0 * self.precision.steps);
        let at = |place: f32| from_fn(|c| mean[c] + axis[c] * place);
        self.quantized([at(low + inset), at(high - inset)])
    }

    /// The end points that fit the line's selectors by least squares, unless those are all one.
    fn refit(&self, line: &Line<C>, mean: [f32; C]) -> Option<[[f32; C]; 2]> {
        let middle = total(|quad| line.selectors[quad]) / 16.0;
        let apart: Channel = from_fn(|quad| line.selectors[quad] - middle);
        let spread = Some(total(|quad| apart[quad] * apart[quad])).filter(|&it| it > 0.0)?;
        let slope: [f32; C] =
            from_fn(|c| total(|quad| apart[quad] * self.texels[c][quad]) / spread);
        let at = |selector: f32| from_fn(|c| mean[c] + slope[c] * (selector - middle));
        Some(self.quantized([at(0.0), at(self.precision.steps)])).filter(|ends| *ends != line.ends)
    }

    /// The line with these end points and the cheapest selectors.
    fn with(&self, ends: [[f32; C]; 2]) -> Line<C> {
        let Precision { codes, steps, quad_bits: [even_bits, uneven_bits] } = self.precision;
        let start: [f32; C] = from_fn(|c| ends[0][c] * (255.0 / codes[c]));
        let step: [f32; C] = from_fn(|c| (ends[1][c] - ends[0][c]) * (255.0 / codes[c] / steps));
        let squared: f32 = step.iter().map(|part| part * part).sum();
        let (inverse, mut errors) = ((squared + 1e-6).recip(), Vec4::ZERO);
        let nearest = |at: Vec4| at.clamp(Vec4::ZERO, Vec4::splat(steps)) + ROUNDER - ROUNDER;
        let along: Channel = from_fn(|quad| {
            let mut dot = Vec4::ZERO;
            for c in 0..C {
                let offset = self.texels[c][quad] - start[c];
                (dot, errors) = (dot + offset * step[c], errors + offset * offset);
            }
            errors -= dot * dot * inverse;
            dot * inverse
        });
        let miss = |quad: usize, selectors: Vec4| {
            sum((along[quad] - selectors) * (along[quad] - selectors)) * squared
        };
        let (mut error, mut bits) = (0.0, 0.0);
        let mut selectors: Channel = from_fn(|quad| {
            let (own, even) = (nearest(along[quad]), nearest(Vec4::splat(sum(along[quad]) / 4.0)));
            let (own_miss, even_miss) = (miss(quad, own), miss(quad, even));
            let is_even = even_miss - own_miss <= self.lambda * (uneven_bits - even_bits);
            error += if is_even { even_miss } else { own_miss };
            bits += if is_even { even_bits } else { uneven_bits };
            if is_even { even } else { own }
        });
        let one = nearest(Vec4::splat(total(|quad| along[quad]) / 16.0));
        let one_miss: f32 = (0..4).map(|quad| miss(quad, one)).sum();
        if one_miss + self.lambda * 2.0 * even_bits <= error + self.lambda * bits {
            (selectors, error, bits) = ([one; 4], one_miss, 2.0 * even_bits);
        }
        bits += self.end_bits(ends);
        Line { ends, selectors, bits, cost: sum(errors) + error + self.lambda * bits }
    }

    /// Either order may be the stored one. A difference takes about its length and a half, since
    /// part of it is predicted from the other channels.
    #[inline]
    fn end_bits(&self, [first, second]: [[f32; C]; 2]) -> f32 {
        let lengths = |end: [f32; C], before: [f32; C]| -> u32 {
            (0..C).map(|c| ((end[c] - before[c]).abs().to_bits() >> 23).saturating_sub(126)).sum()
        };
        let [a, b] = self.before;
        let least =
            (lengths(first, a) + lengths(second, b)).min(lengths(first, b) + lengths(second, a));
        2.5 * C as f32 + 1.5 * least as f32
    }
}
