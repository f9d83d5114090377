//! Hashes the cooker's sources, so that packs are cooked again when the cooker has changed even
//! though its version has not.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        hasher.write(&fs::read(path)?);
        return Ok(());
    }
    let mut entries =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // The format's sources are beside ours only in a checkout; a release has its version instead.
    for sources in ["src", "../format/src"].map(Path::new).into_iter().filter(|path| path.exists())
    {
        println!("cargo::rerun-if-changed={}", sources.display());
        hash_tree(sources, &mut hasher)?;
    }
    println!("cargo::rustc-env=NANOMESH_SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}
