//! Cooking files and folders into packs on disk, and only those that have changed.
//!
//! Each asset in flight has a plain thread, which waits for memory, for textures that another asset
//! is encoding and for the disk. All computing is done on rayon's pool, whose workers never wait.

mod budget;
mod depfile;
mod job;
mod outcome;
mod plan;
mod record;
mod stale;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use budget::Budget;
use job::{Resources, Task};
pub use outcome::{BatchReport, Event, Outcome, Status};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
pub use stale::StalePack;
pub use watch::Watcher;

use crate::cache::Cache;
use crate::clock::Clock;
use crate::error::{Cause, CookError};
use crate::import::AssetRoot;
use crate::settings::{Config, ConfigError, UnmatchedGlob};
use crate::{atomic, memory, walk};

/// Why a batch could not start. Assets that fail are in its [`BatchReport`] instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BatchError {
    /// The output is a pack's path, but there is not exactly one asset.
    #[error("{} can hold one asset, but there are {assets}; give a folder", output.display())]
    OnePack {
        /// The pack's path.
        output: PathBuf,
        /// How many glTF files were found.
        assets: usize,
    },
    /// The output should be a folder, but is a file.
    #[error("{} is a file; the output must be a folder or end in .nmpack", .0.display())]
    NotAFolder(PathBuf),
    /// The settings are wrong.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// A request to bring packs up to date with their sources.
///
/// In a `build.rs`:
///
/// ```no_run
/// let packs = std::env::var("OUT_DIR")?;
/// nanomesh_cooker::Batch::new(["assets"], packs).run()?.tell_cargo();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// glTF files, and folders to search for them.
    pub inputs: Vec<PathBuf>,
    /// A pack's path if it ends in `.nmpack`, else a folder that mirrors the inputs.
    pub output: PathBuf,
    /// The settings file. Without it, each asset has the one that [`Config::discover`] finds.
    pub config: Option<PathBuf>,
    /// Lines of TOML that win over the file, such as `textures = "astc"`.
    pub settings: Vec<String>,
    /// The only files that URIs may name, whatever the asset root, for sandboxed builds.
    pub only_files: Option<Vec<PathBuf>>,
    /// Cook everything, whatever the records and the cache hold.
    pub force: bool,
    /// Remove the packs whose sources are gone, which are otherwise only reported.
    pub prune: bool,
    /// Keep records and encoded textures in `.nanomesh` in the output folder.
    pub incremental: bool,
    /// Give unchanged packs the present time, for build systems that compare times.
    pub touch: bool,
    /// A folder of encoded textures and whole packs, which checkouts and processes may share.
    pub cache: Option<PathBuf>,
    /// The size that the cache is trimmed to.
    pub cache_bytes: u64,
    /// The memory that the assets in flight are expected to stay within.
    pub memory_bytes: u64,
}

type Observer<'a> = &'a (dyn Fn(Event) + Sync);

impl Batch {
    /// An incremental batch, with 4 GiB of memory and 8 GiB of cache.
    pub fn new(inputs: impl IntoIterator<Item: Into<PathBuf>>, output: impl Into<PathBuf>) -> Self {
        Self {
            inputs: inputs.into_iter().map(Into::into).collect(),
            output: output.into(),
            config: None,
            settings: Vec::new(),
            only_files: None,
            force: false,
            prune: false,
            incremental: true,
            touch: false,
            cache: None,
            cache_bytes: 8 << 30,
            memory_bytes: memory::DEFAULT_BUDGET,
        }
    }

    /// Cooks what needs it, on rayon's global pool. Do not call it from a task of that pool.
    pub fn run(&self) -> Result<BatchReport, BatchError> {
        self.run_observed(&|_| {})
    }

    /// Like [`run`](Self::run), and tells `observer` how it goes.
    pub fn run_observed(&self, observer: Observer) -> Result<BatchReport, BatchError> {
        let mut jobs = plan::plan(&self.inputs, &self.output)?;
        if let Some(files) = &self.only_files {
            jobs.iter_mut().for_each(|job| job.root = AssetRoot::only(files));
        }
        let configs = self.configs(&jobs)?;
        let unmatched_globs = unmatched_globs(&jobs, &configs);
        let cache = self.cache.clone().or_else(|| Some(self.state_folder()?.join("textures")));
        let resources = Resources {
            batch: self,
            cache: Cache::new(cache, self.force),
            budget: Budget::new(self.memory_bytes),
            working_folder: std::env::current_dir().unwrap_or_default(),
        };
        let jobs = jobs.into_par_iter().enumerate();
        let (mut assets, due): (Vec<_>, Vec<_>) = jobs.partition_map(|(order, job)| {
            let task = Task::new(job, &configs[order], &resources);
            match unchanged(&task, self) {
                Some(outcome) => rayon::iter::Either::Left((order, outcome)),
                None => rayon::iter::Either::Right((order, task)),
            }
        });
        assets.iter().for_each(|(_, outcome)| observer(Event::Finished(outcome)));
        self.sweep(&due);
        assets.extend(cook_all(due, &resources, observer));
        assets.sort_by_key(|(order, _)| *order);
        resources.cache.trim(self.cache_bytes);
        Ok(BatchReport {
            stale: stale::find(self, assets.iter().map(|(_, outcome)| &*outcome.output)),
            unmatched_globs,
            assets: assets.into_iter().map(|(_, outcome)| outcome).collect(),
            unwritable_cache: resources.cache.unwritable(),
            inputs: self.inputs.clone(),
        })
    }

    /// The settings of each job. Each folder is searched once, and each file read once.
    fn configs(&self, jobs: &[plan::Job]) -> Result<Vec<Arc<Config>>, ConfigError> {
        let load = |file: &Option<PathBuf>| {
            let read = if self.config.is_some() {
                |path: &Path| Config::load(path)
            } else {
                Config::load_found
            };
            let mut config = file.as_deref().map(read).transpose()?.unwrap_or_default();
            self.settings.iter().try_for_each(|line| config.set(line))?;
            Ok(Arc::new(config))
        };
        let (mut files, mut configs) = (FxHashMap::default(), FxHashMap::default());
        let config = |job: &plan::Job| {
            let folder = atomic::folder_of(&job.input).to_owned();
            let file = files.entry(folder).or_insert_with_key(|folder| {
                self.config.clone().or_else(|| Config::locate(folder))
            });
            if !configs.contains_key(file) {
                configs.insert(file.clone(), load(file)?);
            }
            Ok(configs[file].clone())
        };
        jobs.iter().map(config).collect()
    }

    fn output_folder(&self) -> &Path {
        let is_pack = walk::has_ending(&self.output, &[walk::PACK]);
        if is_pack { atomic::folder_of(&self.output) } else { &self.output }
    }

    fn state_folder(&self) -> Option<PathBuf> {
        self.incremental.then(|| self.output_folder().join(".nanomesh"))
    }

    /// A killed run leaves its temporary files where there is still work to do.
    fn sweep(&self, due: &[(usize, Task)]) {
        let folders: BTreeSet<_> = due.iter().flat_map(|(_, task)| task.folders()).collect();
        folders.into_iter().for_each(atomic::sweep);
    }
}

fn unmatched_globs(jobs: &[plan::Job], configs: &[Arc<Config>]) -> Vec<UnmatchedGlob> {
    let mut by_file = BTreeMap::new();
    for (job, config) in jobs.iter().zip(configs) {
        by_file.entry(config.path()).or_insert((config, Vec::new())).1.push(&*job.input);
    }
    by_file.into_values().flat_map(|(config, assets)| config.unmatched_globs(&assets)).collect()
}

fn unchanged(task: &Task, batch: &Batch) -> Option<Outcome> {
    let start = Instant::now();
    let record = task.confirm(batch)?;
    Some(task.outcome(&record.files, start.elapsed(), Ok((Status::Unchanged, record.summary))))
}

fn cook_all(
    tasks: Vec<(usize, Task)>,
    resources: &Resources,
    observer: Observer,
) -> Vec<(usize, Outcome)> {
    let mut queue: Vec<_> =
        tasks.into_iter().map(|(order, task)| (task.weight(), order, task)).collect();
    // The largest go first, so that small ones fill the gaps at the end.
    queue.sort_by_key(|&(weight, order, _)| (weight, std::cmp::Reverse(order)));
    observer(Event::Planned(queue.iter().map(|(weight, ..)| weight).sum()));
    let workers = rayon::current_num_threads();
    let threads = queue.len().min(if workers == 1 { 1 } else { workers + 2 });
    let (queue, done) = (Mutex::new(queue), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().pop();
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some((weight, order, task)) = next() {
                    let outcome = cook_one(task, weight, resources, observer);
                    observer(Event::Finished(&outcome));
                    done.lock().unwrap().push((order, outcome));
                }
            });
        }
    });
    done.into_inner().unwrap()
}

fn cook_one(mut task: Task, weight: u64, resources: &Resources, observer: Observer) -> Outcome {
    let clock = Clock::default();
    observer(Event::Started(&task.job.input));
    let reported = AtomicU64::new(0);
    let progress = |share: f64| {
        let done = (share.min(1.0) * weight as f64) as u64;
        observer(Event::Advanced(done.saturating_sub(reported.fetch_max(done, Ordering::Relaxed))));
    };
    let mut reader = task.reader();
    let result = match task.job.obstacle.take() {
        Some(cause) => Err(cause),
        // Whatever one asset does to a decoder, the others are still cooked.
        None => {
            catch_unwind(AssertUnwindSafe(|| task.run(resources, &mut reader, &clock, &progress)))
                .unwrap_or(Err(Cause::Panic))
        }
    };
    progress(1.0);
    let result = result.map_err(|cause| CookError::new(&task.job.input, cause));
    task.outcome(&reader.files, clock.total(), result)
}
