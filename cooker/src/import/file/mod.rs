//! A glTF file and the files that it refers to.

mod container;
pub(super) mod json;
mod lenient;
mod uri;

use std::io::ErrorKind::NotFound;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
pub(crate) use uri::AssetRoot;
pub(super) use uri::Purpose;

use super::error::{ImportError, Result};
use crate::fingerprint::Fingerprint;
use crate::settings::Settings;

/// A shared piece of a loaded file.
#[derive(Clone, Default)]
pub(super) struct Bytes {
    whole: Arc<Vec<u8>>,
    range: Range<usize>,
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), whole: Arc::new(bytes) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.whole[self.range.clone()]
    }
}

/// Reads the files of one asset, each once, and notes what they held.
pub(crate) struct Reader {
    root: AssetRoot,
    loaded: FxHashMap<PathBuf, Bytes>,
    has_disk: bool,
    /// Every file read so far, in order.
    pub files: Vec<Fingerprint>,
}

impl Reader {
    /// A root that the settings name takes the place of `root`, unless that lists the files.
    pub fn new(settings: &Settings, root: AssetRoot) -> Self {
        let root = match (root, &settings.asset_root) {
            (AssetRoot::Parent | AssetRoot::Project(_), Some(named)) => {
                AssetRoot::Trusted(named.clone())
            }
            (root, _) => root,
        };
        Self { root, loaded: FxHashMap::default(), has_disk: true, files: Vec::new() }
    }

    /// Reads `files` and nothing else.
    pub fn in_memory(files: impl Iterator<Item = (PathBuf, Vec<u8>)>) -> Self {
        let loaded: FxHashMap<_, _> = files.map(|(path, bytes)| (path, bytes.into())).collect();
        let root = AssetRoot::only(loaded.keys());
        Self { root, loaded, has_disk: false, files: Vec::new() }
    }

    fn read(&mut self, path: &Path) -> Result<Bytes> {
        if let Some(bytes) = self.loaded.get(path) {
            return Ok(bytes.clone());
        }
        let read = if self.has_disk { Fingerprint::read(path) } else { Err(NotFound.into()) };
        let (bytes, fingerprint) =
            read.map_err(|cause| ImportError::Read { path: path.to_owned(), cause })?;
        self.files.push(fingerprint);
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(ImportError::LfsPointer);
        }
        Ok(self.loaded.entry(path.to_owned()).or_insert(bytes.into()).clone())
    }

    /// Parses a glTF file; also returns its binary chunk.
    pub(super) fn document(&mut self, path: &Path) -> Result<(json::Document, Option<Bytes>)> {
        let file = self.read(path)?;
        let container = container::split(&file)?;
        let binary = container.binary.map(|range| Bytes { whole: file.whole.clone(), range });
        Ok((json::Document::parse(container.json)?, binary))
    }

    /// The bytes behind a URI of the glTF file `asset`.
    pub(super) fn uri(&mut self, asset: &Path, uri: &str, purpose: Purpose) -> Result<Bytes> {
        if let Some(bytes) = uri::embedded(uri) {
            return bytes.map(Bytes::from);
        }
        let folder = asset.parent().unwrap_or(Path::new(""));
        self.read(&uri::locate(uri, folder, &self.root, purpose)?)
    }

    pub(super) fn bytes_read(&self) -> u64 {
        self.loaded.values().map(|bytes| bytes.len() as u64).sum()
    }

    /// Lets go of the contents.
    pub(super) fn release(&mut self) {
        self.loaded.clear();
    }
}
