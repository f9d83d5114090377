//! Decoding texture mips on the CPU, for devices that lack a pack's block format.

use texture2ddecoder as blocks;

use crate::{TextureFormat, TextureInfo};

/// Decodes the blocks of one mip to RGBA8 rows without padding, in the same colour space.
///
/// `bytes` is the mip's blob as [`Pack::read_blob`](crate::Pack::read_blob) returns it. Blocks that
/// are missing come out black, and invalid ones in some colour.
pub fn decode(info: &TextureInfo, mip: u32, bytes: &[u8]) -> Vec<[u8; 4]> {
    let [width, height] = info.mip_size(mip).map(|side| side as usize);
    let mut texels = vec![[0; 4]; width * height];
    let decode_block: fn(&[u8], &mut [u32]) = match info.format {
        TextureFormat::Rgba8 => {
            texels.iter_mut().zip(bytes.as_chunks().0).for_each(|(texel, bytes)| *texel = *bytes);
            return texels;
        }
        TextureFormat::Bc7 => decode_bc7_block,
        TextureFormat::Astc4x4 => decode_astc_block,
        TextureFormat::Etc2Rgb => blocks::decode_etc2_rgb_block,
        TextureFormat::Etc2Rgba => blocks::decode_etc2_rgba8_block,
    };
    let block_bytes = info.format.block_bytes() as usize;
    let block_rows = bytes.chunks(width.div_ceil(4) * block_bytes);
    for (four_rows, block_row) in texels.chunks_mut(4 * width).zip(block_rows) {
        for (x, block) in (0..).step_by(4).zip(block_row.chunks_exact(block_bytes)) {
            let mut decoded = [0; 16];
            decode_block(block, &mut decoded);
            for (row, decoded) in four_rows.chunks_mut(width).zip(decoded.chunks(4)) {
                for (texel, bgra) in row[x..].iter_mut().zip(decoded) {
                    let [b, g, r, a] = bgra.to_le_bytes();
                    *texel = [r, g, b, a];
                }
            }
        }
    }
    texels
}

/// Like the other decoders, this gives BGRA words.
fn decode_bc7_block(block: &[u8], texels: &mut [u32]) {
    let mut rgba = [[0; 4]; 16];
    bcdec_rs::bc7(block, rgba.as_flattened_mut(), 16);
    texels
        .iter_mut()
        .zip(rgba)
        .for_each(|(texel, [r, g, b, a])| *texel = u32::from_le_bytes([b, g, r, a]));
}

/// The decoder indexes out of range on some reserved encodings, which no encoder writes.
fn decode_astc_block(block: &[u8], texels: &mut [u32]) {
    let decode = std::panic::AssertUnwindSafe(|| blocks::decode_astc_block(block, 4, 4, texels));
    let _ = std::panic::catch_unwind(decode);
}
