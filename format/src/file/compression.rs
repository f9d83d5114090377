//! Blobs as they are stored: a zstd frame, or the planes of a texture's blocks in one.

use std::io;

use xxhash_rust::xxh3::xxh3_64;

use super::zstd::{self, Effort};
use crate::texels::BlockRows;
use crate::{ColorSpace, MAX_BLOB_BYTES, TextureFormat, TextureInfo};

/// A blob that starts with this holds the planes of a texture's blocks. Four bytes for their
/// [`BlockRows`] follow, and then the zstd frame.
const BLOCKS_MARK: &[u8; 4] = b"NMBK";

pub(super) fn decompress(stored: &[u8], raw_size: u32) -> io::Result<Vec<u8>> {
    let Some(blocks) = stored.strip_prefix(BLOCKS_MARK) else {
        return zstd::decompress(stored, raw_size as usize);
    };
    let join = || {
        let (&[format, color_space, low, high], frame) = blocks.split_first_chunk()?;
        let rows = BlockRows {
            format: *TextureFormat::ALL.get(usize::from(format))?,
            color_space: *ColorSpace::ALL.get(usize::from(color_space))?,
            across: u16::from_le_bytes([low, high]),
        };
        rows.join(
            &zstd::decompress(frame, rows.most_bytes(raw_size as usize)).ok()?,
            raw_size as usize,
        )
    };
    join().ok_or(io::ErrorKind::InvalidData.into())
}

/// Decompresses a zstd frame that states its own size, of at most that of a blob.
pub(super) fn decompress_sized(frame: &[u8]) -> Option<Vec<u8>> {
    let size = zstd::content_size(frame)?;
    zstd::decompress(frame, Some(size).filter(|&size| size <= MAX_BLOB_BYTES.into())? as usize).ok()
}

/// The contents of a blob, ready to store. Making one is the slow step, and needs no writer.
#[derive(Clone, Debug)]
pub struct Compressed {
    pub(super) bytes: Vec<u8>,
    pub(super) checksum: u64,
    pub(super) raw_size: u32,
}

impl Compressed {
    /// Compresses at most [`MAX_BLOB_BYTES`] at a zstd level.
    pub fn new(raw: &[u8], level: i32) -> Self {
        Self::from_parts(&[raw], Effort::level(level))
    }

    /// Compresses the `blocks` of a texture's mip, far better than [`Self::new`] does.
    pub fn of_blocks(info: &TextureInfo, mip: u32, blocks: &[u8]) -> Self {
        let &TextureInfo { format, color_space, .. } = info;
        let across = info.mip_size(mip)[0].div_ceil(format.block_side()) as u16;
        let planes = BlockRows { format, color_space, across }.split(blocks);
        let planes = Vec::from_iter(planes.iter().map(Vec::as_slice));
        let frame = zstd::compress(&planes, Effort::PLANES);
        let [low, high] = across.to_le_bytes();
        let head = [*BLOCKS_MARK, [format as u8, color_space as u8, low, high]];
        Self::from_frame([head.as_flattened(), &frame].concat(), blocks.len() as u32)
    }

    /// Compresses the concatenation of `parts`, with an entropy table for each large one.
    pub(crate) fn from_parts(parts: &[&[u8]], effort: Effort) -> Self {
        let raw_size: usize = parts.iter().map(|part| part.len()).sum();
        Self::from_frame(zstd::compress(parts, effort), raw_size as u32)
    }

    /// Takes a zstd frame of `raw_size` bytes, or what [`Self::frame`] returned earlier.
    pub fn from_frame(bytes: Vec<u8>, raw_size: u32) -> Self {
        Self { checksum: xxh3_64(&bytes), bytes, raw_size }
    }

    /// The bytes to store.
    pub fn frame(&self) -> &[u8] {
        &self.bytes
    }

    /// The contents, unless the frame given to [`Self::from_frame`] was wrong.
    pub fn decompress(&self) -> io::Result<Vec<u8>> {
        decompress(&self.bytes, self.raw_size)
    }
}
