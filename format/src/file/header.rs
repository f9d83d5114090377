//! The first 48 bytes of a pack.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::require;
use crate::{PackErrorKind, Part};

/// The first bytes of every pack.
pub const MAGIC: [u8; 8] = *b"NMPACK\r\n";
/// The format version that this release writes. It reads all earlier ones too.
pub const VERSION: u32 = 2;
/// The bytes of the header. Its checksums cover the whole pack, so it changes whenever that does.
pub const HEADER_SIZE: usize = Header::SIZE;

/// The length that a pack gives itself in its first [`HEADER_SIZE`] bytes, for readers which
/// cannot learn it otherwise. None if `start` is not the start of a pack.
pub fn stated_size(start: &[u8]) -> Option<u64> {
    let header: Header = bytemuck::pod_read_unaligned(start.get(..HEADER_SIZE)?);
    (header.magic == MAGIC).then_some(header.file_size)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    magic: [u8; 8],
    pub version: u32,
    /// The last so many bytes of the table are packed keyframes.
    pub keyframes_size: u32,
    pub file_size: u64,
    pub table_size: u64,
    pub table_checksum: u64,
    checksum: u64,
}

impl Header {
    /// A multiple of 16, so that the table after it is aligned in a map.
    pub const SIZE: usize = size_of::<Self>();

    pub fn new(table: &[u8], keyframes_size: u32, blob_bytes: u64) -> Self {
        let header = Self {
            magic: MAGIC,
            version: VERSION,
            keyframes_size,
            file_size: (Self::SIZE + table.len()) as u64 + blob_bytes,
            table_size: table.len() as u64,
            table_checksum: xxh3_64(table),
            checksum: 0,
        };
        Self { checksum: header.own_checksum(), ..header }
    }

    /// Reads the start of a file of `actual` bytes.
    pub fn parse(start: &[u8], actual: u64) -> Result<Self, PackErrorKind> {
        if !start.starts_with(&MAGIC) {
            return Err(PackErrorKind::NotAPack);
        }
        let header: Self = bytemuck::try_pod_read_unaligned(start)
            .map_err(|_| PackErrorKind::Length { expected: Self::SIZE as u64, actual })?;
        if header.checksum != header.own_checksum() {
            return Err(PackErrorKind::Checksum(Part::Header));
        }
        if !(1..=VERSION).contains(&header.version) {
            return Err(PackErrorKind::Version(header.version));
        }
        if header.file_size != actual {
            return Err(PackErrorKind::Length { expected: header.file_size, actual });
        }
        require!(
            (header.keyframes_size.into()..=actual.saturating_sub(Self::SIZE as u64))
                .contains(&header.table_size),
            "the table lies outside the file"
        );
        Ok(header)
    }

    fn own_checksum(&self) -> u64 {
        xxh3_64(&bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, checksum)])
    }
}
