//! Times whole frames on the GPU, the gaps between passes included.

use std::time::Instant;

use anyhow::{Result, ensure};
use nanomesh_runtime::Headless;

/// Milliseconds of one frame.
#[derive(Clone, Copy)]
pub struct FrameTime {
    pub gpu: f64,
    /// Recording and submitting.
    pub cpu: f64,
}

pub struct Clock {
    pub gpu: Headless,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Clock {
    pub fn new(gpu: Headless) -> Result<Self> {
        ensure!(
            gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY),
            "this adapter has no timestamps"
        );
        let queries = gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2,
        });
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let resolved = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16,
            usage,
            mapped_at_creation: false,
        });
        Ok(Self { gpu, queries, resolved })
    }

    /// Records a frame, submits it and waits for it.
    pub fn time(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<()>,
    ) -> Result<FrameTime> {
        let start = Instant::now();
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.stamp(&mut encoder, 0);
        record(&mut encoder)?;
        self.stamp(&mut encoder, 1);
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        self.gpu.queue.submit([encoder.finish()]);
        let cpu = start.elapsed().as_secs_f64() * 1e3;
        let ticks = self.gpu.read_buffer::<u64>(&self.resolved);
        Ok(FrameTime {
            gpu: ticks[1].saturating_sub(ticks[0]) as f64
                * f64::from(self.gpu.queue.get_timestamp_period())
                * 1e-6,
            cpu,
        })
    }

    fn stamp(&self, encoder: &mut wgpu::CommandEncoder, index: u32) {
        let writes = wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(index),
        };
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: None,
            timestamp_writes: Some(writes),
        });
    }
}
