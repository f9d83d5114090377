//! The C library, with a context per thread: making one takes longer than a small blob does.

use std::cell::RefCell;
use std::io::{self, Write};

use zstd::zstd_safe::{CCtx, CParameter, ResetDirective};

use super::Effort;

thread_local! {
    static ENCODER: RefCell<CCtx<'static>> = RefCell::default();
    static DECODER: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// The size that a frame states for its contents.
pub fn content_size(frame: &[u8]) -> Option<u64> {
    zstd::zstd_safe::get_frame_content_size(frame).ok()?
}

/// Fails if that gives more than `most` bytes.
pub fn decompress(frame: &[u8], most: usize) -> io::Result<Vec<u8>> {
    DECODER.with_borrow_mut(|decoder| decoder.decompress(frame, most))
}

/// Compresses the concatenation of `parts`, with an entropy table for each large one.
pub fn compress(parts: &[&[u8]], effort: Effort) -> Vec<u8> {
    let raw_size: usize = parts.iter().map(|part| part.len()).sum();
    let compress = |context: &mut CCtx<'static>| {
        context.reset(ResetDirective::SessionAndParameters).map_err(|_| io::ErrorKind::Other)?;
        let mut encoder = zstd::Encoder::with_context(Vec::with_capacity(raw_size / 2), context);
        encoder.set_parameter(CParameter::CompressionLevel(effort.level))?;
        encoder.set_parameter(CParameter::MinMatch(effort.min_match))?;
        encoder.set_pledged_src_size(Some(raw_size as u64))?;
        for part in parts {
            encoder.write_all(part)?;
            if part.len() > 256 {
                encoder.flush()?;
            }
        }
        encoder.finish()
    };
    let mut bytes = ENCODER.with_borrow_mut(compress).expect("compressing into memory cannot fail");
    bytes.shrink_to_fit();
    bytes
}
