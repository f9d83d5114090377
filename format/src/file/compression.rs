//! zstd, with a context per thread: making one takes longer than a small blob does.

use std::cell::RefCell;
use std::io::{self, Write};

use xxhash_rust::xxh3::xxh3_64;
use zstd::zstd_safe::{CCtx, CParameter, ResetDirective};

thread_local! {
    static ENCODER: RefCell<CCtx<'static>> = RefCell::default();
    static DECODER: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

pub(super) fn decompress(frame: &[u8], raw_size: u32) -> io::Result<Vec<u8>> {
    DECODER.with_borrow_mut(|decoder| decoder.decompress(frame, raw_size as usize))
}

/// The contents of a blob, ready to store. Making one is the slow step, and needs no writer.
#[derive(Clone, Debug)]
pub struct Compressed {
    pub(super) bytes: Vec<u8>,
    pub(super) checksum: u64,
    pub(super) raw_size: u32,
}

impl Compressed {
    /// Compresses at most [`MAX_BLOB_BYTES`](crate::MAX_BLOB_BYTES) at a zstd level.
    pub fn new(raw: &[u8], level: i32) -> Self {
        Self::from_parts(&[raw], &[CParameter::CompressionLevel(level)])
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

    /// Takes a zstd frame of `raw_size` bytes, such as [`Self::frame`] returned earlier.
    pub fn from_frame(bytes: Vec<u8>, raw_size: u32) -> Self {
        Self { checksum: xxh3_64(&bytes), bytes, raw_size }
    }

    /// The zstd frame.
    pub fn frame(&self) -> &[u8] {
        &self.bytes
    }

    /// The contents, unless the frame given to [`Self::from_frame`] was wrong.
    pub fn decompress(&self) -> io::Result<Vec<u8>> {
        decompress(&self.bytes, self.raw_size)
    }
}
