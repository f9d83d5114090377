//! One asset of a batch: leave it, fetch it from the cache, or cook it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::budget::Budget;
use super::plan::Job;
use super::record::{Record, may_replace};
use super::{Batch, Outcome, Status};
use crate::asset::{self, Cooked, Summary};
use crate::atomic;
use crate::cache::Cache;
use crate::error::{Cause, CookError};
use crate::fingerprint::{Digest, Fingerprint, Stamp};
use crate::import::{self, Reader};
use crate::settings::{Config, Settings};

/// Memory during import, per byte of file: the file and its decoded copy.
const IMPORT_BYTES_PER_BYTE: u64 = 3;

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
        let record = record_path.as_ref().and_then(|path| Record::load(path, &job.output));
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
        start: Instant,
        result: Result<(Status, Summary), CookError>,
    ) -> Outcome {
        let missing = result.as_ref().err().into_iter().flat_map(CookError::unreadable_files);
        let read = files.iter().map(|file| &file.path);
        Outcome {
            input: self.job.input.clone(),
            output: self.job.output.clone(),
            dependencies: read.chain(missing).chain(&self.config).cloned().collect(),
            time: start.elapsed(),
            result,
        }
    }

    pub fn run(
        &self,
        resources: &Resources,
        reader: &mut Reader,
        progress: asset::Progress,
    ) -> Result<(Status, Summary), Cause> {
        let Resources { batch, cache, budget, .. } = resources;
        let output = &self.job.output;
        let write_error = |cause| Cause::Write { path: output.clone(), cause };
        let mut share = budget.take(self.weight() * IMPORT_BYTES_PER_BYTE);
        let source = rayon::scope(|_| import::import(&self.job.input, &self.settings, reader))?;
        if !may_replace(output, self.record.as_ref()).map_err(write_error)? {
            return Err(Cause::Foreign(output.clone()));
        }
        let files = reader.files.clone();
        let inputs = files.iter().map(|file| file.digest);
        let content = Digest::combine(inputs.chain([self.settings.digest()]));
        let same = self.record.as_ref().filter(|record| record.content == content && !batch.force);
        if let Some((record, pack)) = same.and_then(|record| Some((record, record.pack.confirm()?)))
        {
            self.keep(&Record { call: self.call, files, pack, ..record.clone() }, batch);
            return Ok((Status::Unchanged, record.summary.clone()));
        }
        let shares_packs = batch.cache.is_some();
        let cached = shares_packs.then(|| from_entry(cache.get(content)?)).flatten();
        let (status, Cooked { pack, summary }) = match cached {
            Some(cooked) => (Status::Cached, cooked),
            None => {
                share.grow_to(asset::expected_memory(&source));
                (Status::Cooked, asset::build(source, &self.settings, cache, progress)?)
            }
        };
        if shares_packs && status == Status::Cooked {
            cache.put(content, || to_entry(&pack, &summary));
        }
        let pack = write_pack(output, &pack).map_err(write_error)?;
        let record = Record { call: self.call, content, files, pack, summary };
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

fn write_pack(path: &Path, bytes: &[u8]) -> std::io::Result<Fingerprint> {
    let file = atomic::write(path, &[bytes])?;
    // Taken from the handle: by now the path may hold another process's pack.
    let stamp = Stamp::of(&file.metadata()?);
    Ok(Fingerprint {
        path: path.into(),
        size: bytes.len() as u64,
        digest: Digest::of(bytes),
        stamp,
    })
}

/// A cache entry is the pack, then a line of JSON.
fn to_entry(pack: &[u8], summary: &Summary) -> Vec<u8> {
    [pack, b"\n", &serde_json::to_vec(summary).expect("a summary is plain data")].concat()
}

fn from_entry(mut entry: Vec<u8>) -> Option<Cooked> {
    let end = entry.iter().rposition(|&byte| byte == b'\n')?;
    let summary = serde_json::from_slice(&entry[end..]).ok()?;
    entry.truncate(end);
    Some(Cooked { pack: entry, summary })
}
