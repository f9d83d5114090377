//! Assembling a pack.

use std::borrow::Cow;

use super::compression::Compressed;
use super::header::Header;
use super::keyframes;
use crate::Blob;
use crate::owned::Table;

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
        self.into_parts(table).concat()
    }

    /// The same bytes in parts, which can be written in turn without a second copy in memory.
    ///
    /// # Panics
    /// If the table takes more than 2 GiB.
    pub fn into_parts(self, table: &Table) -> Vec<Vec<u8>> {
        let keyframes = keyframes::pack(&table.graph.clips);
        let mut table = Cow::Borrowed(table);
        if !keyframes.is_empty() {
            table.to_mut().graph.clips.iter_mut().for_each(|clip| clip.channels.clear());
        }
        let archive = rkyv::to_bytes::<rkyv::rancor::Error>(&*table).expect("it is under 2 GiB");
        let mut table = archive.into_vec();
        table.extend(&keyframes);
        let header = Header::new(&table, keyframes.len() as u32, self.blob_bytes);
        [bytemuck::bytes_of(&header).to_vec(), table].into_iter().chain(self.blobs).collect()
    }
}
