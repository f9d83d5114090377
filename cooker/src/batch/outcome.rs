//! What a batch reports.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::{StalePack, depfile};
use crate::asset::Summary;
use crate::error::CookError;
use crate::settings::UnmatchedGlob;

/// How an asset's pack came to be up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It was cooked.
    Cooked,
    /// It was copied from the shared cache.
    Cached,
    /// It was up to date already.
    Unchanged,
}

/// What became of one asset.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The glTF file.
    pub input: PathBuf,
    /// Its pack.
    pub output: PathBuf,
    /// The files that the pack depends on, or after a failure those that were tried.
    pub dependencies: Vec<PathBuf>,
    /// The time spent on it, without waiting for its turn.
    pub time: Duration,
    /// What the pack holds, or why there is no new one.
    pub result: Result<(Status, Summary), CookError>,
}

/// What happens during a batch. Events come from several threads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// This much work has been found, in arbitrary units.
    Planned(u64),
    /// This much more of it is done.
    Advanced(u64),
    /// Work on this glTF file begins.
    Started(&'a Path),
    /// An asset is done with.
    Finished(&'a Outcome),
}

/// What became of a batch.
#[derive(Debug)]
#[non_exhaustive]
pub struct BatchReport {
    /// Every asset, in the order of the inputs.
    pub assets: Vec<Outcome>,
    /// The packs whose sources are gone.
    pub stale: Vec<StalePack>,
    /// The globs of overrides that match no file.
    pub unmatched_globs: Vec<UnmatchedGlob>,
    /// The cache's folder, if it could not be written to.
    pub unwritable_cache: Option<PathBuf>,
    pub(super) inputs: Vec<PathBuf>,
}

impl BatchReport {
    /// The errors of the assets that failed.
    pub fn failures(&self) -> impl Iterator<Item = &CookError> {
        self.assets.iter().filter_map(|asset| asset.result.as_ref().err())
    }

    /// Every file that was read, and every input folder.
    pub fn dependencies(&self) -> BTreeSet<&Path> {
        let files = self.assets.iter().flat_map(|asset| &asset.dependencies);
        files.chain(&self.inputs).map(PathBuf::as_path).collect()
    }

    /// Writes the rules `pack: files` for Make and Ninja.
    pub fn write_depfile(&self, path: &Path) -> io::Result<()> {
        depfile::write(path, &self.assets)
    }

    /// In a `build.rs`: tells Cargo when to run again, and passes on the warnings and errors.
    /// An error fails the build.
    pub fn tell_cargo(&self) {
        let tell = |kind: &str, text: &dyn ToString| {
            println!("cargo::{kind}={}", crate::text::printable(&text.to_string()));
        };
        self.dependencies().iter().for_each(|path| tell("rerun-if-changed", &path.display()));
        self.unmatched_globs.iter().for_each(|glob| tell("warning", glob));
        for asset in &self.assets {
            match &asset.result {
                Ok((_, summary)) => summary.warnings.iter().for_each(|warning| {
                    tell("warning", &format_args!("{}: {warning}", asset.input.display()));
                }),
                Err(error) => tell("error", error),
            }
        }
    }
}
