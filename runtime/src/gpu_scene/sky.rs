//! The sky on the GPU.

use glam::{UVec2, Vec3};
use half::f16;
use wgpu::util::DeviceExt;

use crate::gpu::{Gpu, Recorder, Resources, bind, texture_descriptor};
use crate::scene::Sky;

pub(crate) struct GpuSky {
    shown: Sky,
    uniform: wgpu::Buffer,
    texture: wgpu::TextureView,
    sampler: wgpu::Sampler,
}

impl GpuSky {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        let (shown, uniform) =
            (Sky::color(Vec3::ZERO), gpu.uniform_buffer::<nanomesh_shaders::Sky>("sky"));
        Self { texture: create_texture(gpu, &shown), shown, uniform, sampler }
    }

    /// A sky that only changes its colour or brightness keeps its texture.
    pub(super) fn show(&mut self, recorder: &mut Recorder, sky: &Sky) {
        recorder.write(&self.uniform, 0, &[sky.record]);
        let texels = |sky: &Sky| sky.image.as_ref().map(|(_, texels)| texels.as_ptr());
        if texels(sky) != texels(&self.shown) {
            self.texture = create_texture(recorder.gpu, sky);
        }
        self.shown = sky.clone();
    }

    /// Its mean radiance, in the brightest channel.
    pub fn brightness(&self) -> f32 {
        self.shown.record.harmonics[0].truncate().max_element()
    }

    pub fn resources(&self) -> impl Resources {
        bind!(sky: &self.uniform, sky_texture: &self.texture, sky_sampler: &self.sampler)
    }
}

fn create_texture(gpu: &Gpu, sky: &Sky) -> wgpu::TextureView {
    let (size, texels) = sky.image.clone().unwrap_or((UVec2::ONE, [[f16::ONE; 4]].into()));
    let format = wgpu::TextureFormat::Rgba16Float;
    let descriptor = wgpu::TextureDescriptor {
        mip_level_count: sky.record.last_mip as u32 + 1,
        ..texture_descriptor("sky", size.extend(1), format, wgpu::TextureUsages::COPY_DST)
    };
    let texels = bytemuck::cast_slice(&texels);
    let texture =
        gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), texels);
    texture.create_view(&Default::default())
}
