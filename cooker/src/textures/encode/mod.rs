//! Block compression of one mip.

mod astc;
mod eac;
mod reuse;

use basisu::fastenc::{bc7f, etc1f};
use image::RgbaImage;
use nanomesh_format::{ColorSpace, TextureFormat, TextureInfo};
use rayon::prelude::*;

use super::Usage;
use crate::settings::TextureQuality;

/// 4×4 texels, row by row.
type Block = [[u8; 4]; 16];

/// Encoders with state start afresh at each strip, so the bytes do not depend on the threads.
const BLOCKS_PER_STRIP: usize = 1024;
/// The squared error that a block may gain so that it compresses: 1.4 of 255 in each colour.
const TOLERANCE: u32 = 96;
/// Steps in a smooth normal map show as facets in a reflection, so it may gain only half as much.
const NORMAL_TOLERANCE: u32 = 24;

pub(super) fn encode(
    image: RgbaImage,
    info: TextureInfo,
    usage: Usage,
    quality: TextureQuality,
) -> Vec<u8> {
    let encode_strip: &(dyn Fn(&[Block], &mut [u8]) + Sync) = match info.format {
        TextureFormat::Rgba8 => return image.into_raw(),
        TextureFormat::Bc7 => &|blocks, output| bc7(blocks, output, quality),
        TextureFormat::Etc2Rgb | TextureFormat::Etc2Rgba => &etc2,
        TextureFormat::Astc4x4 => &|blocks, output| {
            astc::encode(blocks, output, info.color_space == ColorSpace::Srgb, quality);
        },
    };
    let [across, down] = [image.width(), image.height()].map(|side| side.div_ceil(4) as usize);
    let tolerance = match (quality, usage) {
        (TextureQuality::High, _) => 0,
        (_, Usage::Normal) => NORMAL_TOLERANCE,
        _ => TOLERANCE,
    };
    let block_bytes = info.format.block_bytes() as usize;
    let mut output = vec![0; across * down * block_bytes];
    output.par_chunks_mut(BLOCKS_PER_STRIP * block_bytes).enumerate().for_each(
        |(strip, output)| {
            let numbers = (strip * BLOCKS_PER_STRIP..).take(output.len() / block_bytes);
            let blocks: Vec<_> =
                numbers.map(|at| block(&image, at % across * 4, at / across * 4)).collect();
            encode_strip(&blocks, output);
            reuse::repeat_blocks(&blocks, output, info, across, tolerance);
        },
    );
    output
}

/// The block whose first texel is at `x`, `y`. The image's edge is repeated to fill it.
fn block(image: &RgbaImage, x: usize, y: usize) -> Block {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let texels = image.as_chunks().0;
    let mut block = Block::default();
    for (down, row) in block.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let source = &texels[(y + down).min(height - 1) * width..][x..width];
        let padded = || std::array::from_fn(|across| source[across.min(source.len() - 1)]);
        *row = source.first_chunk().copied().unwrap_or_else(padded);
    }
    block
}

fn bc7(blocks: &[Block], output: &mut [u8], quality: TextureQuality) {
    let flags = match quality {
        TextureQuality::Fast => bc7f::flags::DEFAULT,
        TextureQuality::High => bc7f::flags::DEFAULT_PARTIALLY_ANALYTICAL,
    };
    for (block, output) in blocks.iter().zip(output.as_chunks_mut().0) {
        bc7f::fast_pack_bc7_auto_rgba(output, block, flags);
    }
}

/// Eight bytes of colour a block, after eight of alpha where `output` has room for them.
fn etc2(blocks: &[Block], output: &mut [u8]) {
    let mut state = etc1f::PackEtc1State::new();
    for (block, output) in blocks.iter().zip(output.chunks_exact_mut(output.len() / blocks.len())) {
        let [alpha @ .., color] = output.as_chunks_mut().0 else { continue };
        alpha.fill_with(|| eac::encode(block));
        etc1f::pack_etc1(color, block, &mut state);
    }
}
