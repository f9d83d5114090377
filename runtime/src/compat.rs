//! All that differs between wgpu 31 and, under the feature `wgpu-30`, the release before.

use wgpu::{Limits, TextureDescriptor, TextureFormat, TextureUsages};

/// With `count` storage buffers in every stage.
pub fn with_storage_buffers(count: u32, limits: Limits) -> Limits {
    Limits {
        max_storage_buffers_per_shader_stage: count,
        #[cfg(not(feature = "wgpu-30"))]
        max_storage_buffers_in_vertex_stage: count,
        #[cfg(not(feature = "wgpu-30"))]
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
        #[cfg(not(feature = "wgpu-30"))]
        texture_binding_view_dimension: None,
    }
}

/// GL must know beforehand that a texture will be bound as an array. The release before guesses that
/// from the number of layers.
pub fn bound_as_array(texture: TextureDescriptor) -> TextureDescriptor {
    TextureDescriptor {
        #[cfg(not(feature = "wgpu-30"))]
        texture_binding_view_dimension: Some(wgpu::TextureViewDimension::D2Array),
        ..texture
    }
}
