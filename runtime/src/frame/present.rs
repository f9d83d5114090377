//! Writes a view's picture, or its depth, into the host's targets.

use nanomesh_shaders::passes::post::{exposure, present};
use nanomesh_shaders::{self as shaders, DISPLAY_COLOR, DISPLAY_DIRECTION, DISPLAY_LIGHT};
use wgpu::TextureFormat;

use super::View;
use crate::gpu::{
    Gpu, PipelineKey, RasterState, Recorder, Shader, bind, clear_color, depth_target,
};
use crate::settings::{DebugView, Exposure, ViewMode};
use crate::stats::Pass;

const METER: Shader<exposure::Main> = Shader::compute(exposure::Main);
/// How far the exposure moves towards its goal in a frame.
const ADAPTATION: f32 = 0.06;

pub(super) struct Display {
    /// Whether there is an exposure to adapt from.
    pub adapted: bool,
    uniform: wgpu::Buffer,
    metered: wgpu::Buffer,
}

impl Display {
    pub fn new(gpu: &Gpu) -> Self {
        let uniform = gpu.uniform_buffer::<shaders::Display>("display");
        Self { adapted: false, uniform, metered: gpu.storage_buffer("metered exposure", 4) }
    }
}

fn show(format: TextureFormat) -> Shader<(present::Corner, present::Show)> {
    let state = RasterState { color: Some(format), ..Default::default() };
    Shader::raster(present::Corner, present::Show, state)
}

pub(crate) fn present_pipelines(format: TextureFormat) -> [PipelineKey; 2] {
    [METER.key, show(format).key]
}

/// `format` is that of the target's view, which need not be its texture's.
pub(crate) fn present(
    recorder: &mut Recorder,
    view: &mut View,
    exposure: Exposure,
    (target, format): (&wgpu::TextureView, TextureFormat),
) {
    let Some(state) = &mut view.state else {
        return drop(recorder.render(Pass::ToneMap, clear_color(target), None));
    };
    let (mode, automatic) = match state.mode {
        ViewMode::Debug(DebugView::Depth) => (DISPLAY_LIGHT, true),
        ViewMode::Debug(DebugView::Normals) => (DISPLAY_DIRECTION, false),
        ViewMode::Debug(_) => (DISPLAY_COLOR, false),
        ViewMode::Lit | ViewMode::Lighting(_) => (DISPLAY_LIGHT, exposure.automatic),
    };
    let display = &mut state.display;
    let uniform = shaders::Display {
        mode,
        encode_srgb: (!format.has_srgb_suffix() && !is_float(format)).into(),
        exposure: exposure.stops.exp2(),
        automatic: automatic.into(),
        adaptation: if std::mem::replace(&mut display.adapted, automatic) {
            ADAPTATION
        } else {
            1.0
        },
        ..Default::default()
    };
    recorder.write(&display.uniform, 0, &[uniform]);
    let resources =
        bind!(display: &display.uniform, metered: &display.metered, picture: &state.picture);
    if automatic {
        recorder.compute(Pass::ToneMap).dispatch(METER, &resources, [1; 3]);
    }
    let mut render = recorder.render(Pass::ToneMap, clear_color(target), None);
    render.bind(show(format), resources);
    render.pass.draw(0..3, 0..1);
}

pub(crate) fn copy_depth(recorder: &mut Recorder, view: &View, target: &wgpu::TextureView) {
    let mut render = recorder.render(Pass::CopyDepth, None, depth_target(target, true));
    if let Some(state) = &view.state {
        let depth = Some((target.texture().format(), wgpu::CompareFunction::Always));
        let shader = Shader::raster(
            present::Corner,
            present::CopyDepth,
            RasterState { depth, ..Default::default() },
        );
        render.bind(shader, bind!(depth: state.visibility.targets.depth()));
        render.pass.draw(0..3, 0..1);
    }
}

fn is_float(format: TextureFormat) -> bool {
    matches!(
        format,
        TextureFormat::Rgba16Float | TextureFormat::Rgba32Float | TextureFormat::Rg11b10Ufloat
    )
}
