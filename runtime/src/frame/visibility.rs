//! Fills the visibility buffer in two phases.
//!
//! The early one draws what last frame's depth does not hide, and sets the rest aside. The late one
//! tests that rest against the depth just drawn. So a stale pyramid costs time but never a pixel.

use glam::Vec2;
use nanomesh_shaders::{
    CULL_BLENDED_AS_OPAQUE, CULL_CONES, CULL_FRUSTUM, CULL_OCCLUDED, CULL_SPECULATIVE,
    CULL_TO_SOFTWARE, PHASE_BLENDED, PHASE_EARLY, PHASE_LATE,
};

use super::cull::{Culling, Viewpoint};
use super::raster::{self, HARDWARE};
use super::targets::{DEPTH_FORMAT, ID_FORMAT, Targets};
use super::{Context, View, ViewMode, lists::Lists, pyramid::Pyramid, view::State};
use crate::Camera;
use crate::gpu::{Bindings, RasterState, Recorder, clear_color, depth_target, keep_color};

/// Frames that it takes the scouts to visit every instance.
const SCOUT_PERIOD: u32 = 8;

/// Returns the bindings of the frame.
pub(super) fn draw(
    recorder: &mut Recorder,
    context: &Context,
    state: &mut State,
    mode: ViewMode,
) -> Bindings {
    let threshold =
        state.governor.threshold(context, state.still_since == context.scene.streaming.tick);
    let bindings = state.collect_bindings(context);
    let mut culling =
        Culling::new(context.scene, &state.lists, &bindings, &state.viewpoint, threshold);
    configure(&mut culling, context, state, mode);
    let software = state.targets.software.as_ref();
    let late = context.settings.culling && !state.frozen;
    software.iter().for_each(|software| recorder.encoder.clear_buffer(&software.pixels, 0, None));
    draw_phase(recorder, &culling, &state.targets, PHASE_EARLY);
    if late {
        state.pyramid.build(recorder, &bindings, software.is_some());
        state.pyramid.clip_from_world = state.viewpoint.clip_from_world;
        culling.uniform.occluder_clip_from_world = state.viewpoint.clip_from_world;
        draw_phase(recorder, &culling, &state.targets, PHASE_LATE);
        state.pyramid.build(recorder, &bindings, software.is_some());
    } else {
        let bins = state.lists.bins(PHASE_LATE);
        let [start, end] = [bins.start, bins.end].map(super::lists::bin_offset);
        recorder.encoder.clear_buffer(&state.lists.buffers.bins, start, Some(end - start));
    }
    if software.is_some() {
        raster::merge(recorder, &culling, late);
    }
    if mode.blends() && state.lists.blend_classes > 0 {
        culling.run(recorder, PHASE_BLENDED);
    }
    state.governor.watch(recorder, &state.lists);
    bindings
}

fn configure(
    culling: &mut Culling,
    Context { scene, settings, .. }: &Context,
    state: &State,
    mode: ViewMode,
) {
    let software = state.targets.software.is_some() && !state.frozen && !mode.redraws_bins();
    let flags = [
        (settings.culling, CULL_FRUSTUM | CULL_CONES | CULL_OCCLUDED),
        (software, CULL_TO_SOFTWARE),
        (!mode.blends(), CULL_BLENDED_AS_OPAQUE),
    ];
    culling.sieves = settings.culling && !software && !mode.redraws_bins();
    let uniform = &mut culling.uniform;
    uniform.flags = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum();
    uniform.occluder_clip_from_world = state.pyramid.clip_from_world;
    settings.lod_curve.write_to(uniform);
    // Under parallel projection everything is equally near, so a scout would want it all.
    if !state.viewpoint.orthographic {
        (uniform.scout_period, uniform.scout_turn) =
            (SCOUT_PERIOD, scene.streaming.tick as u32 % SCOUT_PERIOD);
    }
}

fn draw_phase(recorder: &mut Recorder, culling: &Culling, targets: &Targets, phase: u32) {
    culling.run(recorder, phase);
    let (first, merged) = (phase == PHASE_EARLY, targets.software.is_some());
    // Merging tells stale ids by their depth, which saves clearing them.
    let ids = if first && !merged { clear_color } else { keep_color };
    let depth = depth_target(&targets.hardware_depth, first);
    let mut render = recorder.render("hardware raster", ids(&targets.hardware_ids), depth);
    raster::draw_bins(
        &mut render,
        (culling.scene, culling.lists, culling.bindings),
        phase,
        |class| {
            let (color, depth) =
                (Some(ID_FORMAT), Some((DEPTH_FORMAT, wgpu::CompareFunction::Greater)));
            (
                HARDWARE,
                RasterState {
                    fragment: Some("store_id"),
                    color,
                    depth,
                    ..raster::face_culling(class)
                },
            )
        },
    );
    drop(render);
    if merged {
        raster::draw_software(recorder, culling, phase);
    }
}

pub(crate) fn prefetch(
    recorder: &mut Recorder,
    context: &Context,
    view: &mut View,
    camera: &Camera,
) {
    let Context { scene, settings, .. } = *context;
    let (viewpoint, _) = Viewpoint::of_camera(camera, view.size(), Vec2::ZERO);
    let lists = view.prefetch_lists.get_or_insert_with(|| Lists::new(recorder.gpu));
    lists.fit(recorder.gpu, scene, settings.max_clusters);
    let unused = Pyramid::new(recorder.gpu, glam::UVec2::ONE);
    let bindings = lists.bindings().and(&unused.bindings()).and(&scene.uploaded.bindings);
    let threshold = settings.pixel_error * settings.device_factor;
    let mut culling = Culling::new(scene, lists, &bindings, &viewpoint, threshold);
    (culling.label, culling.uniform.flags) = ("prefetch", CULL_FRUSTUM | CULL_SPECULATIVE);
    settings.lod_curve.write_to(&mut culling.uniform);
    culling.request_pages(recorder);
}
