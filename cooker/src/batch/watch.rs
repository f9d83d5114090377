//! Waiting for a batch's inputs to change.
//!
//! Polling works alike on local disks, network shares and container mounts, and follows editors
//! that save by renaming.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::{Batch, BatchReport};
use crate::fingerprint::Stamp;
use crate::settings::Config;
use crate::{atomic, walk};

const INTERVAL: Duration = Duration::from_millis(150);

/// Nothing for a file that is missing.
type State = Option<(Option<SystemTime>, Option<Stamp>)>;
type Snapshot = BTreeMap<PathBuf, State>;

const PRESENT: State = Some((None, None));

/// Notices changes to the files of a batch, including those made while it runs.
#[derive(Debug)]
pub struct Watcher {
    inputs: Vec<PathBuf>,
    dependencies: Vec<PathBuf>,
    /// Only their presence is watched, since runs touch them.
    packs: Vec<PathBuf>,
    seen: Snapshot,
}

impl Watcher {
    /// Starts watching. Call it before the first run.
    pub fn new(batch: &Batch) -> Self {
        let inputs = batch.inputs.clone();
        let mut watcher =
            Self { inputs, dependencies: Vec::new(), packs: Vec::new(), seen: Snapshot::new() };
        watcher.seen = watcher.snapshot();
        watcher
    }

    /// Watches the files that a run turned out to use. A file that is new to the watcher counts as
    /// changed, since it may have been saved after the run read it.
    pub fn follow(&mut self, report: &BatchReport) {
        let files = report.dependencies().into_iter().filter(|path| !path.is_dir());
        self.dependencies = files.map(PathBuf::from).collect();
        self.packs.iter().for_each(|pack| _ = self.seen.remove(pack));
        let cooked = report.assets.iter().filter(|asset| asset.result.is_ok());
        self.packs = cooked.map(|asset| asset.output.clone()).collect();
        self.seen.extend(self.packs.iter().map(|pack| (pack.clone(), PRESENT)));
    }

    /// Blocks until something has changed and the writing has stopped.
    pub fn wait(&mut self) {
        let mut previous = self.seen.clone();
        loop {
            let start = Instant::now();
            let now = self.snapshot();
            if now != self.seen && now == previous {
                self.seen = now;
                return;
            }
            previous = now;
            // A huge tree is polled less often, so that watching takes a tenth of a core at most.
            thread::sleep(INTERVAL.max(start.elapsed() * 10));
        }
    }

    fn snapshot(&self) -> Snapshot {
        let found = self.inputs.iter().flat_map(|input| walk::files(input, walk::GLTF));
        let assets: Vec<_> = found.flatten().collect();
        let folders = BTreeSet::from_iter(assets.iter().map(|asset| atomic::folder_of(asset)));
        let configs = BTreeSet::from_iter(folders.into_iter().filter_map(Config::locate));
        let describe = |path: PathBuf| {
            let state = path.metadata().ok().map(|file| (file.modified().ok(), Stamp::of(&file)));
            (path, state)
        };
        let packs = self.packs.iter().map(|pack| (pack.clone(), PRESENT.filter(|_| pack.exists())));
        let sources = assets.into_iter().chain(configs).chain(self.dependencies.iter().cloned());
        sources.map(describe).chain(packs).collect()
    }
}
