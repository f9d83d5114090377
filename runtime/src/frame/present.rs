//! Writes a view's picture, or its depth, into the host's targets.

use nanomesh_shaders::passes::post::{exposure, present};
use nanomesh_shaders::{self as shaders, DISPLAY_COLOR, DISPLAY_DIRECTION, DISPLAY_LIGHT};
use wgpu::TextureFormat;

use crate::gpu::{
    Gpu, PipelineKey, RasterState, Recorder, Resources, Shader, bind, clear_color, depth_target,
};
use crate::settings::{DebugView, Exposure, ViewMode};
use crate::stats::Pass;

const METER: Shader<exposure::Main> = Shader::compute(exposure::Main);
/// How far the exposure moves towards its goal in a frame.
const ADAPTATION: f32 = 0.06;

/// Where and how a picture is shown.
#[derive(Clone, Copy)]
pub(crate) struct Screen<'a> {
    pub target: &'a wgpu::TextureView,
    /// That of the target's view, which need not be its texture's.
    pub format: TextureFormat,
    pub exposure: Exposure,
}

impl Screen<'_> {
    /// One of several mips may be of any size.
    pub(super) fn is_of_size(&self, size: glam::UVec2) -> bool {
        let texture = self.target.texture();
        texture.mip_level_count() == 1 && size == (texture.width(), texture.height()).into()
    }
}

/// A view's result.
#[derive(Clone)]
pub(super) struct Picture {
    pub texture: wgpu::TextureView,
    pub mode: ViewMode,
    /// What its radiance has been multiplied by.
    pub pre_exposure: f32,
    pub antialiased: bool,
}

pub(super) struct Display {
    /// Whether there is an exposure to adapt from.
    pub adapted: bool,
    uniform: wgpu::Buffer,
    /// As `package::post::tone` reads it.
    pub metered: wgpu::Buffer,
}

impl Display {
    pub fn new(gpu: &Gpu) -> Self {
        let uniform = gpu.uniform_buffer::<shaders::Display>("display");
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::UNIFORM;
        let metered = gpu.buffer("metered exposure", 8, usage);
        gpu.queue.write_buffer(&metered, 0, &1f32.to_le_bytes());
        Self { adapted: false, uniform, metered }
    }

    /// Sets up to show `picture`, with the exposure that suits `metered`.
    pub fn expose(
        &mut self,
        recorder: &mut Recorder,
        screen: Screen,
        picture: &Picture,
        metered: &Picture,
    ) {
        let Screen { format, exposure, .. } = screen;
        let (mode, automatic) = match picture.mode {
            ViewMode::Debug(DebugView::Depth) => (DISPLAY_LIGHT, true),
            ViewMode::Debug(DebugView::Normals) => (DISPLAY_DIRECTION, false),
            ViewMode::Debug(_) => (DISPLAY_COLOR, false),
            ViewMode::Lit | ViewMode::Lighting(_) => (DISPLAY_LIGHT, exposure.automatic),
        };
        let adapted = std::mem::replace(&mut self.adapted, automatic);
        let uniform = shaders::Display {
            mode,
            encode_srgb: (!format.has_srgb_suffix() && !is_float(format)).into(),
            exposure: exposure.stops.exp2() / picture.pre_exposure,
            adaptation: if adapted { ADAPTATION } else { 1.0 },
            stored_stops: metered.pre_exposure.log2(),
            antialiased: picture.antialiased.into(),
            ..Default::default()
        };
        recorder.write(&self.uniform, 0, &[uniform]);
        if automatic {
            let resources = (self.resources(), bind!(picture: &metered.texture));
            recorder.compute(Pass::ToneMap).dispatch(METER, resources, [1; 3]);
        } else {
            recorder.write(&self.metered, 0, &[uniform.exposure]);
        }
    }

    pub fn show(&mut self, recorder: &mut Recorder, screen: Screen, picture: &Picture) {
        self.expose(recorder, screen, picture, picture);
        let mut render = recorder.render(Pass::ToneMap, clear_color(screen.target), None);
        render.bind(show(screen.format), (self.resources(), bind!(picture: &picture.texture)));
        render.pass.draw(0..3, 0..1);
    }

    pub fn resources(&self) -> impl Resources {
        bind!(display: &self.uniform, metered: &self.metered)
    }
}

fn show(format: TextureFormat) -> Shader<(present::Corner, present::Show)> {
    let state = RasterState { color: Some(format), ..Default::default() };
    Shader::raster(present::Corner, present::Show, state)
}

pub(super) fn pipelines(format: TextureFormat) -> [PipelineKey; 2] {
    [METER.key, show(format).key]
}

/// With no `depth`, it only clears.
pub(crate) fn copy_depth(
    recorder: &mut Recorder,
    depth: Option<&wgpu::TextureView>,
    target: &wgpu::TextureView,
) {
    let mut render = recorder.render(Pass::CopyDepth, None, depth_target(target, true));
    if let Some(source) = depth {
        let depth = Some((target.texture().format(), wgpu::CompareFunction::Always));
        let state = RasterState { depth, ..Default::default() };
        render
            .bind(Shader::raster(present::Corner, present::CopyDepth, state), bind!(depth: source));
        render.pass.draw(0..3, 0..1);
    }
}

fn is_float(format: TextureFormat) -> bool {
    matches!(
        format,
        TextureFormat::Rgba16Float | TextureFormat::Rgba32Float | TextureFormat::Rg11b10Ufloat
    )
}
