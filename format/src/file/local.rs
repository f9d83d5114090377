//! A pack's own file, read by position so that threads need no lock.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Source;

/// The files that all packs of the process hold open.
static HELD: AtomicUsize = AtomicUsize::new(0);

pub(super) struct LocalFile {
    access: Access,
    /// When it was opened.
    size: u64,
}

enum Access {
    Held(File),
    /// Opened for each read. Should it be another file by then, the checksums tell.
    ByPath(PathBuf),
}

/// On Windows, `File::open` shares reading, writing and deleting, so the file can be replaced.
pub(super) fn open_file(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.is_dir() { Err(ErrorKind::IsADirectory.into()) } else { Ok(file) }
}

impl LocalFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = open_file(path)?;
        let (size, most) = (file.metadata()?.len(), most_held());
        let counted = HELD.try_update(Relaxed, Relaxed, |held| (held < most).then_some(held + 1));
        let access = match counted {
            Ok(_) => Access::Held(file),
            Err(_) => Access::ByPath(std::path::absolute(path)?),
        };
        Ok(Self { access, size })
    }
}

impl Drop for LocalFile {
    fn drop(&mut self) {
        if matches!(self.access, Access::Held(_)) {
            HELD.fetch_sub(1, Relaxed);
        }
    }
}

impl Source for LocalFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        match &self.access {
            Access::Held(file) => fill(file, range.start, &mut bytes)?,
            Access::ByPath(path) => fill(&File::open(path)?, range.start, &mut bytes)?,
        }
        Ok(bytes.into())
    }
}

fn fill(file: &File, start: u64, bytes: &mut [u8]) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match read_at(file, &mut bytes[done..], start + done as u64) {
            Ok(0) => {
                let why = "the file has become shorter since it was opened";
                return Err(io::Error::new(ErrorKind::UnexpectedEof, why));
            }
            Ok(count) => done += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, bytes, offset)
}

/// Half of what the process may open, which is often as little as 256 or 1,024.
#[cfg(unix)]
fn most_held() -> usize {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call only writes to `limit`, which stays zero if it fails.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    usize::try_from(limit.rlim_cur / 2).unwrap_or(usize::MAX)
}

#[cfg(windows)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_read(file, bytes, offset)
}

#[cfg(windows)]
fn most_held() -> usize {
    usize::MAX
}

#[cfg(not(any(unix, windows)))]
fn read_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    io::Read::read(&mut file, bytes)
}

/// Reads move the file's cursor here, so no two may share a handle.
#[cfg(not(any(unix, windows)))]
fn most_held() -> usize {
    0
}
