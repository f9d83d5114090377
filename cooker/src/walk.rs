//! Finding files of a kind under a folder.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

pub(crate) const GLTF: &[&str] = &["gltf", "glb"];
pub(crate) const PACK: &str = nanomesh_format::EXTENSION;

/// Whether `path` ends in one of `endings`, in any case.
pub(crate) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

/// The files under `folder` that have one of `endings`, sorted, and the places that cannot be read.
///
/// Hidden entries are passed over: version control, our own records, and the `._name` files that
/// macOS leaves on foreign disks.
pub(crate) fn files(folder: &Path, endings: &[&str]) -> Vec<Result<PathBuf, (PathBuf, io::Error)>> {
    let wanted = |entry: Result<DirEntry, walkdir::Error>| match entry {
        Ok(entry) => (entry.file_type().is_file() && has_ending(entry.path(), endings))
            .then(|| Ok(entry.into_path())),
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            // A loop of links leads nowhere new, and a dangling link matters only if it is named
            // like what we look for.
            let cause = error.into_io_error()?;
            (path.is_dir() || has_ending(&path, endings)).then_some(Err((path, cause)))
        }
    };
    entries(folder).filter_map(wanted).collect()
}

/// All that is under `folder` and not hidden.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible)
}
