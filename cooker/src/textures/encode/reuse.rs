//! Rate-distortion optimization for zstd: a block becomes a copy of a recent one that is nearly as
//! close to its texels. Block formats are noise to zstd otherwise, and a repeat costs it two bytes.

use nanomesh_format::{TextureInfo, texels};

use super::Block;

/// The distinct blocks that are tried. More take longer than the encoder does.
const WINDOW: usize = 16;

/// `tolerance` is the sum of squared differences that a block may gain, and `across` the blocks in a
/// row of the image.
pub(super) fn repeat_blocks(
    blocks: &[Block],
    output: &mut [u8],
    info: TextureInfo,
    across: usize,
    tolerance: u32,
) {
    let size = info.format.block_bytes() as usize;
    let one_block = TextureInfo { width: 4, height: 4, ..info };
    // The blocks that kept their own bytes; and for each block, the one of those that it shows.
    let (mut kept, mut chosen) = (Vec::<Kept>::new(), Vec::with_capacity(blocks.len()));
    let mut recent: Vec<usize> = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        let above = at.checked_sub(across).map(|above| chosen[above]);
        let mut best = (u32::MAX, 0);
        for other in recent.iter().rev().take(WINDOW).copied().chain(above) {
            best = best.min((distance(block, &kept[other].texels), other));
            // In a flat area the latest block is as good as any.
            if best.0 <= tolerance / 8 {
                break;
            }
        }
        if best.0 > tolerance {
            let decoded = texels::decode(&one_block, 0, &output[at * size..][..size]);
            let texels: Block = decoded.try_into().expect("a block has sixteen texels");
            if best.0 - tolerance > distance(block, &texels) {
                best.1 = kept.len();
                kept.push(Kept { start: at * size, texels });
            }
        }
        let start = kept[best.1].start;
        output.copy_within(start..start + size, at * size);
        chosen.push(best.1);
        if recent.last() != Some(&best.1) {
            recent.push(best.1);
        }
    }
}

struct Kept {
    /// Where its bytes are.
    start: usize,
    texels: Block,
}

/// The sum of squared differences. Nothing here can wrap; saying so lets the loop be vectorized
/// in a build that checks for it.
#[inline(never)]
fn distance(a: &Block, b: &Block) -> u32 {
    let mut sum = 0i32;
    for (&a, &b) in a.as_flattened().iter().zip(b.as_flattened()) {
        let difference = i32::from(i16::from(a).wrapping_sub(b.into()));
        sum = sum.wrapping_add(difference.wrapping_mul(difference));
    }
    sum as u32
}
