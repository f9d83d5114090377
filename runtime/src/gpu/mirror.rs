//! An array on the CPU whose changes are copied to a storage buffer.

use std::ops::Range;

use bytemuck::Pod;
use nanomesh_shaders::{PATCH_WORDS, passes::upload};

use super::{Gpu, Recorder, Shader, bind};
use crate::stats::Pass;

pub(crate) const SCATTER_PATCHES: Shader<upload::Main> = Shader::compute(upload::Main);
/// Beyond this many runs, one dispatch is cheaper than a copy each.
const MOST_COPIES: usize = 16;
/// Runs this few bytes apart are copied as one, gap included, which is cheaper than packing them.
const BRIDGED_BYTES: usize = 1024;

pub(crate) struct Mirror<T> {
    label: &'static str,
    items: Vec<T>,
    dirty: Vec<Range<u32>>,
    buffer: wgpu::Buffer,
    patches: Option<wgpu::Buffer>,
    limit: u32,
}

impl<T: Pod> Mirror<T> {
    pub fn new(gpu: &Gpu, label: &'static str) -> Self {
        Self {
            label,
            items: Vec::new(),
            dirty: Vec::new(),
            buffer: gpu.storage_buffer(label, size_of::<T>() as u64),
            patches: None,
            limit: (gpu.capabilities.storage_bytes / size_of::<T>() as u64) as u32,
        }
    }

    /// The most items that the device can bind.
    pub fn limit(&self) -> u32 {
        self.limit
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn bytes(&self) -> u64 {
        self.buffer.size()
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    /// Items to be changed. The array grows with zeros to hold them, within [`Self::limit`].
    pub fn edit(&mut self, range: Range<u32>) -> &mut [T] {
        if self.items.len() < range.end as usize {
            self.items.resize(range.end as usize, T::zeroed());
        }
        match self.dirty.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.dirty.push(range.clone()),
        }
        &mut self.items[range.start as usize..range.end as usize]
    }

    pub fn edit_one(&mut self, index: u32) -> &mut T {
        &mut self.edit(index..index + 1)[0]
    }

    pub fn flush(&mut self, recorder: &mut Recorder) {
        let mut runs = std::mem::take(&mut self.dirty);
        if size_of_val(&self.items[..]) as u64 > self.buffer.size() {
            let count = (self.items.len() * 3 / 2).min(self.limit as usize);
            self.buffer = recorder.gpu.storage_buffer(self.label, (count * size_of::<T>()) as u64);
            return recorder.write(&self.buffer, 0, &self.items);
        }
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let joins = next.start <= run.end + (BRIDGED_BYTES / size_of::<T>()) as u32;
            run.end = if joins { run.end.max(next.end) } else { run.end };
            joins
        });
        if runs.len() <= MOST_COPIES || !self.scatter(recorder, &runs) {
            for Range { start, end } in runs {
                let offset = u64::from(start) * size_of::<T>() as u64;
                recorder.write(&self.buffer, offset, &self.items[start as usize..end as usize]);
            }
        }
    }

    /// Returns false if the runs do not fit in one buffer.
    fn scatter(&mut self, recorder: &mut Recorder, runs: &[Range<u32>]) -> bool {
        let patches = self.pack_patches(runs);
        let bytes = size_of_val(&patches[..]) as u64;
        if bytes.next_power_of_two() > recorder.gpu.capabilities.storage_bytes {
            return false;
        }
        let enough = self.patches.take().filter(|buffer| buffer.size() >= bytes);
        let create = || recorder.gpu.storage_buffer("patches", bytes.next_power_of_two());
        let buffer = self.patches.insert(enough.unwrap_or_else(create));
        recorder.write(buffer, 0, &patches);
        let (resources, runs) = (bind!(patches: &*buffer, patched: &self.buffer), patches[0]);
        recorder.compute(Pass::Upload).dispatch(SCATTER_PATCHES, resources, [runs.min(4096), 1, 1]);
        true
    }

    fn pack_patches(&self, runs: &[Range<u32>]) -> Vec<u32> {
        let (words, stride): (&[u32], _) =
            (bytemuck::cast_slice(&self.items), size_of::<T>() as u32 / 4);
        let pieces = runs.iter().flat_map(|run| {
            let starts = (run.start * stride..run.end * stride).step_by(PATCH_WORDS as usize);
            starts.map(move |start| (start, PATCH_WORDS.min(run.end * stride - start)))
        });
        let count = pieces.clone().count();
        let mut patches = vec![count as u32; 1 + 3 * count];
        for (index, (start, length)) in pieces.enumerate() {
            let header = [start, patches.len() as u32, length];
            patches[1 + 3 * index..][..3].copy_from_slice(&header);
            patches.extend_from_slice(&words[start as usize..][..length as usize]);
        }
        patches
    }
}
