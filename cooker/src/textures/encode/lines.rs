//! Encodes texels as a [line](super::line) in each format that has one.

use std::array::from_fn;

use glam::Vec4;
use nanomesh_format::TextureFormat;

use super::line::{Channel, Fit, Line, Precision, QUADS};

const BC1: Precision<3> =
    Precision { codes: [31.0, 63.0, 31.0], steps: 3.0, quad_bits: [3.0, 7.5] };
/// BC7 and ASTC could have finer end points, which would cost more bits than they are worth.
const RGB: Precision<3> = Precision { codes: [63.0; 3], ..BC1 };
const BC4: Precision<1> = Precision { codes: [255.0], steps: 7.0, quad_bits: [5.5, 11.5] };

/// The lines of the block before.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    color: Line<3>,
    channels: [Line<1>; 2],
}

impl Lines {
    pub const FIRST: Self = Self { color: Line::BLACK, channels: [Line::BLACK; 2] };

    /// The block for `texels` and its bits on disk, unless the format has no line for them.
    /// `lambda` is the squared error that is worth a bit.
    pub fn encode(
        &mut self,
        format: TextureFormat,
        texels: &[[u8; 4]],
        lambda: f32,
    ) -> Option<(u128, f32)> {
        let mut channel = |c: usize, lambda| {
            let (texels, before) = (&[channel(texels, c)], self.channels[c].ends);
            self.channels[c] = Fit { precision: BC4, texels, before, lambda }.best();
            (bc4(self.channels[c]), self.channels[c].bits)
        };
        let (precision, pack): (_, fn(Line<3>, u8) -> u128) = match format {
            // Its error is counted as that of a grey.
            TextureFormat::Bc4 => return Some(channel(0, lambda / 3.0)),
            TextureFormat::Bc5 => {
                let (x, y) = (channel(0, lambda), channel(1, lambda));
                return Some((x.0 | y.0 << 64, x.1 + y.1));
            }
            TextureFormat::Bc1 => (BC1, bc1),
            TextureFormat::Bc7 => (RGB, bc7),
            TextureFormat::Astc4x4 | TextureFormat::Astc8x8
                if texels.iter().all(|texel| texel[3] == 255) =>
            {
                (RGB, astc)
            }
            _ => return None,
        };
        let alpha = texels.iter().map(|texel| usize::from(texel[3])).sum::<usize>() / texels.len();
        let (before, lambda) = (self.color.ends, lambda * 16.0 / texels.len() as f32);
        let texels = &from_fn(|c| self::channel(texels, c));
        self.color = Fit { precision, texels, before, lambda }.best();
        Some((pack(self.color, alpha as u8), self.color.bits))
    }
}

/// One channel of a block. One of 8×8 is filtered to 4×4 weights, which ASTC spreads over it again.
#[inline]
fn channel(texels: &[[u8; 4]], c: usize) -> Channel {
    if let Ok(texels) = <&[[u8; 4]; 16]>::try_from(texels) {
        return from_fn(|quad| Vec4::from(from_fn(|lane| texels[QUADS[quad][lane]][c].into())));
    }
    let row =
        |y: usize| -> Vec4 { (0..8).map(|x| SPREAD[x] * f32::from(texels[8 * y + x][c])).sum() };
    let rows: [Vec4; 8] = from_fn(row);
    let grid: [Vec4; 4] = from_fn(|down| (0..8).map(|y| rows[y] * SPREAD[y][down]).sum());
    from_fn(|quad| Vec4::from(QUADS[quad].map(|at| grid[at / 4][at % 4])))
}

/// What each of eight texels adds to the four weights that interpolate them best, by least squares.
const SPREAD: [Vec4; 8] = [
    Vec4::new(0.8054, -0.2047, 0.0614, -0.0164),
    Vec4::new(0.3635, 0.2205, -0.0661, 0.0176),
    Vec4::new(-0.0785, 0.6456, -0.1937, 0.0517),
    Vec4::new(-0.1216, 0.4555, 0.0815, -0.0218),
    Vec4::new(-0.0218, 0.0815, 0.4555, -0.1216),
    Vec4::new(0.0517, -0.1937, 0.6456, -0.0785),
    Vec4::new(0.0176, -0.0661, 0.2205, 0.3635),
    Vec4::new(-0.0164, 0.0614, -0.2047, 0.8054),
];

/// Two bits a texel, counted from the first end point.
fn steps(line: &Line<3>) -> u64 {
    line.selector_bits(2, |step| step as u64)
}

fn bc1(line: Line<3>, _: u8) -> u128 {
    let word = |[r, g, b]: [f32; 3]| (r as u32) << 11 | (g as u32) << 5 | b as u32;
    let line =
        if word(line.ends[0]) < word(line.ends[1]) { line.reversed(BC1.steps) } else { line };
    let [first, second] = [word(line.ends[0]), word(line.ends[1])];
    // Equal end points choose the mode whose last selector is black.
    let selectors = if first == second { 0 } else { line.selector_bits(2, |at| [0, 2, 3, 1][at]) };
    u128::from(first | second << 16) | u128::from(selectors) << 32
}

fn bc4(line: Line<1>) -> u128 {
    let line = if line.ends[0] < line.ends[1] { line.reversed(BC4.steps) } else { line };
    let [[first], [second]] = line.ends;
    let selectors = line.selector_bits(3, |step| [0, 2, 3, 4, 5, 6, 7, 1][step]);
    u128::from(
        first as u64 | (second as u64) << 8 | if first == second { 0 } else { selectors << 16 },
    )
}

/// The end points channel by channel, widened from six bits to `width`.
fn interleaved(line: &Line<3>, width: usize) -> u128 {
    let wide = |code: f32| (code as u64) << (width - 6) | code as u64 >> (12 - width);
    (0..6).fold(0, |bits, at| bits | wide(line.ends[at % 2][at / 2]) << (at * width)).into()
}

/// Mode 5, whose first selector has no high bit.
fn bc7(line: Line<3>, alpha: u8) -> u128 {
    let line = if line.first_selector() > 1.0 { line.reversed(RGB.steps) } else { line };
    let selectors = u128::from(steps(&line) & 1 | steps(&line) >> 2 << 1);
    0x20 | interleaved(&line, 7) << 8 | (u128::from(alpha) * 0x101) << 50 | selectors << 66
}

/// One partition of direct RGB with 4×4 weights. A darker second end point would mean another code.
fn astc(line: Line<3>, _: u8) -> u128 {
    let brightness = |end: [f32; 3]| end.iter().map(|&c| c as u32 * 4 + c as u32 / 16).sum::<u32>();
    let is_reversed = brightness(line.ends[1]) < brightness(line.ends[0]);
    let line = if is_reversed { line.reversed(RGB.steps) } else { line };
    0x10042 | interleaved(&line, 8) << 17 | u128::from(steps(&line)).reverse_bits()
}
