//! Statistics of packs, comparisons of them, and a page that shows them.
//!
//! Everything comes from a pack's table; no page or texture is read.

mod advice;
mod diff;
mod distance;
mod measure;
mod metric;
mod model;
mod report;
mod table;

use std::io;
use std::path::{Path, PathBuf};

pub use diff::{Breach, Change, Diff, Limit, LimitError, PackDiff};
pub use model::*;
use nanomesh_format::{Pack, PackError};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{atomic, walk};

/// The version of the JSON form of [`Stats`] and [`Diff`]. Adding a field does not change it.
pub const VERSION: u32 = 1;

/// The statistics of some packs. Its JSON form is what `nanomesh stats --json` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stats {
    version: u32,
    /// In the order of the arguments, and by name within a folder.
    pub packs: Vec<PackStats>,
}

/// Why statistics could not be had from a path.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StatsError {
    /// A pack cannot be opened.
    #[error(transparent)]
    Pack(#[from] PackError),
    /// A folder or a saved file cannot be read.
    #[error("{}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    /// A folder holds no pack.
    #[error("{}: there is no .nmpack file in this folder", .0.display())]
    NoPacks(PathBuf),
    /// A saved file is something else.
    #[error("{}: not the output of `nanomesh stats --json`: {}", .0.display(), .1)]
    Json(PathBuf, String),
}

/// `path` if it is a file, else the packs under it.
pub fn find_packs(path: &Path) -> Vec<Result<PathBuf, StatsError>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let found = walk::files(path, &[walk::PACK]);
    if found.is_empty() {
        return vec![Err(StatsError::NoPacks(path.to_owned()))];
    }
    found
        .into_iter()
        .map(|file| file.map_err(|(path, cause)| StatsError::Read(path, cause)))
        .collect()
}

impl Stats {
    /// Gathers the statistics of packs, of folders of packs and of saved `.json` files. What cannot
    /// be read is left out, and its error returned beside the rest.
    pub fn gather(paths: &[impl AsRef<Path> + Sync]) -> (Self, Vec<StatsError>) {
        let mut stats = Self { version: VERSION, packs: Vec::new() };
        let mut errors = Vec::new();
        let results: Vec<_> = paths.par_iter().flat_map(|path| gather_one(path.as_ref())).collect();
        for result in results {
            match result {
                Ok(pack) => stats.packs.push(pack),
                Err(error) => errors.push(error),
            }
        }
        (stats, errors)
    }

    /// A table for a terminal; with `detailed`, one for each mesh's levels as well.
    pub fn to_text(&self, detailed: bool) -> String {
        table::stats(self, detailed)
    }

    /// One self-contained HTML page.
    pub fn to_html(&self) -> String {
        report::page(self)
    }

    /// Writes that page to `path`, unless some other kind of file is there.
    pub fn save_html(&self, path: &Path) -> io::Result<()> {
        let is_report =
            |start: &str| start.contains(r#"<meta name="generator" content="nanomesh">"#);
        atomic::replace_own(path, "report", is_report, self.to_html().as_bytes())
    }
}

fn gather_one(root: &Path) -> Vec<Result<PackStats, StatsError>> {
    if walk::has_ending(root, &["json"]) && !root.is_dir() {
        return load(root).map_or_else(
            |error| vec![Err(error)],
            |saved| saved.packs.into_iter().map(Ok).collect(),
        );
    }
    let measure = |file: Result<PathBuf, StatsError>| {
        let file = file?;
        let inside = file.strip_prefix(root).ok().filter(|inside| inside.file_name().is_some());
        let name = inside.unwrap_or(Path::new(file.file_name().unwrap_or_default()));
        let name = Vec::from_iter(name.iter().map(|part| part.to_string_lossy())).join("/");
        Ok(PackStats { name, ..PackStats::of(&Pack::open(&file)?) })
    };
    find_packs(root).into_par_iter().map(measure).collect()
}

fn load(path: &Path) -> Result<Stats, StatsError> {
    let wrong = |why: String| StatsError::Json(path.to_owned(), why);
    let text = crate::text::read(path).map_err(|cause| StatsError::Read(path.to_owned(), cause))?;
    let stats: Stats = serde_json::from_str(&text).map_err(|error| wrong(error.to_string()))?;
    match stats.version {
        VERSION => Ok(stats),
        other => Err(wrong(format!("it has version {other}, and this release reads {VERSION}"))),
    }
}
