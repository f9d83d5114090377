//! The benchmarks' inputs, which are kept in the build directory.

use std::path::{Path, PathBuf};

use anyhow::Result;
use nanomesh_fixtures::Gltf;

use crate::shell;

/// A GLB in the benchmarks' folder, which is generated if it is missing.
pub fn generated(name: &str, generate: impl FnOnce() -> Result<Gltf>) -> Result<PathBuf> {
    let path = shell::scratch("bench")?.join(name).with_extension("glb");
    if !path.exists() {
        let unfinished = path.with_extension("part.glb");
        generate()?.write(&unfinished);
        std::fs::rename(unfinished, &path)?;
    }
    Ok(path)
}

/// The pack of a GLB in that folder, which is cooked if it is out of date.
pub fn cooked(source: &Path) -> Result<PathBuf> {
    cook(source, source.with_extension("nmpack"))
}

/// The same for a glTF that lies anywhere.
pub fn cooked_aside(source: &Path) -> Result<PathBuf> {
    let name = source.file_name().unwrap_or_default();
    cook(source, shell::scratch("bench")?.join(name).with_extension("nmpack"))
}

fn cook(source: &Path, pack: PathBuf) -> Result<PathBuf> {
    let report = nanomesh_cooker::Batch::new([source], &pack).run()?;
    report.failures().next().map_or(Ok(pack), |error| Err(anyhow::anyhow!("{error}")))
}
