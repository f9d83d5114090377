//! Decoding texture mips on the CPU, for devices that lack a pack's block format.

use basisu::astc;

use crate::{TextureFormat, TextureInfo};

/// Four rows of four RGBA texels.
type Block = [[u8; 4]; 16];

/// What a GPU shows for an invalid ASTC block.
const MAGENTA: [u8; 4] = [255, 0, 255, 255];

/// Decodes the blocks of one mip to RGBA8 rows without padding, in the same colour space.
///
/// `bytes` is the mip's blob as [`Pack::read_blob`](crate::Pack::read_blob) returns it. Blocks that
/// are missing come out black, and invalid ones in some colour. No bytes make it panic.
pub fn decode(info: &TextureInfo, mip: u32, bytes: &[u8]) -> Vec<[u8; 4]> {
    let [width, height] = info.mip_size(mip).map(|side| side as usize);
    let mut texels = vec![[0; 4]; width * height];
    let decode_block: fn(&[u8]) -> Block = match info.format {
        TextureFormat::Rgba8 => {
            texels.iter_mut().zip(bytes.as_chunks().0).for_each(|(texel, bytes)| *texel = *bytes);
            return texels;
        }
        TextureFormat::Bc7 => bc7_block,
        TextureFormat::Astc4x4 => |block| astc_block(block).unwrap_or([MAGENTA; 16]),
        TextureFormat::Etc2Rgb => |block| bgra(texture2ddecoder::decode_etc2_rgb_block, block),
        TextureFormat::Etc2Rgba => |block| bgra(texture2ddecoder::decode_etc2_rgba8_block, block),
    };
    let block_bytes = info.format.block_bytes() as usize;
    let block_rows = bytes.chunks(width.div_ceil(4) * block_bytes);
    for (four_rows, block_row) in texels.chunks_mut(4 * width).zip(block_rows) {
        for (x, block) in (0..).step_by(4).zip(block_row.chunks_exact(block_bytes)) {
            let decoded = decode_block(block);
            for (row, decoded) in four_rows.chunks_mut(width).zip(decoded.chunks(4)) {
                row[x..].iter_mut().zip(decoded).for_each(|(texel, decoded)| *texel = *decoded);
            }
        }
    }
    texels
}

fn bc7_block(block: &[u8]) -> Block {
    let mut texels = Block::default();
    bcdec_rs::bc7(block, texels.as_flattened_mut(), 16);
    texels
}

/// This decoder refuses the reserved encodings, on which `texture2ddecoder`'s panics.
fn astc_block(block: &[u8]) -> Option<Block> {
    let mut texels = Block::default();
    let unpacked = astc::unpack::unpack_block(block.first_chunk()?, 4, 4)?;
    astc::decode::decode_block_ldr8(&unpacked, 4, 4, false, &mut texels)?;
    Some(texels)
}

/// Calls a decoder that gives BGRA words.
fn bgra(decode: fn(&[u8], &mut [u32]), block: &[u8]) -> Block {
    let mut words = [0; 16];
    decode(block, &mut words);
    words.map(u32::to_le_bytes).map(|[b, g, r, a]| [r, g, b, a])
}
