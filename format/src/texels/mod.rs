//! Decoding texture mips on the CPU, for devices that lack a pack's block format.

mod fields;
mod planes;

use basisu::astc;

pub(crate) use self::planes::BlockRows;
use crate::{TextureFormat, TextureInfo};

/// What a GPU shows for an invalid ASTC block.
const MAGENTA: [u8; 4] = [255, 0, 255, 255];

/// Decodes the blocks of one mip to RGBA8 rows without padding, in the same colour space.
///
/// `bytes` is the mip's blob as [`Pack::read_blob`](crate::Pack::read_blob) returns it. Blocks that
/// are missing come out black, and invalid ones in some colour. No bytes make it panic.
pub fn decode(info: &TextureInfo, mip: u32, bytes: &[u8]) -> Vec<[u8; 4]> {
    let [width, height] = info.mip_size(mip).map(|side| side as usize);
    let mut texels = vec![[0; 4]; width * height];
    if info.format == TextureFormat::Rgba8 {
        texels.iter_mut().zip(bytes.as_chunks().0).for_each(|(texel, bytes)| *texel = *bytes);
        return texels;
    }
    let (side, size) = (info.format.block_side() as usize, info.format.block_bytes() as usize);
    let mut decoded = vec![[0; 4]; side * side];
    let block_rows = bytes.chunks(width.div_ceil(side) * size);
    for (rows, block_row) in texels.chunks_mut(side * width).zip(block_rows) {
        for (x, block) in (0..).step_by(side).zip(block_row.chunks_exact(size)) {
            decode_block(info.format, block, &mut decoded);
            for (row, decoded) in rows.chunks_mut(width).zip(decoded.chunks(side)) {
                row[x..].iter_mut().zip(decoded).for_each(|(texel, decoded)| *texel = *decoded);
            }
        }
    }
    texels
}

/// Decodes one block, row by row. BC4 comes out grey, and BC5 as a unit normal.
///
/// # Panics
/// If `block` is too short for the format, or `texels` is not the size of its blocks.
pub fn decode_block(format: TextureFormat, block: &[u8], texels: &mut [[u8; 4]]) {
    match format {
        TextureFormat::Rgba8 => texels[0].copy_from_slice(&block[..4]),
        TextureFormat::Bc1 => bcdec_rs::bc1(block, texels.as_flattened_mut(), 16),
        TextureFormat::Bc4 => {
            texels.iter_mut().zip(bc4(block)).for_each(|(texel, v)| *texel = [v, v, v, 255]);
        }
        TextureFormat::Bc5 => {
            let pairs = bc4(block).into_iter().zip(bc4(&block[8..]));
            texels.iter_mut().zip(pairs).for_each(|(texel, (x, y))| *texel = unit_normal(x, y));
        }
        TextureFormat::Bc7 => bcdec_rs::bc7(block, texels.as_flattened_mut(), 16),
        TextureFormat::Astc4x4 | TextureFormat::Astc8x8 => {
            astc_block(block, format.block_side(), texels).unwrap_or_else(|| texels.fill(MAGENTA));
        }
        TextureFormat::Etc2Rgb => bgra(texture2ddecoder::decode_etc2_rgb_block, block, texels),
        TextureFormat::Etc2Rgba => bgra(texture2ddecoder::decode_etc2_rgba8_block, block, texels),
    }
}

fn bc4(block: &[u8]) -> [u8; 16] {
    let mut values = [0; 16];
    bcdec_rs::bc4(block, &mut values, 4, false);
    values
}

#[inline]
fn unit_normal(x: u8, y: u8) -> [u8; 4] {
    let square = |code: u8| (f32::from(code) - 127.5) * (f32::from(code) - 127.5);
    [x, y, ((127.5 * 127.5 - square(x) - square(y)).max(0.0).sqrt() + 128.0) as u8, 255]
}

/// This decoder refuses the reserved encodings, on which `texture2ddecoder`'s panics.
fn astc_block(block: &[u8], side: u32, texels: &mut [[u8; 4]]) -> Option<()> {
    let unpacked = astc::unpack::unpack_block(block.first_chunk()?, side, side)?;
    astc::decode::decode_block_ldr8(&unpacked, side, side, false, texels)
}

/// Calls a decoder that gives BGRA words.
fn bgra(decode: fn(&[u8], &mut [u32]), block: &[u8], texels: &mut [[u8; 4]]) {
    let mut words = [0; 16];
    decode(block, &mut words);
    texels.copy_from_slice(&words.map(u32::to_le_bytes).map(|[b, g, r, a]| [r, g, b, a]));
}
