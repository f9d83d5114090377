//! Rate-distortion optimization over a strip of blocks.
//!
//! Each block becomes whichever has the least sum of squared error and price of bits on disk: a
//! repeat of a block nearby, a [line](super::line), or what the format's full encoder makes of it.
//! The cheap choices are tried first, so most blocks never reach the full encoder.

use std::ops::Range;

use basisu::fastenc::{bc7f, etc1f};
use nanomesh_format::{ColorSpace, TextureFormat, texels};

use super::lines::Lines;
use super::{Mip, astc, eac};

/// The latest distinct blocks that are tried as repeats. More find little.
const WINDOW: usize = 8;
/// The bits on disk of a repeat of the block to the left, of the one above, and of another.
const REPEAT_BITS: [f32; 3] = [1.0, 3.0, 8.0];
/// No line takes fewer bits than this.
const LEAST_LINE_BITS: f32 = 14.0;
/// A full encoder leaves about this share of a line's error, so it is not tried where the rest
/// would not pay for its bits.
const FULL_ERROR_SHARE: f32 = 0.2;
/// Where the source repeats a block, an error covers a whole flat area, and shows this much more.
const FLAT_EMPHASIS: f32 = 8.0;

/// `T` texels, row by row.
type Texels<const T: usize> = [[u8; 4]; T];

/// A block that was encoded.
#[derive(Clone, Copy)]
struct Stored<const T: usize> {
    block: u128,
    decoded: Texels<T>,
    lines: Lines,
}

/// Appends the blocks of these `rows` of blocks to `output`, and returns their cost.
pub(super) fn encode<const T: usize>(mip: &Mip, rows: Range<u32>, output: &mut Vec<u8>) -> f64 {
    let (format, across) = (mip.info.format, mip.blocks()[0] as usize);
    let mut strip = Strip::<T> { mip, stored: Vec::new(), etc: None };
    // For each block, the stored one that it shows.
    let (mut chosen, mut total, mut previous) = (Vec::<usize>::new(), 0.0, [[0; 4]; T]);
    for place in rows.flat_map(|y| (0..across as u32).map(move |x| [x, y])) {
        let (texels, lambda) = (gather::<T>(mip, place), mip.lambda(place));
        let emphasis = if texels == previous { FLAT_EMPHASIS } else { 1.0 };
        let near = [1, across].map(|back| chosen.len().checked_sub(back).map(|at| chosen[at]));
        let (index, error, bits) = strip.choose(&texels, near, lambda / emphasis);
        output.extend(&strip.stored[index].block.to_le_bytes()[..format.block_bytes() as usize]);
        total += f64::from(error * mip.lambda / lambda.max(f32::MIN_POSITIVE) + mip.lambda * bits);
        previous = texels;
        chosen.push(index);
    }
    total
}

struct Strip<'a, const T: usize> {
    mip: &'a Mip<'a>,
    stored: Vec<Stored<T>>,
    etc: Option<etc1f::PackEtc1State>,
}

impl<const T: usize> Strip<'_, T> {
    /// The stored block for `texels`, its error and its bits. `near` are those left and above.
    fn choose(
        &mut self,
        texels: &Texels<T>,
        near @ [left, _]: [Option<usize>; 2],
        lambda: f32,
    ) -> (usize, f32, f32) {
        let cost = |&(_, error, bits): &(usize, f32, f32)| error + lambda * bits;
        let (new, format) = (self.stored.len(), self.mip.info.format);
        let near = near.into_iter().zip(REPEAT_BITS).filter_map(|(at, bits)| Some((at?, bits)));
        let recent = (new.saturating_sub(WINDOW)..new).rev().map(|at| (at, REPEAT_BITS[2]));
        let mut best = (new, f32::INFINITY, 0.0);
        for (index, bits) in near.chain(recent) {
            if cost(&best) <= lambda * bits {
                break;
            }
            let repeat = (index, distance(texels, &self.stored[index].decoded), bits);
            best = if cost(&repeat) < cost(&best) { repeat } else { best };
        }
        if cost(&best) <= lambda * LEAST_LINE_BITS {
            return best;
        }
        let before = left.map_or(Lines::FIRST, |left| self.stored[left].lines);
        let (mut lines, mut fresh) = (before, None);
        let mut offer = |best: &mut _, block: u128, bits: f32, lines: Lines| {
            let mut decoded = [[0; 4]; T];
            texels::decode_block(format, &block.to_le_bytes(), &mut decoded);
            let own = (new, distance(texels, &decoded), bits);
            if cost(&own) < cost(best) {
                (*best, fresh) = (own, Some(Stored { block, decoded, lines }));
            }
        };
        if let Some((block, bits)) = lines.encode(format, texels, lambda) {
            offer(&mut best, block, bits, lines);
        }
        let bits = 7.5 * format.block_bytes() as f32;
        if cost(&best) > lambda * bits + FULL_ERROR_SHARE * best.1.min(f32::MAX)
            && let Some(block) = self.full(texels)
        {
            offer(&mut best, block, bits, before);
        }
        self.stored.extend(fresh);
        best
    }

    /// None for the formats that have only lines.
    fn full(&mut self, texels: &Texels<T>) -> Option<u128> {
        let (Mip { info, thorough, .. }, mut bytes) = (*self.mip, [0; 16]);
        match (info.format, texels.as_slice().try_into()) {
            (TextureFormat::Astc4x4 | TextureFormat::Astc8x8, _) => {
                bytes = astc::encode(texels, info.color_space == ColorSpace::Srgb, thorough);
            }
            (TextureFormat::Bc7, Ok(block)) => {
                let thorough = thorough.then_some(bc7f::flags::DEFAULT_PARTIALLY_ANALYTICAL);
                let flags = thorough.unwrap_or(bc7f::flags::DEFAULT);
                bc7f::fast_pack_bc7_auto_rgba(&mut bytes, block, flags);
            }
            (TextureFormat::Etc2Rgb | TextureFormat::Etc2Rgba, Ok(block)) => {
                let halves = &mut bytes.as_chunks_mut().0[..info.format.block_bytes() as usize / 8];
                let (color, alpha) = halves.split_last_mut()?;
                alpha.fill_with(|| eac::encode(block));
                etc1f::pack_etc1(
                    color,
                    block,
                    self.etc.get_or_insert_with(etc1f::PackEtc1State::new),
                );
            }
            _ => return None,
        }
        Some(u128::from_le_bytes(bytes))
    }
}

/// The texels of a block. The image's edge is repeated to fill it.
#[inline]
fn gather<const T: usize>(Mip { image, .. }: &Mip, place: [u32; 2]) -> Texels<T> {
    let (side, width, height) = (T.isqrt(), image.width() as usize, image.height() as usize);
    let (x, y) = (place[0] as usize * side, place[1] as usize * side);
    let mut block = [[0; 4]; T];
    for (down, row) in block.chunks_exact_mut(side).enumerate() {
        let source = &image.as_chunks().0[(y + down).min(height - 1) * width..][x..width];
        match source.get(..side) {
            Some(whole) => row.copy_from_slice(whole),
            None => (0..side).for_each(|at| row[at] = source[at.min(source.len() - 1)]),
        }
    }
    block
}

/// The sum of squared differences. Nothing here can wrap; saying so lets the loop be vectorized
/// in a build that checks for it.
#[inline(never)]
fn distance(a: &[[u8; 4]], b: &[[u8; 4]]) -> f32 {
    let mut sum = 0i32;
    for (&a, &b) in a.as_flattened().iter().zip(b.as_flattened()) {
        let difference = i32::from(i16::from(a).wrapping_sub(b.into()));
        sum = sum.wrapping_add(difference.wrapping_mul(difference));
    }
    sum as f32
}
