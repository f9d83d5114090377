//! Opens a pack among the APK's assets.

use std::ffi::CStr;
use std::fs::File;
use std::io::Read;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use nanomesh_runtime::Asset;
use nanomesh_runtime::format::FileRange;
use ndk::asset::{AssetManager, OpenedFileDescriptor};

/// A pack that is stored as it is streams from the APK. One that was deflated is read whole.
pub fn open(assets: &AssetManager, path: &CStr) -> Result<Asset> {
    let name = format!("assets/{}", path.to_string_lossy());
    let mut entry = assets.open(path).with_context(|| format!("the APK has no {name}"))?;
    if let Ok(OpenedFileDescriptor { fd, offset, size }) = entry.open_file_descriptor() {
        let (apk, start) = (Arc::new(Mutex::new(File::from(fd))), offset as u64);
        return Ok(Asset::from_source(name, FileRange::new(apk, start..start + size as u64))?);
    }
    eprintln!("warning: {name} is compressed in the APK, so all of it is kept in memory");
    let mut bytes = Vec::with_capacity(entry.length());
    entry.read_to_end(&mut bytes).with_context(|| name.clone())?;
    Ok(Asset::from_source(name, bytes)?)
}
