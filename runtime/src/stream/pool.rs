//! The buffer that holds resident pages.

use std::ops::Range;

use crate::gpu::{Gpu, Ranges, Recorder};

/// All sizes are in words.
pub(crate) struct Pool {
    pub ranges: Ranges,
    /// What the device can bind.
    pub limit: u32,
    buffer: wgpu::Buffer,
}

impl Pool {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let limit = (gpu.max_storage_bytes() / 4) as u32;
        Self { ranges: Ranges::default(), limit, buffer: gpu.storage_buffer("pool", 4) }
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    /// Room for a page, if that leaves the pool within `budget`.
    pub(super) fn allocate(&mut self, words: u32, budget: u32) -> Option<Range<u32>> {
        let fits = self.ranges.used() + words <= budget;
        fits.then(|| self.ranges.allocate_within(words, budget))?
    }

    /// Makes the buffer as large as the ranges have grown.
    pub(super) fn fit_buffer(&mut self, recorder: &mut Recorder) {
        let bytes = 4 * u64::from(self.ranges.capacity());
        if bytes > self.buffer.size() {
            let old =
                std::mem::replace(&mut self.buffer, recorder.gpu.storage_buffer("pool", bytes));
            recorder.encoder.copy_buffer_to_buffer(&old, 0, &self.buffer, 0, old.size());
        }
    }

    pub(super) fn write(&self, recorder: &mut Recorder, at: u32, words: &[u32]) {
        recorder.write(&self.buffer, 4 * u64::from(at), words);
    }
}
