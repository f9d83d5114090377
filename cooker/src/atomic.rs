//! Writing a file so that readers, and a process killed halfway, see the old one or the new one.

use std::fs::{self, File};
use std::io::ErrorKind::{InvalidInput, Unsupported};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::time::SystemTime;

const PREFIX: &str = ".nanomesh-";
const SUFFIX: &str = ".tmp";

/// The folder that `path` is in.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Like [`write`], but fails if `path` holds a text whose start `is_ours` does not accept.
pub(crate) fn replace_own(
    path: &Path,
    kind: &str,
    is_ours: impl Fn(&str) -> bool,
    bytes: &[u8],
) -> io::Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path)?.take(1 << 13).read_to_end(&mut start)?;
    }
    if path.exists()
        && !(path.is_file() && (start.is_empty() || is_ours(&String::from_utf8_lossy(&start))))
    {
        return Err(io::Error::other(format!(
            "it exists and is not a nanomesh {kind}, so it is left alone"
        )));
    }
    write(path, &[bytes]).map(drop)
}

/// Writes `parts` to a temporary file beside `path`, making its folder, and renames it. After a power
/// cut the file may hold anything, so this is for files that are checked when they are read.
pub(crate) fn write(path: &Path, parts: &[impl AsRef<[u8]>]) -> io::Result<File> {
    write_then(path, parts, |_| Ok(()))
}

/// Like [`write`], but the bytes are on the disk before the name is.
pub(crate) fn write_synced(path: &Path, parts: &[impl AsRef<[u8]>]) -> io::Result<File> {
    write_then(path, parts, |file| match file.sync_all() {
        // Some network and virtual file systems cannot.
        Err(error) if matches!(error.kind(), Unsupported | InvalidInput) => Ok(()),
        synced => synced,
    })
}

fn write_then(
    path: &Path,
    parts: &[impl AsRef<[u8]>],
    finish: fn(&File) -> io::Result<()>,
) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    // Made here and not by `tempfile`, whose files only their owner may read.
    let create = |path: &Path| File::create_new(path);
    let mut temporary =
        tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder_of(path), create)?;
    let file = temporary.as_file();
    // The lock tells `sweep` that the writer is alive. Where locks fail, it removes nothing.
    let _ = file.lock();
    let mut stream = BufWriter::with_capacity(1 << 18, file);
    parts.iter().try_for_each(|part| stream.write_all(part.as_ref()))?;
    stream.into_inner()?;
    // Finer than the file system's own clock, so any later write gives another time.
    let _ = file.set_modified(SystemTime::now());
    finish(file)?;
    // Unlike `persist`, this replaces a file that is open, on Windows too.
    fs::rename(temporary.path(), path)?;
    temporary.disable_cleanup(true);
    let file = temporary.into_file();
    let _ = file.unlock();
    Ok(file)
}

/// Removes the temporary files that killed processes left in `folder`.
pub(crate) fn sweep(folder: &Path) {
    let is_temporary = |name: &str| name.starts_with(PREFIX) && name.ends_with(SUFFIX);
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_str().is_some_and(is_temporary)) {
        let _ = remove_if_abandoned(&entry.path());
    }
}

fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    // A new, empty file may belong to a writer that is about to lock it.
    let is_old = metadata.modified()?.elapsed().is_ok_and(|age| age.as_secs() > 60);
    if (metadata.len() > 0 || is_old) && file.try_lock().is_ok() {
        fs::remove_file(path)?;
    }
    Ok(())
}
