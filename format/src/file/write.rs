//! Assembling a pack.

use std::io::{self, Write};

use xxhash_rust::xxh3::xxh3_64;

use super::header::Header;
use crate::{Blob, Table};

/// The contents of a blob, ready to store. Making one is the slow step, and needs no writer.
#[derive(Clone, Debug)]
pub struct Compressed {
    bytes: Vec<u8>,
    checksum: u64,
    raw_size: u32,
}

impl Compressed {
    /// Compresses at most [`MAX_BLOB_BYTES`](crate::MAX_BLOB_BYTES) at a zstd level.
    pub fn new(raw: &[u8], level: i32) -> Self {
        Self::from_parts(&[raw], level)
    }

    /// Compresses the concatenation of `parts`, with an entropy table for each large one.
    pub fn from_parts(parts: &[&[u8]], level: i32) -> Self {
        let raw_size: usize = parts.iter().map(|part| part.len()).sum();
        let compress = || {
            let mut encoder = zstd::Encoder::new(Vec::with_capacity(raw_size / 2), level)?;
            encoder.set_pledged_src_size(Some(raw_size as u64))?;
            for part in parts {
                encoder.write_all(part)?;
                if part.len() > 256 {
                    encoder.flush()?;
                }
            }
            encoder.finish()
        };
        let mut bytes = compress().expect("compressing into memory cannot fail");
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
        zstd::bulk::decompress(&self.bytes, self.raw_size as usize)
    }

    /// The length of the contents.
    pub fn raw_size(&self) -> u32 {
        self.raw_size
    }
}

/// Collects the blobs of a pack in file order. The table must name each of them.
#[derive(Debug, Default)]
pub struct PackWriter {
    blobs: Vec<Vec<u8>>,
    blob_bytes: u64,
}

impl PackWriter {
    /// Appends a blob and returns its entry for the table.
    pub fn add(&mut self, blob: Compressed) -> Blob {
        let Compressed { bytes, checksum, raw_size } = blob;
        let entry = Blob { offset: self.blob_bytes, checksum, size: bytes.len() as u32, raw_size };
        self.blob_bytes += bytes.len() as u64;
        self.blobs.push(bytes);
        entry
    }

    /// The bytes of the pack: the header, `table` and the blobs.
    ///
    /// # Panics
    /// If the table takes more than 2 GiB.
    pub fn finish(self, table: &Table) -> Vec<u8> {
        let table = rkyv::to_bytes::<rkyv::rancor::Error>(table).expect("the table is under 2 GiB");
        let header = Header::new(&table, self.blob_bytes);
        let mut bytes = Vec::with_capacity(header.file_size as usize);
        bytes.extend_from_slice(bytemuck::bytes_of(&header));
        bytes.extend_from_slice(&table);
        self.blobs.into_iter().for_each(|blob| bytes.extend(blob));
        bytes
    }
}
