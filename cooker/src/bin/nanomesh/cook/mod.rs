//! `nanomesh cook`.

mod arguments;

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::anyhow;
pub use arguments::Cook;
use nanomesh_cooker::internals::{bytes, counted, printable};
use nanomesh_cooker::{Batch, BatchReport, Event, Outcome, Status, Watcher};
use serde_json::{Value, json};

use crate::console::Console;
use crate::{Verdict, WrongCall};

/// The failures and warnings that the user has been told of.
type Told = BTreeSet<String>;

impl Cook {
    pub fn run(&self, console: &Console) -> Verdict {
        let mut batch = self.batch()?;
        let watcher = self.watch.then(|| Watcher::new(&batch));
        let report = self.run_once(&batch, console, None)?;
        let Some(mut watcher) = watcher else { return Ok(report.failures().next().is_none()) };
        console.note("watching for changes; Ctrl-C stops");
        batch.force = false;
        let mut last = report;
        loop {
            watcher.follow(&last);
            watcher.wait();
            let told = last.failures().map(ToString::to_string).chain(warnings(&last)).collect();
            match self.run_once(&batch, console, Some(&told)) {
                Ok(report) => last = report,
                Err(error) => console.error(error),
            }
        }
    }

    /// A repeated run, which has `told`, prints only what is new.
    fn run_once(
        &self,
        batch: &Batch,
        console: &Console,
        told: Option<&Told>,
    ) -> anyhow::Result<BatchReport> {
        let start = Instant::now();
        let is_news = |outcome: &Outcome| match &outcome.result {
            Ok((status, _)) => *status != Status::Unchanged,
            Err(error) => told.is_none_or(|told| !told.contains(&error.to_string())),
        };
        let report = batch.run_observed(&|event| match event {
            Event::Planned(work) => console.start_progress(work),
            Event::Advanced(work) => console.progress.inc(work),
            Event::Started(input) => {
                console.progress.set_message(printable(&input.to_string_lossy()))
            }
            Event::Finished(outcome) if is_news(outcome) => self.announce(outcome, console),
            _ => {}
        });
        console.end_progress();
        let report = report.map_err(|error| WrongCall(error.to_string()))?;
        let untold = |warning: &String| told.is_none_or(|told| !told.contains(warning));
        warnings(&report).filter(untold).for_each(|warning| console.warning(warning));
        for stale in report.stale.iter().filter(|stale| stale.removed) {
            console.note(format_args!("removed the stale {}", stale.pack.display()));
        }
        if let Some(path) = &self.depfile {
            report
                .write_depfile(path)
                .map_err(|error| anyhow!("cannot write {}: {error}", path.display()))?;
        }
        if told.is_none() || report.assets.iter().any(is_news) {
            console.note(format_args!(
                "{} in {:.2} s",
                tally(&report),
                start.elapsed().as_secs_f64()
            ));
            if self.json {
                let assets = Vec::from_iter(report.assets.iter().map(to_json));
                let stale = Vec::from_iter(report.stale.iter().map(|stale| {
                    json!({ "pack": stale.pack.to_string_lossy(), "removed": stale.removed })
                }));
                console.json(&json!({ "version": 1, "assets": assets, "stale": stale }))?;
            }
        }
        Ok(report)
    }

    fn announce(&self, outcome: &Outcome, console: &Console) {
        let (status, summary) = match &outcome.result {
            Ok(done) => done,
            Err(error) => return console.error(error),
        };
        for warning in &summary.warnings {
            console.warning(format_args!("{}: {warning}", outcome.input.display()));
        }
        if !self.json {
            console.done(format_args!(
                "{}: {}, {}, {}, {}, {}, {}",
                outcome.output.display(),
                counted(summary.triangles, "triangle"),
                counted(summary.clusters, "cluster"),
                counted(summary.levels as u64, "level"),
                counted(summary.textures as u64, "texture"),
                bytes(summary.bytes),
                match status {
                    Status::Cached => "from the cache".into(),
                    _ => format!("{:.2} s", outcome.time.as_secs_f64()),
                },
            ));
        }
    }
}

/// What is amiss with the batch as a whole.
fn warnings(report: &BatchReport) -> impl Iterator<Item = String> {
    let cache = report.unwritable_cache.iter();
    let stale = report.stale.iter().filter(|stale| !stale.removed).map(|stale| {
        let (pack, source) = (stale.pack.display(), stale.source.display());
        format!("{pack} is stale, since {source} is gone; --prune removes it")
    });
    (cache.map(|folder| format!("cannot write to the cache in {}", folder.display())))
        .chain(report.unmatched_globs.iter().map(ToString::to_string))
        .chain(stale)
}

/// Such as `2 cooked, 1 failed`.
fn tally(report: &BatchReport) -> String {
    let kinds = [
        (Some(Status::Cooked), "cooked"),
        (Some(Status::Cached), "from the cache"),
        (Some(Status::Unchanged), "unchanged"),
        (None, "failed"),
    ];
    let statuses =
        || report.assets.iter().map(|asset| asset.result.as_ref().ok().map(|(status, _)| *status));
    let counts =
        kinds.map(|(kind, word)| (statuses().filter(|&status| status == kind).count(), word));
    let parts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"));
    Vec::from_iter(parts).join(", ")
}

fn to_json(outcome: &Outcome) -> Value {
    let mut entry = match &outcome.result {
        Ok((status, summary)) => {
            let mut entry = json!(summary);
            entry["status"] = json!(status);
            entry
        }
        Err(error) => json!({ "status": "failed", "error": error.to_string() }),
    };
    entry["input"] = outcome.input.to_string_lossy().into();
    entry["output"] = outcome.output.to_string_lossy().into();
    entry["seconds"] = outcome.time.as_secs_f64().into();
    entry
}
