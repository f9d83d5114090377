//! Culls and rasterizes: into a view's visibility buffer, or into depth alone.
//!
//! A view takes two phases. The early one draws what last frame's depth does not hide, and sets the
//! rest aside. The late one tests that rest against the depth just drawn. So a stale hierarchical
//! Z-buffer (HZB) costs time but never a pixel. For that reason it is built once, between the phases.
//!
//! While nothing changes, the HZB keeps the farthest depth of each frame. Once it has seen every
//! jitter, whatever it hides is hidden in all frames to come, and the late phase is left out.

mod cull;
mod depth_view;
mod governor;
mod hzb;
mod lists;
mod raster;
mod targets;
mod viewpoint;

pub(crate) use cull::Culler;
pub(crate) use depth_view::{DepthPass, DepthView, Occluders};
pub(crate) use governor::Counts;
pub(crate) use lists::bin_offset;
pub(crate) use raster::{Bins, face_culling};
pub(crate) use targets::{DEPTH_FORMAT, Targets, can_rasterize_in_compute};
pub(crate) use viewpoint::Viewpoint;

use glam::UVec2;
use nanomesh_shaders::{
    CULL_BLENDED_AS_OPAQUE, CULL_CONES, CULL_FADES, CULL_FRUSTUM, CULL_OCCLUDED, CULL_SPECULATIVE,
    CULL_TO_SOFTWARE, Flags, PHASE_BLENDED, PHASE_EARLY, PHASE_LATE,
};

use crate::context::Context;
use crate::device::Capabilities;
use crate::gpu::{Gpu, PipelineKey, Recorder, Resources, clear_color, depth_target, keep_color};
use crate::gpu_scene::InView;
use crate::settings::ViewMode;
use crate::stats::Pass;
use cull::Culling;
use governor::Governor;

/// Frames that it takes prefetching to visit every instance.
const PREFETCH_PERIOD: u32 = 8;

/// One view's culling state and visibility buffer.
pub(crate) struct Visibility {
    pub culler: Culler,
    pub targets: Targets,
    pub governor: Governor,
    /// The camera that is culled for.
    pub viewpoint: Viewpoint,
    /// The frames in a row that have been alike but for their jitter.
    frames_alike: u32,
    /// The frame in which it was last drawn.
    drawn: u64,
}

/// How one frame of a view is drawn.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub mode: ViewMode,
    /// Whether the viewpoint is an earlier frame's, and whether the camera has moved.
    pub frozen: bool,
    pub moved: bool,
    /// The frames after which the jitter repeats.
    pub jitter_period: u32,
    pub in_view: &'a InView<'a>,
}

/// The pipelines of a view, with a compute rasterizer or without.
pub(crate) fn pipelines(
    device: &Capabilities,
    software: bool,
    deformation: Flags,
) -> Vec<PipelineKey> {
    let hzb = hzb::BUILD.with(Flags::SOFTWARE.when(software));
    let compute = software.then(|| raster::compute_pipelines(device, deformation));
    let hardware = raster::variants(raster::id_shader, deformation)
        .chain(raster::fading_variants(deformation));
    cull::pipelines(deformation)
        .chain([hzb.key, hzb.with(Flags::ACCUMULATE).key])
        .chain(hardware)
        .chain(compute.into_iter().flatten())
        .collect()
}

impl Visibility {
    pub fn new(gpu: &Gpu, size: UVec2, software: bool) -> Self {
        let (culler, targets) = (Culler::new(gpu, size), Targets::new(gpu, size, software));
        Self {
            culler,
            targets,
            governor: Governor::default(),
            viewpoint: Viewpoint::default(),
            frames_alike: 0,
            drawn: 0,
        }
    }

    pub fn fit(&mut self, gpu: &Gpu, size: UVec2, software: bool) {
        if self.targets.size != size {
            self.culler.hzb = hzb::Hzb::new(gpu, size);
        }
        if (self.targets.size, self.targets.software.is_some()) != (size, software) {
            self.targets = Targets::new(gpu, size, software);
        }
    }

    /// The scene's, the lists and the visibility buffer.
    pub fn resources<'a>(&'a self, context: &Context<'a>) -> impl Resources + use<'a> {
        (self.culler.resources(context), self.targets.resources())
    }

    pub fn draw(&mut self, recorder: &mut Recorder, context: &Context, request: Request) {
        let threshold = self.governor.threshold(context, request.moved);
        self.culler.lists.fit(recorder.gpu, context);
        self.targets.is_lent = false;
        let occludes = context.settings.culling && !request.frozen;
        let changed =
            request.moved || context.changed > self.drawn || self.governor.changed == context.frame;
        let alike = if changed || !occludes { 0 } else { self.frames_alike };
        (self.frames_alike, self.drawn) = (alike.saturating_add(occludes.into()), context.frame);
        let mut culling = Culling::new(context, &self.culler, &self.viewpoint, threshold);
        self.configure(&mut culling, request);
        let (software, lists) = (self.targets.software.as_ref(), &self.culler.lists);
        // The first of them may have had little to draw in its early phase, and does not count.
        let late = occludes && alike <= request.jitter_period;
        // Two jitters are up to a pixel apart.
        culling.uniform.occlusion_margin = f32::from(!late && request.jitter_period > 1);
        software.iter().for_each(|it| recorder.encoder.clear_buffer(&it.pixels, 0, None));
        self.draw_phase(recorder, &culling, request.in_view, PHASE_EARLY);
        if late {
            let flags = Flags::SOFTWARE.when(software.is_some());
            let accumulate = Flags::ACCUMULATE.when(alike > 1);
            self.culler.hzb.build(recorder, self.resources(context), flags | accumulate);
            culling.uniform.occluder_clip_from_world = self.viewpoint.clip_from_world;
            self.draw_phase(recorder, &culling, request.in_view, PHASE_LATE);
        } else {
            let bins = lists.bins(PHASE_LATE);
            let [start, end] = [bins.start, bins.end].map(bin_offset);
            recorder.encoder.clear_buffer(&lists.buffers.bins, start, Some(end - start));
        }
        if software.is_some() {
            Bins { context, culler: &self.culler, in_view: request.in_view }.merge(
                recorder,
                &self.targets,
                late,
            );
        }
        if request.mode.blends() && !request.in_view.blend.is_empty() {
            culling.run(recorder, PHASE_BLENDED);
        }
        self.governor.watch(recorder, lists);
        self.culler.hzb.clip_from_world = culling.uniform.occluder_clip_from_world;
    }

    fn configure(&self, culling: &mut Culling, Request { mode, frozen, .. }: Request) {
        let Context { settings, frame, .. } = *culling.context;
        let software = self.targets.software.is_some() && !frozen && !mode.redraws_bins();
        let flags = [
            (settings.culling, CULL_FRUSTUM | CULL_CONES | CULL_OCCLUDED),
            (true, CULL_FADES),
            (software, CULL_TO_SOFTWARE),
            (!mode.blends(), CULL_BLENDED_AS_OPAQUE),
        ];
        culling.culls_triangles = settings.culling && !software && !mode.redraws_bins();
        let uniform = &mut culling.uniform;
        uniform.flags |= flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum::<u32>();
        uniform.occluder_clip_from_world = self.culler.hzb.clip_from_world;
        settings.lod_curve.write_to(uniform);
        // Under parallel projection everything is equally near, so prefetching would want it all.
        if !self.viewpoint.orthographic {
            (uniform.prefetch_period, uniform.prefetch_turn) =
                (PREFETCH_PERIOD, frame as u32 % PREFETCH_PERIOD);
        }
    }

    fn draw_phase(&self, recorder: &mut Recorder, culling: &Culling, in_view: &InView, phase: u32) {
        culling.run(recorder, phase);
        let (first, merged) = (phase == PHASE_EARLY, self.targets.software.is_some());
        // Merging tells stale ids by their depth, which saves clearing them.
        let ids = if first && !merged { clear_color } else { keep_color };
        let depth = depth_target(&self.targets.hardware_depth, first);
        let mut render =
            recorder.render(Pass::HardwareRaster, ids(&self.targets.hardware_ids), depth);
        let bins = Bins { context: culling.context, culler: &self.culler, in_view };
        bins.draw(&mut render, phase, (), raster::id_shader);
        bins.draw_fading(&mut render, phase, (), raster::id_shader);
        drop(render);
        if merged {
            bins.draw_software(recorder, &self.targets, phase);
        }
    }
}

/// Only reports the pages that a camera would need.
pub(crate) fn prefetch(
    recorder: &mut Recorder,
    context: &Context,
    culler: &mut Culler,
    viewpoint: &Viewpoint,
) {
    culler.lists.fit(recorder.gpu, context);
    let threshold = context.settings.pixel_error * context.settings.device_factor;
    let mut culling = Culling::new(context, culler, viewpoint, threshold);
    (culling.pass, culling.uniform.flags) = (Pass::Prefetch, CULL_FRUSTUM | CULL_SPECULATIVE);
    context.settings.lod_curve.write_to(&mut culling.uniform);
    culling.request_pages(recorder);
}
