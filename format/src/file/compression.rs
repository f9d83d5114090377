//! zstd, with a context per thread: making one takes longer than a small blob does.

use std::cell::RefCell;
use std::io::{self, Write};

use xxhash_rust::xxh3::xxh3_64;
use zstd::zstd_safe::{CCtx, CParameter, ResetDirective};

use crate::texels::BlockRows;
use crate::{ColorSpace, MAX_BLOB_BYTES, TextureFormat, TextureInfo};

/// Planes are mostly skewed noise, in which a short match costs more than the bytes that it replaces.
const BLOCKS_ZSTD: [CParameter; 2] = [CParameter::CompressionLevel(1), CParameter::MinMatch(7)];

thread_local! {
    static ENCODER: RefCell<CCtx<'static>> = RefCell::default();
    static DECODER: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// A blob that starts with this holds the planes of a texture's blocks. Four bytes for their
/// [`BlockRows`] follow, and then the zstd frame.
const BLOCKS_MARK: &[u8; 4] = b"NMBK";

pub(super) fn decompress(stored: &[u8], raw_size: u32) -> io::Result<Vec<u8>> {
    let Some(blocks) = stored.strip_prefix(BLOCKS_MARK) else {
        return inflate(stored, raw_size as usize);
    };
    let join = || {
        let (&[format, color_space, low, high], frame) = blocks.split_first_chunk()?;
        let rows = BlockRows {
            format: *TextureFormat::ALL.get(usize::from(format))?,
            color_space: *ColorSpace::ALL.get(usize::from(color_space))?,
            across: u16::from_le_bytes([low, high]),
        };
        rows.join(&inflate(frame, rows.most_bytes(raw_size as usize)).ok()?, raw_size as usize)
    };
    join().ok_or(io::ErrorKind::InvalidData.into())
}

/// Decompresses a zstd frame that states its own size, of at most that of a blob.
pub(super) fn decompress_sized(frame: &[u8]) -> Option<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(frame).ok()??;
    inflate(frame, Some(size).filter(|&size| size <= MAX_BLOB_BYTES.into())? as usize).ok()
}

fn inflate(frame: &[u8], most: usize) -> io::Result<Vec<u8>> {
    DECODER.with_borrow_mut(|decoder| decoder.decompress(frame, most))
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
        Self::at_level(&[raw], level)
    }

    /// Compresses the `blocks` of a texture's mip, far better than [`Self::new`] does.
    pub fn of_blocks(info: &TextureInfo, mip: u32, blocks: &[u8]) -> Self {
        let &TextureInfo { format, color_space, .. } = info;
        let across = info.mip_size(mip)[0].div_ceil(format.block_side()) as u16;
        let planes = BlockRows { format, color_space, across }.split(blocks);
        let planes = Vec::from_iter(planes.iter().map(Vec::as_slice));
        let frame = Self::from_parts(&planes, &BLOCKS_ZSTD).bytes;
        let [low, high] = across.to_le_bytes();
        let head = [*BLOCKS_MARK, [format as u8, color_space as u8, low, high]];
        Self::from_frame([head.as_flattened(), &frame].concat(), blocks.len() as u32)
    }

    pub(super) fn at_level(parts: &[&[u8]], level: i32) -> Self {
        Self::from_parts(parts, &[CParameter::CompressionLevel(level)])
    }

    /// Compresses the concatenation of `parts`, with an entropy table for each large one.
    pub(crate) fn from_parts(parts: &[&[u8]], parameters: &[CParameter]) -> Self {
        let raw_size: usize = parts.iter().map(|part| part.len()).sum();
        let compress = |context: &mut CCtx<'static>| {
            context
                .reset(ResetDirective::SessionAndParameters)
                .map_err(|_| io::ErrorKind::Other)?;
            let mut encoder =
                zstd::Encoder::with_context(Vec::with_capacity(raw_size / 2), context);
            parameters.iter().try_for_each(|&parameter| encoder.set_parameter(parameter))?;
            encoder.set_pledged_src_size(Some(raw_size as u64))?;
            for part in parts {
                encoder.write_all(part)?;
                if part.len() > 256 {
                    encoder.flush()?;
                }
            }
            encoder.finish()
        };
        let mut bytes =
            ENCODER.with_borrow_mut(compress).expect("compressing into memory cannot fail");
        bytes.shrink_to_fit();
        Self::from_frame(bytes, raw_size as u32)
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
