//! One wgpu sampler per distinct glTF sampler.

use nanomesh_format::{Filter, Sampler, Wrap};
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;

pub(crate) struct Samplers {
    device: wgpu::Device,
    anisotropy: u16,
    made: FxHashMap<Sampler, wgpu::Sampler>,
}

impl Samplers {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let anisotropy = gpu.capabilities.anisotropy;
        let mut samplers =
            Self { device: gpu.device.clone(), anisotropy, made: FxHashMap::default() };
        samplers.prepare(Sampler::default());
        samplers
    }

    /// The sampler must have been prepared.
    pub fn get(&self, sampler: Sampler) -> &wgpu::Sampler {
        &self.made[&sampler]
    }

    pub(super) fn prepare(&mut self, sampler: Sampler) {
        let [address_mode_u, address_mode_v] =
            [sampler.wrap_u, sampler.wrap_v].map(|wrap| match wrap {
                Wrap::Repeat => wgpu::AddressMode::Repeat,
                Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
                Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
            });
        let [mag_filter, min_filter] = [sampler.mag, sampler.min].map(|filter| match filter {
            Filter::Linear => wgpu::FilterMode::Linear,
            Filter::Nearest => wgpu::FilterMode::Nearest,
        });
        let smooth = [sampler.mag, sampler.min] == [Filter::Linear; 2];
        self.made.entry(sampler).or_insert_with(|| {
            self.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u,
                address_mode_v,
                mag_filter,
                min_filter,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                anisotropy_clamp: if smooth { self.anisotropy } else { 1 },
                ..Default::default()
            })
        });
    }
}
