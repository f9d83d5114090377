//! Reading and decoding blobs. The two steps are apart, so that a host can fetch bytes its own way.

use std::borrow::Cow;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::compression::decompress;
use crate::error::require;
use crate::page::{self, DecodedPage};
use crate::{Blob, Pack, PackError, PackErrorKind, Page, PageId, Part};

impl Pack {
    /// Where a blob of this pack's table is stored, in bytes from the start of the pack.
    pub fn blob_range(&self, blob: &Blob) -> Range<u64> {
        let start = self.table_size().saturating_add(blob.offset);
        start..start.saturating_add(blob.size.into())
    }

    /// Reads the bytes at [`Self::blob_range`], and neither checks nor decompresses them.
    pub fn read_stored(&self, blob: &Blob) -> Result<Cow<'_, [u8]>, PackError> {
        self.stored(blob).map_err(|kind| self.error(kind))
    }

    /// Reads, checks and decompresses a blob of this pack's table.
    pub fn read_blob(&self, blob: &Blob) -> Result<Vec<u8>, PackError> {
        self.decode_blob(blob, &self.read_stored(blob)?)
    }

    /// Checks and decompresses the bytes that were `stored` at [`Self::blob_range`].
    pub fn decode_blob(&self, blob: &Blob, stored: &[u8]) -> Result<Vec<u8>, PackError> {
        unpack(blob, stored, self.part(blob)).map_err(|kind| self.error(kind))
    }

    /// Reads and decodes a page. Every index in the result is in range.
    ///
    /// # Panics
    /// If the table has no such page.
    pub fn read_page(&self, id: PageId) -> Result<DecodedPage, PackError> {
        self.decode_page(id, &self.read_stored(&self.table().pages[id.index()].blob)?)
    }

    /// Like [`Self::read_page`], from the bytes that were `stored` at the page's
    /// [`Self::blob_range`].
    ///
    /// # Panics
    /// If the table has no such page.
    pub fn decode_page(&self, id: PageId, stored: &[u8]) -> Result<DecodedPage, PackError> {
        let (page, part) = (&self.table().pages[id.index()], Part::Page(id));
        let decode = || {
            let decoded = page::decode(&unpack(&page.blob, stored, part)?, page.info)?;
            self.check_references(page, &decoded)?;
            Ok(decoded)
        };
        decode().map_err(|kind| {
            self.error(match kind {
                PackErrorKind::Invalid(why) => PackErrorKind::Invalid(format!("{part}: {why}")),
                other => other,
            })
        })
    }

    /// Checks that no byte of the pack has changed, without decompressing anything.
    pub fn check_integrity(&self) -> Result<(), PackError> {
        let mut blobs: Vec<Blob> = self.table().blobs().collect();
        blobs.sort_by_key(|blob| (blob.offset, blob.size));
        blobs.dedup();
        let check_all = || {
            let mut end = 0;
            for blob in &blobs {
                require!(blob.offset == end, "blobs overlap or leave a gap at {end}");
                check(blob, &self.stored(blob)?, self.part(blob))?;
                end += u64::from(blob.size);
            }
            require!(self.table_size() + end == self.size(), "bytes follow the last blob");
            Ok(())
        };
        check_all().map_err(|kind| self.error(kind))
    }

    fn part(&self, blob: &Blob) -> Part {
        Part::Blob { offset: self.blob_range(blob).start }
    }

    fn stored(&self, blob: &Blob) -> Result<Cow<'_, [u8]>, PackErrorKind> {
        let range = self.blob_range(blob);
        require!(range.end <= self.size(), "a blob lies outside the file");
        Ok(self.source().read(range)?)
    }

    fn check_references(&self, page: &Page, decoded: &DecodedPage) -> Result<(), PackErrorKind> {
        for entry in page.groups.iter() {
            let geometry = &self.table().geometries[entry.geometry.index()];
            for index in geometry.groups[entry.group as usize].in_page() {
                let header = &decoded.headers()[index];
                let known = header.slot < geometry.info.slots
                    && header.streams.has(crate::page::Streams::VOXELS)
                        == (entry.geometry.index() >= self.table().mesh_geometries().len())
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

fn check(blob: &Blob, stored: &[u8], part: Part) -> Result<(), PackErrorKind> {
    if xxh3_64(stored) == blob.checksum { Ok(()) } else { Err(PackErrorKind::Checksum(part)) }
}

fn unpack(blob: &Blob, stored: &[u8], part: Part) -> Result<Vec<u8>, PackErrorKind> {
    check(blob, stored, part)?;
    let raw = decompress(stored, blob.raw_size).ok();
    raw.filter(|raw| raw.len() == blob.raw_size as usize)
        .ok_or_else(|| PackErrorKind::Invalid("a blob does not decompress".into()))
}
