//! The buffer that holds resident pages.

use crate::gpu::{Gpu, Recorder};

pub(super) struct Pool(pub wgpu::Buffer);

impl Pool {
    pub fn new(gpu: &Gpu) -> Self {
        Self(gpu.storage_buffer("pool", 4))
    }

    /// Grows to `words`, keeping what it holds, or gives its memory back at 0.
    pub fn fit(&mut self, recorder: &mut Recorder, words: u32) {
        let (bytes, held) = (4 * u64::from(words), self.0.size());
        if bytes > held || (bytes == 0 && held > 16) {
            let old = std::mem::replace(&mut self.0, recorder.gpu.storage_buffer("pool", bytes));
            recorder.encoder.copy_buffer_to_buffer(&old, 0, &self.0, 0, held.min(self.0.size()));
        }
    }
}
