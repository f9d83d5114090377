//! Which glTF files there are, and where the pack of each goes.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::BatchError;
use crate::error::Cause;
use crate::import::{AssetRoot, ImportError};
use crate::settings::absolute;
use crate::walk;

/// One asset to cook.
pub(super) struct Job {
    pub input: PathBuf,
    pub output: PathBuf,
    pub root: AssetRoot,
    /// Why it cannot be cooked, if that is known already.
    pub obstacle: Option<Cause>,
}

pub(super) fn plan(inputs: &[PathBuf], output: &Path) -> Result<Vec<Job>, BatchError> {
    let found = inputs.iter().flat_map(|input| expand(input, output));
    let mut jobs = merge_namesakes(found);
    if walk::has_ending(output, &[walk::PACK]) {
        match &mut jobs[..] {
            [job] => job.output = output.to_owned(),
            many => return Err(BatchError::OnePack { output: output.into(), assets: many.len() }),
        }
    } else if output.is_file() {
        return Err(BatchError::NotAFolder(output.to_owned()));
    }
    Ok(jobs)
}

fn expand(input: &Path, output: &Path) -> Vec<Job> {
    let job = |file: &Path, mirrored: &Path, root, obstacle| Job {
        input: file.to_owned(),
        output: output.join(mirrored).with_extension(walk::PACK),
        root,
        obstacle,
    };
    let name = Path::new(input.file_name().unwrap_or("input".as_ref()));
    if !input.is_dir() {
        return vec![job(input, name, AssetRoot::Parent, None)];
    }
    let inside = |file: &Path, obstacle| {
        let mirrored = file.strip_prefix(input).ok().filter(|inner| inner.file_name().is_some());
        job(file, mirrored.unwrap_or(name), AssetRoot::Project(input.to_owned()), obstacle)
    };
    let files = walk::files(input, walk::GLTF);
    if files.is_empty() {
        return vec![inside(input, Some(Cause::NoAssets))];
    }
    let to_job = |found: Result<PathBuf, (PathBuf, _)>| match found {
        Ok(file) => inside(&file, None),
        Err((path, cause)) => inside(&path.clone(), Some(ImportError::Read { path, cause }.into())),
    };
    files.into_iter().map(to_job).collect()
}

/// Drops a file that is listed twice, and fails different files that have the same output.
fn merge_namesakes(found: impl Iterator<Item = Job>) -> Vec<Job> {
    let ignores_case = cfg!(any(windows, target_os = "macos"));
    let mut jobs: Vec<Job> = Vec::new();
    let mut by_output = FxHashMap::default();
    for mut job in found {
        let name = job.output.as_os_str();
        let name = if ignores_case { name.to_ascii_lowercase() } else { name.to_owned() };
        let first = *by_output.entry(name).or_insert(jobs.len());
        if let Some(first) = jobs.get_mut(first) {
            if absolute(&first.input) == absolute(&job.input) {
                continue;
            }
            let clash = |other: &Job| Cause::Clash {
                other: other.input.clone(),
                output: other.output.clone(),
            };
            (first.obstacle, job.obstacle) = (Some(clash(&job)), Some(clash(first)));
        }
        jobs.push(job);
    }
    jobs
}
