//! One asset of a batch: leave it, fetch it from the cache, or cook it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::budget::Budget;
use super::plan::Job;
use super::record::{Record, may_replace};
use super::{Batch, Outcome, Status};
use crate::asset::{self, Built, Means, Summary};
use crate::cache::Cache;
use crate::clock::Clock;
use crate::error::{Cause, CookError};
use crate::fingerprint::{Digest, Fingerprint, Stamp};
use crate::import::{self, Reader};
use crate::settings::{Config, Settings, absolute};
use crate::{atomic, memory};

/// What the jobs of one run share.
pub(super) struct Resources<'a> {
    pub batch: &'a Batch,
    pub cache: Cache,
    pub budget: Budget,
    pub working_folder: PathBuf,
}

/// A job with its settings and its record.
pub(super) struct Task {
    pub job: Job,
    settings: Settings,
    config: Option<PathBuf>,
    call: Digest,
    record_path: Option<PathBuf>,
    record: Option<Record>,
}

impl Task {
    pub fn new(job: Job, config: &Config, resources: &Resources) -> Self {
        let settings = config.settings_for(&job.input);
        let batch = resources.batch;
        let place = |state: PathBuf| Record::path(&state, batch.output_folder(), &job.output);
        let record_path = batch.state_folder().map(place);
        let record =
            record_path.as_ref().and_then(|path| Record::load(path, batch.output_folder()));
        let paths = (&resources.working_folder, &job.input, &job.root);
        let paths = format!("{paths:?}{:?}{:?}", settings.asset_root, settings.animations);
        let call = Digest::combine([settings.digest(), Digest::of(paths.as_bytes())]);
        Self { job, settings, config: config.path().map(PathBuf::from), call, record_path, record }
    }

    /// The record, if the pack is up to date.
    pub fn confirm(&self, batch: &Batch) -> Option<Record> {
        let usable = !batch.force && self.job.obstacle.is_none();
        let record = self.record.as_ref().filter(|_| usable)?.confirm(self.call)?;
        self.keep(&record, batch);
        Some(record)
    }

    /// The bytes that import will read, as far as names tell.
    pub fn weight(&self) -> u64 {
        let files = [&self.job.input, &self.job.input.with_extension("bin")];
        files.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum::<u64>() + 1
    }

    pub fn reader(&self) -> Reader {
        Reader::new(&self.settings, self.job.root.clone())
    }

    /// The folders that running it writes to.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.record_path.iter().chain([&self.job.output]).map(|path| atomic::folder_of(path))
    }

    pub fn outcome(
        &self,
        files: &[Fingerprint],
        time: Duration,
        result: Result<(Status, Summary), CookError>,
    ) -> Outcome {
        let missing = result.as_ref().err().into_iter().flat_map(CookError::unreadable_files);
        let read = files.iter().map(|file| &file.path);
        Outcome {
            input: self.job.input.clone(),
            output: self.job.output.clone(),
            dependencies: read.chain(missing).chain(&self.config).cloned().collect(),
            time,
            result,
        }
    }

    pub fn run(
        &self,
        resources: &Resources,
        reader: &mut Reader,
        clock: &Clock,
        progress: asset::Progress,
    ) -> Result<(Status, Summary), Cause> {
        let Resources { batch, cache, budget, .. } = resources;
        let output = &self.job.output;
        let write_error = |cause| Cause::Write { path: output.clone(), cause };
        let for_files = self.weight() * memory::PER_FILE_BYTE;
        let mut share = budget.take(for_files);
        let for_geometry =
            memory::of_geometry(&clock.on_pool(|| import::claimed(&self.job.input, reader)));
        share.grow_to(for_files + for_geometry);
        let source = clock.on_pool(|| import::import(&self.job.input, &self.settings, reader))?;
        if !may_replace(output, self.record.as_ref()).map_err(write_error)? {
            return Err(Cause::Foreign(output.clone()));
        }
        let (files, origin) = (reader.files.clone(), absolute(&self.job.input));
        let inputs = files.iter().map(|file| file.digest);
        let content = Digest::combine(inputs.chain([self.settings.digest()]));
        let same = self.record.as_ref().filter(|record| record.content == content && !batch.force);
        if let Some((record, pack)) = same.and_then(|record| Some((record, record.pack.confirm()?)))
        {
            self.keep(
                &Record { call: self.call, source: origin, files, pack, ..record.clone() },
                batch,
            );
            return Ok((Status::Unchanged, record.summary.clone()));
        }
        let shares_packs = batch.cache.is_some();
        let cached = shares_packs.then(|| from_entry(cache.get(content)?)).flatten();
        let (status, Built { parts, summary }) = match cached {
            Some(built) => (Status::Cached, built),
            None => {
                let image_budget = batch.memory_bytes.saturating_sub(for_files + for_geometry);
                share.grow_to(
                    for_files + for_geometry + memory::of_images(&source.images, image_budget),
                );
                let means = Means { cache, image_budget, clock, progress };
                (Status::Cooked, asset::build(source, &self.settings, means)?)
            }
        };
        if shares_packs && status == Status::Cooked {
            put_entry(cache, content, &parts, &summary);
        }
        let pack = clock.time(|| write_pack(output, &parts)).map_err(write_error)?;
        let name = Record::name(batch.output_folder(), output).to_owned();
        let record =
            Record { call: self.call, content, source: origin, name, files, pack, summary };
        self.record_path.iter().for_each(|path| record.save(path));
        Ok((status, record.summary))
    }

    /// Notes that the pack stays, with the stamps in `record`.
    fn keep(&self, record: &Record, batch: &Batch) {
        if let Some(path) =
            self.record_path.as_ref().filter(|_| self.record.as_ref() != Some(record))
        {
            record.save(path);
        }
        if batch.touch {
            let pack = File::options().write(true).open(&self.job.output);
            let _ = pack.and_then(|pack| pack.set_modified(SystemTime::now()));
        }
    }
}

fn write_pack(path: &Path, parts: &[Vec<u8>]) -> std::io::Result<Fingerprint> {
    // Taken from the handle: by now the path may hold another process's pack.
    let metadata = atomic::write_synced(path, parts)?.metadata()?;
    let (size, stamp) = (metadata.len(), Stamp::of(&metadata));
    Ok(Fingerprint { path: path.into(), size, digest: Digest::of_parts(parts), stamp })
}

/// A cache entry is the pack, then a line of JSON.
fn put_entry(cache: &Cache, key: Digest, pack: &[Vec<u8>], summary: &Summary) {
    let line = format!("\n{}", serde_json::to_string(summary).expect("a summary is plain data"));
    cache.put(key, &Vec::from_iter(pack.iter().map(Vec::as_slice).chain([line.as_bytes()])));
}

fn from_entry(mut entry: Vec<u8>) -> Option<Built> {
    let end = entry.iter().rposition(|&byte| byte == b'\n')?;
    let summary = serde_json::from_slice(&entry[end..]).ok()?;
    entry.truncate(end);
    Some(Built { parts: vec![entry], summary })
}
