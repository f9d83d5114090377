//! Where a pack's bytes come from.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// Random access to the bytes of one pack. Reads come from several threads.
pub trait Source: Send + Sync + 'static {
    /// The length of the pack in bytes.
    fn size(&self) -> u64;

    /// Returns exactly these bytes. The range lies within [`Self::size`].
    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>>;
}

/// Anything that holds the whole pack in memory: a `Vec<u8>`, a `&'static [u8]`, a map.
impl<T: AsRef<[u8]> + Send + Sync + 'static> Source for T {
    fn size(&self) -> u64 {
        self.as_ref().len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        let bytes = self.as_ref().get(range.start as usize..range.end as usize);
        bytes.map(Cow::Borrowed).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }
}

/// A pack stored somewhere in a larger file, such as a game's archive.
#[derive(Debug)]
pub struct FileRange {
    file: Arc<Mutex<File>>,
    range: Range<u64>,
}

impl FileRange {
    /// The pack at `range` of `file`, which other packs may share.
    pub fn new(file: Arc<Mutex<File>>, range: Range<u64>) -> Self {
        Self { file, range }
    }
}

impl Source for FileRange {
    fn size(&self) -> u64 {
        self.range.end.saturating_sub(self.range.start)
    }

    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.range.start + range.start))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
