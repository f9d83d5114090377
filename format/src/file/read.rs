//! An open pack.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;
use rkyv::util::AlignedVec;
use xxhash_rust::xxh3::xxh3_64;

use super::compression::decompress;
use super::header::Header;
use crate::error::require;
use crate::page::{self, DecodedPage};
use crate::{ArchivedPage, ArchivedTable, Blob, PackError, PackErrorKind, PageId, Source, table};

/// A pack whose table has been validated. Blobs are checked as they are read. Clones share it.
#[derive(Clone)]
pub struct Pack(Arc<Open>);

struct Open {
    name: String,
    source: Arc<dyn Source>,
    table: TableBytes,
}

enum TableBytes {
    Mapped(Arc<Mmap>, usize),
    Copied(AlignedVec),
}

impl TableBytes {
    fn get(&self) -> &[u8] {
        match self {
            Self::Mapped(map, size) => &map[Header::SIZE..][..*size],
            Self::Copied(bytes) => bytes,
        }
    }
}

impl Pack {
    /// Maps the file and validates its table, which is then used in place.
    ///
    /// The file must not be changed while it is open. Replacing it by a rename, as the cooker
    /// does, is fine.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, PackError> {
        let name = path.as_ref().display().to_string();
        let open = || {
            let file = File::open(&path)?;
            if file.metadata()?.is_dir() {
                return Err(io::Error::from(io::ErrorKind::IsADirectory).into());
            }
            // SAFETY: packs are replaced by renaming and never written in place, as stated above.
            let map = Arc::new(unsafe { Mmap::map(&file) }?);
            let header = header(&*map)?;
            let table = TableBytes::Mapped(map.clone(), header.table_size as usize);
            Self::new(name.clone(), map, &header, table)
        };
        open().map_err(|kind| PackError { name, kind })
    }

    /// Reads the table from `source` and validates it. Errors will carry `name`.
    pub fn from_source(name: impl Into<String>, source: impl Source) -> Result<Self, PackError> {
        let name = name.into();
        let open = || {
            let header = header(&source)?;
            let start = Header::SIZE as u64;
            let mut table = AlignedVec::new();
            table.extend_from_slice(&source.read(start..start + header.table_size)?);
            Self::new(name.clone(), Arc::new(source), &header, TableBytes::Copied(table))
        };
        open().map_err(|kind| PackError { name, kind })
    }

    fn new(
        name: String,
        source: Arc<dyn Source>,
        header: &Header,
        table: TableBytes,
    ) -> Result<Self, PackErrorKind> {
        if xxh3_64(table.get()) != header.table_checksum {
            return Err(PackErrorKind::Checksum("the table".into()));
        }
        let archived = rkyv::access::<ArchivedTable, rkyv::rancor::Failure>(table.get())
            .map_err(|_| PackErrorKind::Invalid("the table is malformed".into()))?;
        table::validate(archived, header.file_size - Header::SIZE as u64 - header.table_size)?;
        Ok(Self(Arc::new(Open { name, source, table })))
    }

    /// The path, or the name given with the source.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The length of the whole pack in bytes.
    pub fn size(&self) -> u64 {
        self.0.source.size()
    }

    /// The bytes of the header and the table.
    pub fn table_size(&self) -> u64 {
        (Header::SIZE + self.0.table.get().len()) as u64
    }

    /// The table. Every id and index in it is in range.
    pub fn table(&self) -> &ArchivedTable {
        // SAFETY: `new` validated these very bytes, which do not change.
        unsafe { rkyv::access_unchecked(self.0.table.get()) }
    }

    /// An error that names this pack.
    pub fn error(&self, kind: PackErrorKind) -> PackError {
        PackError { name: self.0.name.clone(), kind }
    }

    /// Reads, checks and decompresses a blob of this pack's table.
    pub fn read_blob(&self, blob: &Blob) -> Result<Vec<u8>, PackError> {
        self.decompress(blob).map_err(|kind| self.error(kind))
    }

    /// Reads and decodes a page. Every index in the result is in range.
    ///
    /// # Panics
    /// If the table has no such page.
    pub fn read_page(&self, id: PageId) -> Result<DecodedPage, PackError> {
        let page = &self.table().pages[id.index()];
        let read = || {
            let decoded = page::decode(&self.decompress(&page.blob)?, page.info)?;
            self.check_references(page, &decoded)?;
            Ok(decoded)
        };
        read().map_err(|kind| {
            self.error(match kind {
                PackErrorKind::Checksum(_) => PackErrorKind::Checksum(format!("page {}", id.0)),
                PackErrorKind::Invalid(why) => {
                    PackErrorKind::Invalid(format!("page {}: {why}", id.0))
                }
                other => other,
            })
        })
    }

    /// Checks that no byte of the pack has changed, without decompressing anything.
    pub fn check_integrity(&self) -> Result<(), PackError> {
        let mut blobs: Vec<Blob> = self.table().blobs().collect();
        blobs.sort_by_key(|blob| (blob.offset, blob.size));
        blobs.dedup();
        let check = || {
            let mut end = 0;
            for blob in &blobs {
                require!(blob.offset == end, "blobs overlap or leave a gap at {end}");
                end += self.stored(blob)?.len() as u64;
            }
            require!(self.table_size() + end == self.size(), "bytes follow the last blob");
            Ok(())
        };
        check().map_err(|kind| self.error(kind))
    }

    fn stored(&self, blob: &Blob) -> Result<Cow<'_, [u8]>, PackErrorKind> {
        let start = self.table_size().saturating_add(blob.offset);
        let range: Range<u64> = start..start.saturating_add(blob.size.into());
        require!(range.end <= self.size(), "a blob lies outside the file");
        let bytes = self.0.source.read(range)?;
        if xxh3_64(&bytes) != blob.checksum {
            return Err(PackErrorKind::Checksum(format!("the data at byte {start}")));
        }
        Ok(bytes)
    }

    fn decompress(&self, blob: &Blob) -> Result<Vec<u8>, PackErrorKind> {
        let raw = decompress(&self.stored(blob)?, blob.raw_size).ok();
        raw.filter(|raw| raw.len() == blob.raw_size as usize)
            .ok_or_else(|| PackErrorKind::Invalid("a blob does not decompress".into()))
    }

    fn check_references(
        &self,
        page: &ArchivedPage,
        decoded: &DecodedPage,
    ) -> Result<(), PackErrorKind> {
        for entry in page.groups.iter() {
            let geometry = &self.table().geometries[entry.geometry.index()];
            for index in geometry.groups[entry.group as usize].in_page() {
                let header = &decoded.headers()[index];
                let known = header.slot < geometry.info.slots
                    && header.finer().is_none_or(|finer| finer < entry.group as usize)
                    && decoded
                        .joints(index)
                        .iter()
                        .all(|&j| (j as usize) < geometry.joint_bounds.len())
                    && decoded
                        .morph_targets(index)
                        .all(|t| (t as usize) < geometry.morph_reach.len());
                require!(known, "cluster {index} names something missing");
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for Pack {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pack").field(&self.0.name).finish()
    }
}

fn header(source: &impl Source) -> Result<Header, PackErrorKind> {
    Header::parse(&source.read(0..source.size().min(Header::SIZE as u64))?, source.size())
}
