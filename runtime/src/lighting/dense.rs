//! The dense part of a volume: its radiance mips, and light that propagates through its air.

use nanomesh_shaders::lighting::{Cones, DensePass};
use nanomesh_shaders::passes::lighting::{mips, propagate};
use nanomesh_shaders::{EntryPoint, NONE, stage};

use super::inject::Faces;
use super::targets::linear_sampler;
use crate::gpu::{Gpu, PipelineKey, Recorder, Resources, Shader, bind, texture_descriptor};
use crate::settings::{ConeSettings, FADE, bounded};
use crate::stats::Pass;

const FROM_FACES: Shader<mips::FromFaces> = Shader::compute(mips::FromFaces);
const FROM_FINER: Shader<mips::FromFiner> = Shader::compute(mips::FromFiner);
const SPREAD: Shader<propagate::Spread> = Shader::compute(propagate::Spread);
const ABSORB: Shader<propagate::Absorb> = Shader::compute(propagate::Absorb);
const TEXEL_BYTES: u32 = 8;

pub fn pipelines(propagates: bool) -> impl Iterator<Item = PipelineKey> {
    let propagation = [SPREAD.key, ABSORB.key].into_iter().filter(move |_| propagates);
    propagation.chain([FROM_FACES.key, FROM_FINER.key])
}

/// Where one mip of one level lies in the scratch buffer, in texels.
#[derive(Clone, Copy, Default)]
struct Mip {
    side: u32,
    offset: u32,
    pitch: u32,
}

impl Mip {
    fn end(&self) -> u32 {
        self.offset + self.pitch * self.side * self.side
    }

    /// Mip 1 and all coarser ones.
    fn chain(resolution: u32) -> impl Iterator<Item = Self> {
        let row = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / TEXEL_BYTES;
        let at =
            move |side: u32, offset| Self { side, offset, pitch: (6 * side).next_multiple_of(row) };
        let coarser = move |mip: &Self| (mip.side > 1).then(|| at(mip.side / 2, mip.end()));
        std::iter::successors(Some(at(resolution / 2, 0)), coarser)
    }
}

pub struct Dense {
    resolution: u32,
    levels: u32,
    propagates: bool,
    mips: wgpu::TextureView,
    sampler: wgpu::Sampler,
    /// One level's mips, or two steps of its propagation.
    scratch: wgpu::Buffer,
    pass: wgpu::Buffer,
    cones: wgpu::Buffer,
}

impl Dense {
    pub fn new(gpu: &Gpu, resolution: u32, levels: u32, propagates: bool) -> Self {
        let size = glam::UVec3::new(6, 1, levels) * (resolution / 2);
        let (format, usage) = (wgpu::TextureFormat::Rgba16Float, wgpu::TextureUsages::COPY_DST);
        let mips = gpu.device.create_texture(&wgpu::TextureDescriptor {
            dimension: wgpu::TextureDimension::D3,
            mip_level_count: resolution.ilog2(),
            ..texture_descriptor("radiance mips", size, format, usage)
        });
        let air = if propagates { resolution.pow(3) } else { 0 };
        let texels = Mip::chain(resolution).map(|mip| mip.end()).fold(air, u32::max);
        let scratch = gpu.storage_buffer("dense scratch", u64::from(texels * TEXEL_BYTES));
        let (pass, cones) =
            (gpu.uniform_buffer::<DensePass>("dense"), gpu.uniform_buffer::<Cones>("cones"));
        let (mips, sampler) = (mips.create_view(&Default::default()), linear_sampler(gpu, None));
        Self { resolution, levels, propagates, mips, sampler, scratch, pass, cones }
    }

    pub fn resources(&self) -> impl Resources {
        let Self { mips, sampler, scratch, pass, cones, .. } = self;
        let traced = bind!(radiance_mips: mips, radiance_sampler: sampler, cones: cones);
        (traced, bind!(texels: scratch, air_light: scratch, dense: pass))
    }

    pub fn suits(&self, resolution: u32, levels: u32, propagates: bool) -> bool {
        (self.resolution, self.levels, self.propagates) == (resolution, levels, propagates)
    }

    pub fn bytes(&self) -> u64 {
        let texels: u32 = Mip::chain(self.resolution).map(|mip| 6 * mip.side.pow(3)).sum();
        u64::from(texels * self.levels) * u64::from(TEXEL_BYTES) + self.scratch.size()
    }

    pub fn configure(&self, recorder: &mut Recorder, settings: &ConeSettings) {
        let cones = Cones {
            first_step: bounded(settings.first_step, 0.1, 64.0),
            step_scale: bounded(settings.step_scale, 1.0, 4.0),
            max_steps: settings.max_steps.min(256),
            spread: (bounded(settings.cone_angle, 0.0, 120.0).to_radians() * 0.5).tan(),
            intensity: bounded(settings.intensity, 0.0, 1e4),
            opacity_power: bounded(settings.opacity_power, 0.1, 10.0),
            fade_cells: self.resolution as f32 * FADE,
            padding: 0,
        };
        recorder.write(&self.cones, 0, &[cones]);
    }

    /// Adds to the faces' direct light what they reflect of it after it has spread.
    pub fn propagate(&self, recorder: &mut Recorder, faces: &Faces, settings: &ConeSettings) {
        let (side, attenuation) = (self.resolution, bounded(settings.attenuation, 0.0, 1.0));
        for level in 0..self.levels {
            let mut pass =
                DensePass { level, side, attenuation, source: NONE, ..Default::default() };
            for step in 0..settings.propagation_steps.min(16) {
                pass.destination = step % 2 * side.pow(3);
                self.dispatch(recorder, faces, SPREAD, pass, [side / 4; 3]);
                pass.source = pass.destination;
            }
            recorder.write(&self.pass, 0, &[pass]);
            faces.relight(recorder, ABSORB, self.resources());
        }
    }

    /// Filters the faces' light into the mips.
    pub fn filter(&self, recorder: &mut Recorder, faces: &Faces) {
        for level in 0..self.levels {
            let mut finer: Option<Mip> = None;
            for mip in Mip::chain(self.resolution) {
                let pass = DensePass {
                    level,
                    side: mip.side,
                    source: finer.unwrap_or_default().offset,
                    source_pitch: finer.unwrap_or_default().pitch,
                    destination: mip.offset,
                    destination_pitch: mip.pitch,
                    ..Default::default()
                };
                let workgroups = |runs| {
                    [runs * mip.side, mip.side, mip.side].map(|texels: u32| texels.div_ceil(4))
                };
                match finer {
                    Some(_) => self.dispatch(recorder, faces, FROM_FINER, pass, workgroups(6)),
                    None => self.dispatch(recorder, faces, FROM_FACES, pass, workgroups(1)),
                }
                finer = Some(mip);
            }
            (0..)
                .zip(Mip::chain(self.resolution))
                .for_each(|(i, mip)| self.copy(recorder, level, i, mip));
        }
    }

    fn dispatch(
        &self,
        recorder: &mut Recorder,
        faces: &Faces,
        shader: Shader<impl EntryPoint<Stage = stage::Compute>>,
        pass: DensePass,
        workgroups: [u32; 3],
    ) {
        recorder.write(&self.pass, 0, &[pass]);
        let resources = (self.resources(), faces.buffers.resources());
        recorder.compute(Pass::GiVolume).dispatch(shader, resources, workgroups);
    }

    fn copy(&self, recorder: &mut Recorder, level: u32, mip_level: u32, mip: Mip) {
        let layout = wgpu::TexelCopyBufferLayout {
            offset: u64::from(mip.offset * TEXEL_BYTES),
            bytes_per_row: Some(mip.pitch * TEXEL_BYTES),
            rows_per_image: Some(mip.side),
        };
        let origin = wgpu::Origin3d { x: 0, y: 0, z: level * mip.side };
        recorder.encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer: &self.scratch, layout },
            wgpu::TexelCopyTextureInfo { mip_level, origin, ..self.mips.texture().as_image_copy() },
            wgpu::Extent3d {
                width: 6 * mip.side,
                height: mip.side,
                depth_or_array_layers: mip.side,
            },
        );
    }
}
