//! The binary side of a glTF file: buffers, views and accessors.

mod accessor;
mod compressed;
pub(super) mod draco;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

pub(super) use accessor::{Accessor, Rows};
use compressed::CompressedView;
use gltf::json::buffer::View;
use rayon::prelude::*;

use super::error::{Result, Within, check_limit, get, invalid};
use super::file::json::{Document, extension};
use super::file::{Bytes, Purpose, Reader};
use crate::limits;

/// A parsed glTF file with its buffers loaded.
pub(super) struct Gltf {
    pub json: Document,
    buffers: Vec<Bytes>,
    /// Per buffer view, its contents if it was compressed.
    decompressed: Vec<Option<Vec<u32>>>,
    claimed_bytes: AtomicU64,
    allowed_bytes: u64,
}

impl Gltf {
    pub fn open(path: &Path, reader: &mut Reader) -> Result<Self> {
        let (json, binary) = reader.document(path)?;
        let compressed = json.buffer_views.iter().map(compression).collect::<Result<Vec<_>>>()?;
        let buffers =
            load_buffers(&json, &compressed, binary, |uri| reader.uri(path, uri, Purpose::Buffer))?;
        let mut gltf = Self {
            json,
            buffers,
            decompressed: Vec::new(),
            claimed_bytes: AtomicU64::new(0),
            allowed_bytes: limits::decoded_bytes(reader.bytes_read()),
        };
        compressed.iter().flatten().try_for_each(|view| gltf.claim(view.decoded_len()))?;
        gltf.decompressed = map_in_order(&compressed, |index, view| {
            let decode = |view: &CompressedView| {
                view.decode(gltf.range(view.buffer, view.byte_offset, view.byte_length)?)
            };
            view.as_ref().map(decode).transpose().within("buffer view", index, None)
        })?;
        (0..compressed.len()).try_for_each(|view| gltf.view(view).map(drop))?;
        Ok(gltf)
    }

    /// Accounts for `bytes` that are about to be allocated on the file's word.
    pub fn claim(&self, bytes: u64) -> Result<()> {
        let what = "bytes of decoded data, for a file of this size,";
        check_limit(what, bytes, self.allowed_bytes)?;
        let total = self.claimed_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        check_limit(what, total, self.allowed_bytes)
    }

    fn range(&self, buffer: usize, offset: u64, length: u64) -> Result<&[u8]> {
        let bytes = get(&self.buffers, "buffer", buffer)?;
        let end = offset.saturating_add(length);
        if end > bytes.len() as u64 {
            let has = bytes.len();
            return Err(invalid!("it ends at byte {end}, but buffer {buffer} has only {has}"));
        }
        Ok(&bytes[offset as usize..end as usize])
    }

    /// The contents of a buffer view.
    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = get(&self.json.buffer_views, "buffer view", index)?;
        if let Some(words) = &self.decompressed[index] {
            return Ok(bytemuck::cast_slice(words));
        }
        let offset = view.byte_offset.unwrap_or_default().0;
        self.range(view.buffer.value(), offset, view.byte_length.0).within(
            "buffer view",
            index,
            None,
        )
    }
}

/// Maps in parallel, and reports the error of the first item that fails, whatever the timing.
pub(super) fn map_in_order<T: Sync, U: Send>(
    items: &[T],
    map: impl Fn(usize, &T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let results: Vec<_> = items.par_iter().enumerate().map(|(i, item)| map(i, item)).collect();
    results.into_iter().collect()
}

fn compression(view: &View) -> Result<Option<CompressedView>> {
    let others = view.extensions.as_ref().map(|extensions| &extensions.others);
    compressed::EXTENSIONS.iter().find_map(|name| extension(others, name).transpose()).transpose()
}

/// Loads the buffers that views read. The others, meshopt's fallbacks among them, stay empty.
fn load_buffers(
    json: &Document,
    compressed: &[Option<CompressedView>],
    binary: Option<Bytes>,
    mut read: impl FnMut(&str) -> Result<Bytes>,
) -> Result<Vec<Bytes>> {
    let mut buffers: Vec<Option<Bytes>> = vec![None; json.buffers.len()];
    for (index, (view, compressed)) in json.buffer_views.iter().zip(compressed).enumerate() {
        let id = compressed.as_ref().map_or(view.buffer.value(), |view| view.buffer);
        let buffer = get(&json.buffers, "buffer", id).within("buffer view", index, None)?;
        if buffers[id].is_none() {
            let uri = buffer.uri.as_deref().filter(|uri| !uri.is_empty());
            let bytes = match uri {
                Some(uri) => read(uri),
                None => binary.clone().ok_or_else(|| invalid!("it has no URI and no GLB chunk")),
            };
            let file = uri.filter(|uri| !uri.starts_with("data:"));
            buffers[id] = Some(bytes.within("buffer", id, file)?);
        }
    }
    Ok(buffers.into_iter().map(Option::unwrap_or_default).collect())
}
