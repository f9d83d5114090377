//! A library in pure Rust. It decodes more slowly than the C one, and compresses less.

use std::cell::RefCell;
use std::io;

use ruzstd::decoding::FrameDecoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::Effort;

thread_local! {
    static DECODER: RefCell<FrameDecoder> = RefCell::default();
}

/// The size that a frame states for its contents. None of ours that need one is empty.
pub fn content_size(frame: &[u8]) -> Option<u64> {
    DECODER.with_borrow_mut(|decoder| {
        decoder.reset(frame).ok()?;
        Some(decoder.content_size()).filter(|&size| size > 0)
    })
}

/// Fails if that gives more than `most` bytes.
pub fn decompress(frame: &[u8], most: usize) -> io::Result<Vec<u8>> {
    let mut raw = vec![0; most];
    let size = DECODER.with_borrow_mut(|decoder| decoder.decode_all(frame, &mut raw));
    raw.truncate(size.map_err(|_| io::ErrorKind::InvalidData)?);
    Ok(raw)
}

/// Compresses the concatenation of `parts`, at the one level that there is.
pub fn compress(parts: &[&[u8]], _: Effort) -> Vec<u8> {
    let raw = parts.concat();
    let mut frame = compress_to_vec(&raw[..], CompressionLevel::Fastest);
    // The encoder states no size. The top bit of the descriptor, which follows the magic number,
    // announces one of four bytes after the window's byte.
    frame[4] |= 0x80;
    frame.splice(6..6, (raw.len() as u32).to_le_bytes());
    frame
}
