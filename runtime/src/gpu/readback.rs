//! Brings bytes back from the GPU some frames later, without waiting.

use std::sync::{Arc, Mutex, OnceLock};

use bytemuck::Pod;

use super::Recorder;

/// How many idle staging buffers are kept.
const POOL_SIZE: usize = 16;

pub(super) type StagingPool = Arc<Mutex<Vec<wgpu::Buffer>>>;

/// Values on their way from the GPU. They arrive during a later submission or device poll.
pub(crate) struct Readback<T>(Arc<OnceLock<Vec<T>>>);

impl<T> Readback<T> {
    /// The values, once they have arrived; none at all if the device was lost.
    pub fn get(&self) -> Option<&[T]> {
        self.0.get().map(Vec::as_slice)
    }
}

impl Recorder<'_> {
    /// Reads `count` values of `buffer` as they are at this point of the frame.
    pub fn read_back<T: Pod + Send + Sync>(
        &mut self,
        buffer: &wgpu::Buffer,
        byte_offset: u64,
        count: usize,
    ) -> Readback<T> {
        let bytes = (count * size_of::<T>()) as u64;
        let staging = self.staging_buffer(bytes);
        self.encoder.copy_buffer_to_buffer(buffer, byte_offset, &staging, 0, bytes);
        let values = Arc::new(OnceLock::new());
        let (arrived, pool, mapped) = (values.clone(), self.gpu.staging.clone(), staging.clone());
        self.encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |result| {
            let view = result.ok().and_then(|()| mapped.get_mapped_range(..).ok());
            let Some(view) = view else { return drop(arrived.set(Vec::new())) };
            let _ = arrived.set(bytemuck::pod_collect_to_vec(&view[..bytes as usize]));
            drop(view);
            mapped.unmap();
            if let Ok(mut pool) = pool.lock() {
                pool.insert(0, mapped);
                pool.truncate(POOL_SIZE);
            }
        });
        Readback(values)
    }

    fn staging_buffer(&self, bytes: u64) -> wgpu::Buffer {
        let size = bytes.max(256).next_power_of_two();
        let reused = self.gpu.staging.lock().ok().and_then(|mut pool| {
            let index = pool.iter().position(|buffer| buffer.size() == size)?;
            Some(pool.remove(index))
        });
        reused.unwrap_or_else(|| create_staging(&self.gpu.device, size))
    }
}

pub(crate) fn create_staging(device: &wgpu::Device, size: u64) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("readback"),
        size,
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}
