//! What a pack was last cooked from, kept in the output folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use nanomesh_format::MAGIC;
use serde::{Deserialize, Serialize};

use crate::asset::Summary;
use crate::atomic;
use crate::fingerprint::{Digest, Fingerprint};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// A hash of the call: paths, settings and cooker. `files` is only meaningful for the same one.
    pub call: Digest,
    /// A hash of the inputs' contents, the settings and the cooker, the same in every checkout.
    pub content: Digest,
    /// The glTF file, by its absolute path.
    pub source: PathBuf,
    /// The pack's path within the output folder.
    pub name: PathBuf,
    pub files: Vec<Fingerprint>,
    pub pack: Fingerprint,
    pub summary: Summary,
}

impl Record {
    /// Where the record of `pack` is, for the output folder `root` and its `state` folder.
    pub fn path(state: &Path, root: &Path, pack: &Path) -> PathBuf {
        let name = Self::name(root, pack).as_os_str();
        Self::folder(state).join(Digest::of(name.as_encoded_bytes()).hex())
    }

    pub fn folder(state: &Path) -> PathBuf {
        state.join("records")
    }

    pub fn name<'a>(root: &Path, pack: &'a Path) -> &'a Path {
        pack.strip_prefix(root).unwrap_or(pack)
    }

    /// `root` is where the output folder is now, since it may have moved.
    pub fn load(path: &Path, root: &Path) -> Option<Self> {
        let mut record: Self = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        let is_inside = |part| matches!(part, Component::Normal(_));
        record.name.components().all(is_inside).then_some(())?;
        record.pack.path = root.join(&record.name);
        Some(record)
    }

    /// Without its record a pack is merely cooked again, so a failure here is no error.
    pub fn save(&self, path: &Path) {
        if let Ok(json) = serde_json::to_vec(self) {
            let _ = atomic::write(path, &[&json]);
        }
    }

    /// The record with today's stamps, if no input has changed and the pack is as it was written.
    pub fn confirm(&self, call: Digest) -> Option<Self> {
        (self.call == call).then_some(())?;
        let files = self.files.iter().map(Fingerprint::confirm).collect::<Option<_>>()?;
        Some(Self { files, pack: self.pack.confirm()?, ..self.clone() })
    }
}

/// Whether `pack` is free, or holds a pack, however damaged, and not somebody's other file.
pub(super) fn may_replace(pack: &Path, record: Option<&Record>) -> io::Result<bool> {
    let metadata = match fs::metadata(pack) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(!pack.is_symlink()),
        metadata => metadata?,
    };
    if !metadata.is_file() {
        return Ok(false);
    }
    let mut start = Vec::new();
    File::open(pack)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    let has_our_size = record.is_some_and(|record| record.pack.size == metadata.len());
    Ok(MAGIC.starts_with(&start) || has_our_size)
}
