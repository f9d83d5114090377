//! `nanomesh stats`, `diff` and `report`.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use clap::{Args, ValueEnum};
use nanomesh_cooker::stats::{self, Limit};

use crate::Verdict;
use crate::console::Console;

/// Show what packs hold and how well they cooked
#[derive(Args)]
#[command(
    after_help = "Examples:\n  nanomesh stats packs\n  nanomesh stats packs --json > baseline.json"
)]
pub struct Stats {
    /// Packs, folders of packs, or saved `stats --json` files
    #[arg(required = true, value_name = "PACK_OR_DIR")]
    paths: Vec<PathBuf>,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
    /// Add each mesh's levels, and advice [default: for one pack of a few meshes]
    #[arg(long)]
    levels: bool,
}

/// Compare the statistics of two packs, folders or saved `stats --json` files
#[derive(Args)]
#[command(after_help = "Examples:\n  nanomesh diff old.nmpack new.nmpack\n  \
    nanomesh diff baseline.json packs --fail-on 'bytes.total>5%' --fail-on 'fill<-2' --format markdown")]
pub struct Diff {
    /// The baseline
    old: PathBuf,
    /// What to compare with it
    new: PathBuf,
    /// Exit with 1 if a metric of a pack, or of all together, changes by more: 'clusters>0%', 'bytes.total>2MiB'
    #[arg(long, value_name = "METRIC>AMOUNT")]
    fail_on: Vec<Limit>,
    /// How to print the comparison
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

/// Make one self-contained HTML page with a table, plots and advice
#[derive(Args)]
#[command(after_help = "Example:\n  nanomesh report packs -o report.html")]
pub struct Report {
    /// Packs, folders of packs, or saved `stats --json` files
    #[arg(required = true, value_name = "PACK_OR_DIR")]
    paths: Vec<PathBuf>,
    /// Where to write the page [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// The statistics, and whether everything could be read.
fn gather(paths: &[impl AsRef<Path> + Sync], console: &Console) -> (stats::Stats, bool) {
    let (stats, errors) = stats::Stats::gather(paths);
    errors.iter().for_each(|error| console.error(error));
    (stats, errors.is_empty())
}

impl Stats {
    pub fn run(&self, console: &Console) -> Verdict {
        let (stats, whole) = gather(&self.paths, console);
        if self.json {
            console.json(&stats)?;
        } else if !stats.packs.is_empty() {
            let is_small = matches!(&stats.packs[..], [pack] if pack.meshes.len() <= 4);
            console.result(&stats.to_text(self.levels || is_small))?;
        }
        Ok(whole)
    }
}

impl Diff {
    pub fn run(&self, console: &Console) -> Verdict {
        let ((mut old, true), (new, true)) =
            (gather(&[&self.old], console), gather(&[&self.new], console))
        else {
            return Ok(false);
        };
        // A pack that was named by itself is compared with the other side's only one.
        if let ([old], [new]) = (&mut old.packs[..], &new.packs[..])
            && (self.old == Path::new(&old.path) || self.new == Path::new(&new.path))
        {
            old.name.clone_from(&new.name);
        }
        let diff = stats::Diff::new(&old, &new, &self.fail_on);
        match self.format {
            Format::Text => console.result(&diff.to_text())?,
            Format::Json => console.json(&diff)?,
            Format::Markdown => console.result(&diff.to_markdown())?,
        }
        diff.breaches.iter().for_each(|breach| console.error(breach));
        Ok(diff.breaches.is_empty())
    }
}

impl Report {
    pub fn run(&self, console: &Console) -> Verdict {
        let (stats, whole) = gather(&self.paths, console);
        match &self.output {
            _ if stats.packs.is_empty() && !whole => {}
            Some(path) => {
                stats
                    .save_html(path)
                    .map_err(|error| anyhow!("cannot write {}: {error}", path.display()))?;
                console.done(path.display());
            }
            None => console.result(&stats.to_html())?,
        }
        Ok(whole)
    }
}
