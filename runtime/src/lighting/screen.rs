//! What lies between a tracer and shading: the guide, the reflections, and the one texture that
//! shading reads. All have a texel for a small square of pixels.

use glam::UVec2;
use nanomesh_shaders::Flags;
use nanomesh_shaders::lighting::Guide;
use nanomesh_shaders::passes::lighting::{reflect, resolve, survey};
use wgpu::{TextureFormat, TextureUsages};

use super::inputs::LitView;
use super::probes::{self, Probes};
use super::world::World;
use crate::gpu::{Gpu, PipelineKey, Recorder, Resources, Shader, bind, workgroups_8x8};
use crate::settings::{Gi, Profile};
use crate::stats::Pass;

const SURVEY: Shader<survey::GuideTexels> = Shader::compute(survey::GuideTexels);
const REFLECT: Shader<reflect::Main> = Shader::compute(reflect::Main);
const RESOLVE: Shader<resolve::Main> = Shader::compute(resolve::Main);
/// The square root of the most texels: a quarter of 1920×1080 on `desktop`, and a sixteenth on
/// `mobile`, which never takes over a quarter of the pixels.
const MOST_TEXELS: [f32; 2] = [730.0, 365.0];
/// On `desktop` and on `mobile`.
const SSAO_TAPS: [u32; 2] = [6, 4];
const FACE_TAPS: [u32; 2] = [4, 1];

/// `has_volume` says whether there may be one.
pub fn pipelines(gi: Gi, has_volume: bool, deformation: Flags) -> [PipelineKey; 4] {
    let [plain, glossy] = [false, has_volume].map(|on| REFLECT.with(Flags::GLOSSY.when(on)).key);
    [SURVEY.with(deformation).key, plain, glossy, RESOLVE.with(probes::tracer(gi)).key]
}

/// This frame's guide.
pub fn plan(lit: &LitView) -> Guide {
    let mobile = lit.context.settings.profile == Profile::Mobile;
    let side = lit.view.size.as_vec2().element_product().sqrt();
    let stride = ((side / MOST_TEXELS[usize::from(mobile)]).ceil() as u32).max(1 + mobile as u32);
    let shows_light = lit.view.has_history != 0 && lit.debug.is_none();
    Guide {
        size: lit.view.size.map(|pixels| pixels.div_ceil(stride)),
        stride,
        texels_per_pixel: 1.0 / stride as f32,
        ssao_taps: SSAO_TAPS[usize::from(mobile)],
        face_taps: FACE_TAPS[usize::from(mobile)],
        picture_scale: if shows_light { lit.last_picture.scale } else { 0.0 },
        ..Default::default()
    }
}

/// One view's textures.
pub struct Screen {
    pub size: UVec2,
    uniform: wgpu::Buffer,
    surfaces: wgpu::TextureView,
    reflections: wgpu::TextureView,
    indirect: wgpu::TextureView,
}

impl Screen {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let texture =
            |label, format| gpu.texture(label, size, format, TextureUsages::STORAGE_BINDING);
        Self {
            size,
            uniform: gpu.uniform_buffer::<Guide>("guide"),
            surfaces: texture("guide", TextureFormat::R32Uint),
            reflections: texture("reflections", TextureFormat::R32Uint),
            indirect: texture("indirect light", TextureFormat::Rgba32Uint),
        }
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.size.element_product()) * (4 + 4 + 16)
    }

    pub fn resources(&self) -> impl Resources {
        let Self { uniform, surfaces, indirect, .. } = self;
        bind!(guide: uniform, guide_surfaces: surfaces, indirect_texels: indirect)
    }

    /// Until voxels have come there is nothing to reflect, and the probes are empty.
    pub fn resolve(
        &self,
        recorder: &mut Recorder,
        lit: &LitView,
        (world, probes): (&World, &Probes),
        guide: Guide,
    ) {
        recorder.write(&self.uniform, 0, &[guide]);
        let own = bind!(
            new_guide: &self.surfaces,
            new_reflections: &self.reflections,
            reflections: &self.reflections,
            new_indirect: &self.indirect,
            last_picture: lit.last_picture.texture,
        );
        let resources =
            &(own, self.resources(), probes.resources(), world.resources(), lit.resources());
        let workgroups = workgroups_8x8(self.size);
        let survey = SURVEY.with(lit.context.deformation());
        recorder.compute(Pass::GiGuide).dispatch(survey, resources, workgroups);
        if world.voxels.have_come() {
            let reflect = REFLECT.with(Flags::GLOSSY.when(world.dense.is_some()));
            recorder.compute(Pass::GiReflect).dispatch(reflect, resources, workgroups);
        }
        let resolve = RESOLVE.with(probes::tracer(lit.settings().gi));
        recorder.compute(Pass::GiResolve).dispatch(resolve, resources, workgroups);
    }
}
