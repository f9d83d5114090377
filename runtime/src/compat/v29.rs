//! wgpu 29.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use wgpu::{Buffer, BufferSize, BufferView, BufferViewMut, CommandEncoder, Device, Limits};
use wgpu::{TextureDescriptor, TextureFormat, TextureUsages, util};

pub const TRANSIENT: TextureUsages = TextureUsages::TRANSIENT;

/// With `count` storage buffers in every stage.
pub fn with_storage_buffers(count: u32, limits: Limits) -> Limits {
    Limits { max_storage_buffers_per_shader_stage: count, ..limits }
}

/// A 2D texture without mips, for `..` to fill in what a literal does not name.
pub fn plain_texture(format: TextureFormat) -> TextureDescriptor<'static> {
    TextureDescriptor {
        label: None,
        size: Default::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::empty(),
        view_formats: &[],
    }
}

/// This release's GL guesses how a texture will be bound, from the number of its layers.
pub fn bound_as_array(texture: TextureDescriptor) -> TextureDescriptor {
    texture
}

/// All of a buffer that has been mapped.
pub fn mapped(buffer: &Buffer) -> Option<BufferView> {
    Some(buffer.get_mapped_range(..))
}

/// This release's belt may be recalled only after its encoder is submitted, and the host does not
/// say when that is. So each encoder takes a belt with it, and gives it back once the GPU is done.
pub struct StagingBelt {
    device: Device,
    chunk_bytes: u64,
    open: Option<util::StagingBelt>,
    /// The oldest first, since its chunks have had the longest to be mapped again.
    returned: Arc<Mutex<VecDeque<util::StagingBelt>>>,
}

impl StagingBelt {
    pub fn new(device: Device, chunk_bytes: u64) -> Self {
        Self { device, chunk_bytes, open: None, returned: Arc::default() }
    }

    pub fn write_buffer(
        &mut self,
        encoder: &mut CommandEncoder,
        target: &Buffer,
        offset: u64,
        size: BufferSize,
    ) -> BufferViewMut {
        let belt = self.open.get_or_insert_with(|| {
            let used = self.returned.lock().ok().and_then(|mut belts| belts.pop_front());
            used.unwrap_or_else(|| util::StagingBelt::new(self.device.clone(), self.chunk_bytes))
        });
        belt.write_buffer(encoder, target, offset, size)
    }

    pub fn finish_and_recall_on_submit(&mut self, encoder: &CommandEncoder) {
        let (Some(mut belt), returned) = (self.open.take(), self.returned.clone()) else { return };
        belt.finish();
        encoder.on_submitted_work_done(move || {
            belt.recall();
            if let Ok(mut belts) = returned.lock() {
                belts.push_back(belt);
            }
        });
    }
}
