//! Packs whose sources are gone.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Batch;
use super::record::Record;
use crate::settings::absolute;
use crate::{atomic, walk};

/// A pack that an earlier run cooked from a file which has since been renamed or deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StalePack {
    /// The pack.
    pub pack: PathBuf,
    /// The glTF file that it was cooked from.
    pub source: PathBuf,
    /// Whether [`Batch::prune`] has removed it.
    pub removed: bool,
}

/// Looks among the records of other packs than `outputs`. Only a source that lay among the batch's
/// inputs counts as gone, since another cook may fill the same folder from a disk that is not there.
pub(super) fn find<'a>(batch: &Batch, outputs: impl Iterator<Item = &'a Path>) -> Vec<StalePack> {
    let is_folder = !walk::has_ending(&batch.output, &[walk::PACK]);
    let Some(state) = batch.state_folder().filter(|_| is_folder) else { return Vec::new() };
    let current: FxHashSet<_> =
        outputs.map(|pack| Record::path(&state, &batch.output, pack)).collect();
    let folder =
        |input: &PathBuf| absolute(if input.is_dir() { input } else { atomic::folder_of(input) });
    let folders: FxHashSet<_> = batch.inputs.iter().map(folder).collect();
    let stale = |path: PathBuf| {
        let record = Record::load(&path, &batch.output)?;
        // A record that names some other file than its own pack is not ours.
        let pack = record.pack.path.clone();
        (Record::path(&state, &batch.output, &pack) == path
            && walk::has_ending(&pack, &[walk::PACK]))
        .then_some(())?;
        let is_ours = record.source.ancestors().any(|folder| folders.contains(folder));
        (is_ours && record.source.try_exists().is_ok_and(|exists| !exists)).then_some(())?;
        record.pack.confirm()?;
        let removed = batch.prune && fs::remove_file(&pack).is_ok();
        if removed {
            let _ = fs::remove_file(path);
        }
        Some(StalePack { pack, source: record.source, removed })
    };
    let records = fs::read_dir(Record::folder(&state)).into_iter().flatten().flatten();
    let others = records.map(|entry| entry.path()).filter(|path| !current.contains(path));
    let mut found: Vec<_> = others.filter_map(stale).collect();
    found.sort_by(|a, b| a.pack.cmp(&b.pack));
    found
}
