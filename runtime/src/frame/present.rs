//! Writes a view's picture, or its depth, into the host's targets.

use nanomesh_shaders::{self as shaders, DISPLAY_COLOR, DISPLAY_DIRECTION, DISPLAY_LIGHT};
use wgpu::TextureFormat;

use super::{DebugView, View, ViewMode};
use crate::Exposure;
use crate::gpu::{Bindings, Gpu, RasterState, Recorder, Shader, clear_color, depth_target};

const METER: Shader = Shader::new("post::exposure", "main");
const FULL_SCREEN: Shader = Shader::new("post::present", "corner");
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

pub(crate) fn present(
    recorder: &mut Recorder,
    view: &mut View,
    exposure: Exposure,
    target: &wgpu::TextureView,
) {
    let Some(state) = &mut view.state else {
        return drop(recorder.render("tone map", clear_color(target), None));
    };
    let (mode, automatic) = match state.mode {
        ViewMode::Debug(DebugView::Depth) => (DISPLAY_LIGHT, true),
        ViewMode::Debug(DebugView::Normals) => (DISPLAY_DIRECTION, false),
        ViewMode::Debug(_) => (DISPLAY_COLOR, false),
        ViewMode::Lit | ViewMode::Lighting(_) => (DISPLAY_LIGHT, exposure.automatic),
    };
    let (format, display) = (target.texture().format(), &mut state.display);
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
    let bindings = Bindings::new()
        .with("display", &display.uniform)
        .with("metered", &display.metered)
        .with("picture", &state.picture);
    if automatic {
        recorder.compute("tone map").dispatch(METER, &[&bindings], [1; 3]);
    }
    let mut render = recorder.render("tone map", clear_color(target), None);
    render.bind(
        FULL_SCREEN,
        RasterState { fragment: Some("show"), color: Some(format), ..Default::default() },
        &[&bindings],
    );
    render.pass.draw(0..3, 0..1);
}

pub(crate) fn copy_depth(recorder: &mut Recorder, view: &View, target: &wgpu::TextureView) {
    let mut render = recorder.render("copy depth", None, depth_target(target, true));
    if let Some(state) = &view.state {
        let depth = Some((target.texture().format(), wgpu::CompareFunction::Always));
        render.bind(
            FULL_SCREEN,
            RasterState { fragment: Some("copy_depth"), depth, ..Default::default() },
            &[&state.bindings],
        );
        render.pass.draw(0..3, 0..1);
    }
}

fn is_float(format: TextureFormat) -> bool {
    matches!(
        format,
        TextureFormat::Rgba16Float | TextureFormat::Rgba32Float | TextureFormat::Rg11b10Ufloat
    )
}
