//! Draws the bins of a phase, in hardware and in compute.

use nanomesh_shaders::{BIN_DEFORMED, BINS_PER_CLASS, PHASE_EARLY, PHASE_LATE};

use super::cull::Culling;
use super::lists::{Lists, bin_offset};
use crate::Scene;
use crate::device::WIDE_ATOMICS;
use crate::gpu::{Bindings, RasterState, Recorder, Render, Shader, groups_8x8};
use crate::scene::{MapKey, RasterClass};

pub(super) const HARDWARE: Shader = Shader::new("raster::hardware", "corner");
const SOFTWARE: Shader = Shader::new("raster::software", "main").unzeroed();
const MERGE: Shader = Shader::new("raster::merge", "main");

/// Makes one indirect draw per bin of a phase that can hold anything, masked ones last. `pipeline`
/// gives the vertex stage and the state for a class; its flags are added here.
pub(super) fn draw_bins(
    render: &mut Render,
    (scene, lists, bindings): (&Scene, &Lists, &Bindings),
    phase: u32,
    pipeline: impl Fn(&RasterClass) -> (Shader, RasterState),
) {
    let mut classes = Vec::from_iter(scene.materials.raster_classes.iter());
    classes.sort_by_key(|(_, class)| (class.mask.is_some(), class.double_sided));
    let kinds =
        (0..BINS_PER_CLASS).filter(|kind| kind & BIN_DEFORMED == 0 || scene.uploaded.has_deformed);
    for (number, class) in classes {
        let (shader, state) = pipeline(class);
        let mask = class.mask.map(|map| mask_bindings(scene, map)).unwrap_or_default();
        for kind in kinds.clone() {
            let bin = lists.bins(phase).start + 1 + number * BINS_PER_CLASS + kind;
            let shader = shader
                .with("masked", class.mask.is_some())
                .with("deformed", kind & BIN_DEFORMED != 0);
            let index = render.gpu.number("bin_index", bin);
            render.bind(shader, state, &[&index, &mask, bindings]);
            render.pass.draw_indirect(&lists.buffers.bins, bin_offset(bin));
        }
    }
}

/// Back faces are culled unless the class is double-sided.
pub(super) fn face_culling(class: &RasterClass) -> RasterState {
    RasterState { cull: (!class.double_sided).then_some(wgpu::Face::Back), ..Default::default() }
}

fn mask_bindings(scene: &Scene, map: MapKey) -> Bindings {
    Bindings::new().with("mask_texture", scene.streaming.textures.view(map.map(|map| map.0))).with(
        "mask_sampler",
        scene.materials.samplers.get(map.map(|map| map.1).unwrap_or_default()),
    )
}

/// Draws the depth of a phase's small clusters, and with 64-bit atomics their ids too.
pub(super) fn draw_software(recorder: &mut Recorder, culling: &Culling, phase: u32) {
    let wide = recorder.gpu.device.features().contains(WIDE_ATOMICS);
    dispatch_software(recorder, culling, SOFTWARE.with("wide_atomics", wide), &[phase]);
}

/// Finds the ids of the small clusters if that is still to do, then joins both rasterizers' work.
pub(super) fn merge(recorder: &mut Recorder, culling: &Culling, late: bool) {
    if !recorder.gpu.device.features().contains(WIDE_ATOMICS) {
        let phases = &[PHASE_EARLY, PHASE_LATE][..1 + usize::from(late)];
        dispatch_software(recorder, culling, SOFTWARE.with("ids", true), phases);
    }
    let size = culling.uniform.size;
    recorder.compute("compute raster").dispatch(MERGE, &[culling.bindings], groups_8x8(size));
}

fn dispatch_software(recorder: &mut Recorder, culling: &Culling, shader: Shader, phases: &[u32]) {
    let shader = shader.with("deformed", culling.scene.uploaded.has_deformed);
    let mut pass = recorder.compute("compute raster");
    for bin in phases.iter().map(|&phase| culling.lists.bins(phase).start) {
        let index = pass.gpu.number("bin_index", bin);
        pass.dispatch_indirect(
            shader,
            &[&index, culling.bindings],
            &culling.lists.buffers.bins,
            bin_offset(bin),
        );
    }
}
