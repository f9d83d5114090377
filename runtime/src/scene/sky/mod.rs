//! The sky: a colour, or an image that is filtered ahead of time.

mod filter;

use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4};
use half::f16;
use nanomesh_shaders as shaders;
use wgpu::util::DeviceExt;

use super::Scene;
use crate::Error;
use crate::gpu::{Bindings, Gpu, Recorder, texture_descriptor};

/// Light from infinitely far away, which is also the background.
#[derive(Clone, Debug)]
pub struct Sky {
    record: shaders::Sky,
    /// The size of the first mip, and the texels of all.
    image: Option<(UVec2, Arc<[[f16; 4]]>)>,
}

impl Sky {
    /// The same radiance from every direction.
    pub fn color(radiance: Vec3) -> Self {
        let mut harmonics = [Vec4::ZERO; 9];
        harmonics[0] = radiance.extend(0.0);
        Self { record: shaders::Sky { harmonics, tint: radiance, last_mip: 0.0 }, image: None }
    }

    /// A latitude-longitude image of linear radiance, rows from the zenith down, with +X at its
    /// middle. Filtering it takes up to a second, so a game does it on a thread of its own.
    pub fn image(width: u32, height: u32, pixels: &[[f32; 3]]) -> Result<Self, Error> {
        if pixels.is_empty() || pixels.len() as u64 != u64::from(width) * u64::from(height) {
            return Err(Error::Invalid(
                "a sky image needs width times height pixels, and at least one",
            ));
        }
        let pyramid = filter::Pyramid::new(UVec2::new(width, height), pixels);
        // The texture holds half floats, so what they cannot hold goes into the tint.
        let scale = (pyramid.peak() / 6e4).max(1.0);
        let half = |color: Vec3| (color / scale).extend(1.0).to_array().map(f16::from_f32);
        let last_mip = filter::LAST_MIP as f32;
        Ok(Self {
            record: shaders::Sky {
                harmonics: pyramid.harmonics(),
                tint: Vec3::splat(scale),
                last_mip,
            },
            image: Some((pyramid.size(), pyramid.glossy_mips().map(half).collect())),
        })
    }

    /// The same sky, `factor` times as bright.
    #[must_use]
    pub fn scaled(mut self, factor: f32) -> Self {
        self.record.tint *= factor;
        self.record.harmonics = self.record.harmonics.map(|term| term * factor);
        self
    }
}

pub(super) struct SkyState {
    sky: Sky,
    version: u64,
    uploaded: u64,
    uniform: wgpu::Buffer,
    texture: wgpu::TextureView,
    sampler: wgpu::Sampler,
}

impl SkyState {
    pub fn new(gpu: &Gpu) -> Self {
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        let sky = Sky::color(Vec3::ZERO);
        let (uniform, texture) =
            (gpu.uniform_buffer::<shaders::Sky>("sky"), create_texture(gpu, &sky));
        Self { sky, version: 0, uploaded: 0, uniform, texture, sampler }
    }

    pub fn flush(&mut self, recorder: &mut Recorder) {
        if std::mem::replace(&mut self.uploaded, self.version) != self.version {
            recorder.write(&self.uniform, 0, &[self.sky.record]);
            self.texture = create_texture(recorder.gpu, &self.sky);
        }
    }

    pub fn bindings(&self) -> Bindings {
        Bindings::new()
            .with("sky", &self.uniform)
            .with("sky_texture", &self.texture)
            .with("sky_sampler", &self.sampler)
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

impl Scene {
    /// Replaces the sky, which is black at first.
    pub fn set_sky(&mut self, sky: Sky) {
        (self.sky.sky, self.sky.version, self.edited) = (sky, self.sky.version + 1, true);
    }

    /// Changes whenever the sky does.
    pub(crate) fn sky_version(&self) -> u64 {
        self.sky.version
    }

    /// The sky's radiance, if it is the same everywhere.
    pub(crate) fn sky_color(&self) -> Option<Vec3> {
        self.sky.sky.image.is_none().then_some(self.sky.sky.record.tint)
    }
}
