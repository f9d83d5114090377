//! Opening a pack.

use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;
use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use xxhash_rust::xxh3::xxh3_64;

use super::header::Header;
use super::keyframes;
use super::local::{LocalFile, open_file};
use crate::{InPlace, PackError, PackErrorKind, Part, Source, Table, table};

/// A pack whose table has been validated. Blobs are checked as they are read. Clones share it.
#[derive(Clone)]
pub struct Pack(Arc<Open>);

struct Open {
    name: String,
    source: Arc<dyn Source>,
    header: Header,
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
    /// Reads the file's table and validates it. The table is then used in place, and blobs are
    /// read as they are asked for.
    ///
    /// The file may be replaced by a rename, as the cooker does, and the pack goes on reading the
    /// old one. If it is overwritten or truncated instead, later reads return errors.
    ///
    /// Packs hold at most half of the files that the process may have open. Further ones open
    /// their path for each read, and so return errors after a rename too.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, PackError> {
        let name = path.as_ref().display().to_string();
        match LocalFile::open(path.as_ref()) {
            Ok(file) => Self::from_source(name, file),
            Err(error) => Err(PackError { name, kind: error.into() }),
        }
    }

    /// Like [`Self::open`], but maps the file, so that the system can share its table between
    /// processes and drop the parts that are not in use. A table with clips is still copied.
    ///
    /// # Safety
    /// Nothing may write to the file or truncate it while the pack or a clone of it lives. On
    /// Windows the cooker cannot replace the file meanwhile.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self, PackError> {
        let name = path.as_ref().display().to_string();
        let open = || {
            let file = open_file(path.as_ref())?;
            // SAFETY: the caller promises that the file does not change.
            let map = Arc::new(unsafe { Mmap::map(&file) }?);
            let header = header(&*map)?;
            let table = TableBytes::Mapped(map.clone(), header.table_size as usize);
            Self::new(name.clone(), map, header, table)
        };
        open().map_err(|kind| PackError { name, kind })
    }

    /// Reads the table from `source` and validates it. Errors will carry `name`.
    pub fn from_source(name: impl Into<String>, source: impl Source) -> Result<Self, PackError> {
        let name = name.into();
        let open = || {
            let header = header(&source)?;
            let start = Header::SIZE as u64;
            let bytes = source.read(start..start + header.table_size)?;
            let mut table = AlignedVec::with_capacity(bytes.len());
            table.extend_from_slice(&bytes);
            drop(bytes);
            Self::new(name.clone(), Arc::new(source), header, TableBytes::Copied(table))
        };
        open().map_err(|kind| PackError { name, kind })
    }

    fn new(
        name: String,
        source: Arc<dyn Source>,
        header: Header,
        mut table: TableBytes,
    ) -> Result<Self, PackErrorKind> {
        if xxh3_64(table.get()) != header.table_checksum {
            return Err(PackErrorKind::Checksum(Part::Table));
        }
        let malformed = |_: Failure| PackErrorKind::Invalid("the table is malformed".into());
        if header.version == 1 {
            table = TableBytes::Copied(table::upgrade_v1(table.get()).map_err(malformed)?);
        } else if header.keyframes_size > 0 {
            table = TableBytes::Copied(with_keyframes(table.get(), &header).map_err(malformed)?);
        }
        let root = rkyv::access::<Table, _>(table.get()).map_err(malformed)?;
        table::validate(root, header.file_size - Header::SIZE as u64 - header.table_size)?;
        Ok(Self(Arc::new(Open { name, source, header, table })))
    }

    /// The path, or the name given with the source.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The format version of the file. [`Self::table`] looks the same for all.
    pub fn version(&self) -> u32 {
        self.0.header.version
    }

    /// The length of the whole pack in bytes.
    pub fn size(&self) -> u64 {
        self.0.header.file_size
    }

    /// The bytes of the header and the table in the file.
    pub fn table_size(&self) -> u64 {
        Header::SIZE as u64 + self.0.header.table_size
    }

    /// How many of those bytes hold the keyframes of clips.
    pub fn keyframes_size(&self) -> u64 {
        if self.version() > 1 {
            return self.0.header.keyframes_size.into();
        }
        let channels = self.table().graph.clips.iter().flat_map(|clip| &clip.channels);
        channels.map(|it| (size_of_val(it) + 4 * (it.times.len() + it.values.len())) as u64).sum()
    }

    /// The table. Every id and index in it is in range.
    pub fn table(&self) -> &Table {
        // SAFETY: `new` validated these very bytes, which do not change.
        unsafe { rkyv::access_unchecked(self.0.table.get()) }
    }

    /// An error that names this pack.
    pub fn error(&self, kind: PackErrorKind) -> PackError {
        PackError { name: self.0.name.clone(), kind }
    }

    pub(super) fn source(&self) -> &dyn Source {
        &*self.0.source
    }
}

impl std::fmt::Debug for Pack {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pack").field(&self.0.name).finish()
    }
}

/// The bytes of the table once its clips have their channels.
fn with_keyframes(stored: &[u8], header: &Header) -> Result<AlignedVec, Failure> {
    let (archive, packed) = stored.split_at(stored.len() - header.keyframes_size as usize);
    let mut table = rkyv::access::<Table, Failure>(archive)?.copied_out();
    keyframes::unpack(packed, &mut table.graph.clips).ok_or(Failure)?;
    rkyv::to_bytes(&table)
}

fn header(source: &impl Source) -> Result<Header, PackErrorKind> {
    let size = source.size();
    Header::parse(&source.read(0..size.min(Header::SIZE as u64))?, size)
}
