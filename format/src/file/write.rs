//! Assembling a pack and saving it.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use rkyv::util::AlignedVec;
use xxhash_rust::xxh3::xxh3_64;

use super::header::Header;
use crate::{Blob, PackError, Table};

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

    /// Puts the header and `table` before the blobs.
    ///
    /// # Panics
    /// If the table takes more than 2 GiB.
    pub fn finish(self, table: &Table) -> PackBytes {
        let table = rkyv::to_bytes::<rkyv::rancor::Error>(table).expect("the table is under 2 GiB");
        PackBytes { header: Header::new(&table, self.blob_bytes), table, blobs: self.blobs }
    }
}

/// A finished pack in memory.
pub struct PackBytes {
    header: Header,
    table: AlignedVec,
    blobs: Vec<Vec<u8>>,
}

impl PackBytes {
    /// The length of the file.
    pub fn size(&self) -> u64 {
        self.header.file_size
    }

    /// The file's bytes, in pieces.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        let blobs = self.blobs.iter().map(Vec::as_slice);
        [bytemuck::bytes_of(&self.header), self.table.as_slice()].into_iter().chain(blobs)
    }

    /// The file's bytes.
    pub fn to_vec(&self) -> Vec<u8> {
        self.pieces().collect::<Vec<_>>().concat()
    }

    /// Saves the pack with [`replace_file`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), PackError> {
        replace_file(path.as_ref(), self.pieces()).map_err(|error| PackError {
            name: path.as_ref().display().to_string(),
            kind: error.into(),
        })
    }
}

/// Writes `pieces` to a temporary file, `.nanomesh-*.tmp` beside `path`, and renames it, so that
/// whatever happens `path` holds its old contents or all of the new.
pub fn replace_file<'a>(path: &Path, pieces: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = (tempfile::Builder::new().prefix(".nanomesh-").suffix(".tmp"))
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    let mut writer = BufWriter::with_capacity(1 << 18, file.as_file_mut());
    pieces.into_iter().try_for_each(|piece| writer.write_all(piece))?;
    writer.into_inner().map_err(io::IntoInnerError::into_error)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
