//! One wgpu sampler per distinct glTF sampler.

use nanomesh_format::{Filter, Sampler, Wrap};
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;

/// It rounds to the finest mip. At zero, a minified texture would get the filter for magnifying.
const FINEST_MIP_ONLY: f32 = 0.25;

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
        let (min, between_mips) = sampler.min.parts();
        let [mag_filter, min_filter] = [sampler.mag, min].map(|filter| match filter {
            Filter::Linear => wgpu::FilterMode::Linear,
            Filter::Nearest => wgpu::FilterMode::Nearest,
        });
        let mipmap_filter = match between_mips {
            Some(Filter::Linear) => wgpu::MipmapFilterMode::Linear,
            _ => wgpu::MipmapFilterMode::Nearest,
        };
        let smooth = [Some(sampler.mag), Some(min), between_mips] == [Some(Filter::Linear); 3];
        self.made.entry(sampler).or_insert_with(|| {
            self.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u,
                address_mode_v,
                mag_filter,
                min_filter,
                mipmap_filter,
                lod_max_clamp: if between_mips.is_some() { 32.0 } else { FINEST_MIP_ONLY },
                anisotropy_clamp: if smooth { self.anisotropy } else { 1 },
                ..Default::default()
            })
        });
    }
}
