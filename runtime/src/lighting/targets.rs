//! Textures and samplers that several stages make alike.

use glam::UVec2;

use crate::gpu::Gpu;

/// Clamps to the edge and filters linearly, between mips too.
pub fn linear_sampler(gpu: &Gpu, compare: Option<wgpu::CompareFunction>) -> wgpu::Sampler {
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        compare,
        ..Default::default()
    })
}

/// A linear picture that compute shaders write.
pub fn picture(gpu: &Gpu, size: UVec2) -> wgpu::TextureView {
    let (format, usage) = (wgpu::TextureFormat::Rgba16Float, wgpu::TextureUsages::STORAGE_BINDING);
    gpu.texture("lighting picture", size, format, usage)
}
