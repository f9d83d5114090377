//! Draws the debug views that need no material.

use nanomesh_shaders::passes::debug::{bounds, colors};
use nanomesh_shaders::passes::raster::hardware;
use nanomesh_shaders::{Flags, PHASE_EARLY, PHASE_LATE};

use super::shade::Shading;
use super::targets::COLOR_FORMAT;
use crate::gpu::{RasterState, Recorder, Shader, bind, clear_color, keep_color, workgroups_8x8};
use crate::settings::DebugView;
use crate::stats::Pass;
use crate::visibility::{Bins, face_culling};

/// Returns the picture if it is not in the colour target.
pub(super) fn draw(
    recorder: &mut Recorder,
    &Shading { context, state, in_view, .. }: &Shading,
    view: DebugView,
) -> Option<wgpu::TextureView> {
    let (targets, resources) = (&state.targets, &state.resources(context));
    let (bins, color) =
        (Bins { context, culler: &state.visibility.culler, in_view }, Some(COLOR_FORMAT));
    if view == DebugView::Overdraw {
        let mut render = recorder.render(Pass::Debug, clear_color(&targets.color), None);
        for phase in [PHASE_EARLY, PHASE_LATE] {
            // The shader's alpha is 0, so this blend adds.
            let layer = |class: &_| {
                let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
                let state = RasterState { color, blend, ..face_culling(class) };
                Shader::raster(hardware::Corner, hardware::AddLayer, state)
            };
            bins.draw(&mut render, phase, (), layer);
            bins.draw_fading(&mut render, phase, (), layer);
        }
        return None;
    }
    let flags = Flags::EXACT.when(targets.exact.is_some()) | context.deformation();
    let output = bind!(color: targets.exact.as_ref().unwrap_or(&targets.color));
    let (shader, workgroups) = (Shader::compute(colors::Main), workgroups_8x8(state.uniform.size));
    recorder.compute(Pass::Debug).dispatch(shader.with(flags), (output, resources), workgroups);
    if view == DebugView::Bounds {
        let topology = wgpu::PrimitiveTopology::LineList;
        let state = RasterState { color, topology, ..Default::default() };
        let mut render = recorder.render(Pass::Debug, keep_color(&targets.color), None);
        for phase in [PHASE_EARLY, PHASE_LATE] {
            let lines = |_: &_| Shader::raster(bounds::LineEnd, bounds::LineColor, state);
            bins.draw(&mut render, phase, resources, lines);
            bins.draw_fading(&mut render, phase, resources, lines);
        }
    }
    targets.exact.clone()
}
