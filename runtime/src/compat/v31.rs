//! wgpu 31.

use wgpu::{Buffer, BufferView, Limits, TextureDescriptor, TextureFormat, TextureUsages};

pub use wgpu::util::StagingBelt;

pub const TRANSIENT: TextureUsages = TextureUsages::TRANSIENT_ATTACHMENT;

/// With `count` storage buffers in every stage.
pub fn with_storage_buffers(count: u32, limits: Limits) -> Limits {
    Limits {
        max_storage_buffers_per_shader_stage: count,
        max_storage_buffers_in_vertex_stage: count,
        max_storage_buffers_in_fragment_stage: count,
        ..limits
    }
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
        texture_binding_view_dimension: None,
    }
}

/// GL must know beforehand that a texture will be bound as an array.
pub fn bound_as_array(texture: TextureDescriptor) -> TextureDescriptor {
    let texture_binding_view_dimension = Some(wgpu::TextureViewDimension::D2Array);
    TextureDescriptor { texture_binding_view_dimension, ..texture }
}

/// All of a buffer that has been mapped; none if the device is lost.
pub fn mapped(buffer: &Buffer) -> Option<BufferView> {
    buffer.get_mapped_range(..).ok()
}
