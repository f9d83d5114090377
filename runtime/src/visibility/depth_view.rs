//! Draws depth alone, from any camera into any rectangle, with the same culling and bins.
//!
//! What the compute rasterizer draws, and the early phase of a pass that culls by occlusion, go to
//! scratch targets. One triangle then fills the rectangle with those, and the hardware draws the
//! last phase over it.

use std::collections::VecDeque;

use glam::{Mat4, UVec2, Vec2};
use nanomesh_shaders::lighting::Backdrop;
use nanomesh_shaders::passes::lighting::backdrop;
use nanomesh_shaders::passes::raster::hardware::{Corner, StoreDepth};
use nanomesh_shaders::{
    COUNT_TRIANGLES, COUNT_VOXELS, CULL_BLENDED, CULL_FRUSTUM, CULL_OCCLUDED, CULL_SPECULATIVE,
    CULL_TO_SOFTWARE, Flags, PHASE_EARLY, PHASE_LATE, View,
};
use wgpu::{CompareFunction, TextureUsages};

use super::cull::{Culler, Culling};
use super::hzb::{self, Hzb};
use super::raster::{self, Bins};
use super::targets::{DEPTH_FORMAT, software_bytes};
use super::{governor::Counts, viewpoint::Viewpoint};
use crate::context::Context;
use crate::gpu::{
    Gpu, PipelineKey, RasterState, Readback, Recorder, Render, Resources, Shader, bind,
    depth_target,
};
use crate::scene::RasterClass;
use crate::stats::Pass;

fn state(compare: CompareFunction, vertex_only: bool) -> RasterState {
    RasterState { vertex_only, depth: Some((DEPTH_FORMAT, compare)), ..Default::default() }
}

fn backdrop_shader(software: Flags) -> Shader<(backdrop::Corner, backdrop::Fill)> {
    Shader::raster(backdrop::Corner, backdrop::Fill, state(CompareFunction::Always, false))
        .with(software)
}

fn depth_shader(class: &RasterClass) -> Shader<(Corner, StoreDepth)> {
    Shader::raster(
        Corner,
        StoreDepth,
        state(CompareFunction::Greater, class.mask.is_none() && !class.voxels),
    )
}

/// Both faces are drawn, masks are tested, and blended surfaces are left out.
pub(crate) struct DepthPass<'a> {
    pub view_from_world: Mat4,
    /// With reversed depth.
    pub clip_from_view: Mat4,
    /// The view whose vertex hooks it follows.
    pub camera: &'a View,
    /// Of the format `Depth32Float`.
    pub target: &'a wgpu::TextureView,
    /// The viewport, all of which is replaced.
    pub origin: UVec2,
    pub size: UVec2,
    /// In texels of the target.
    pub pixel_error: f32,
    /// `STILL_CASTER`, `MOVING_CASTER` or both.
    pub casters: u32,
    /// Like the target, and drawn under the casters.
    pub under: Option<&'a wgpu::TextureView>,
    /// As in [`Backdrop`].
    pub coarse_map: u32,
    /// Whether small clusters are rasterized in compute.
    pub software: bool,
    /// With these, it culls by occlusion.
    pub occluders: Option<&'a mut Occluders>,
}

impl DepthPass<'_> {
    /// A render pass over what has been drawn, in the same viewport.
    pub fn resume<'r>(&self, recorder: &'r mut Recorder) -> Render<'r> {
        self.begin(recorder, false)
    }

    fn begin<'r>(&self, recorder: &'r mut Recorder, clear: bool) -> Render<'r> {
        let Self { target, origin, size, .. } = *self;
        let mut render = recorder.render(Pass::ShadowRaster, None, depth_target(target, clear));
        let (corner, extent) = (origin.as_vec2(), size.as_vec2());
        render.pass.set_viewport(corner.x, corner.y, extent.x, extent.y, 0.0, 1.0);
        render.pass.set_scissor_rect(origin.x, origin.y, size.x, size.y);
        render
    }
}

/// What one map's last pass has drawn. They must be of the size of its passes.
pub(crate) struct Occluders(Hzb);

impl Occluders {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        Self(Hzb::new(gpu, size))
    }
}

/// The buffers of depth passes. One serves any number of passes in a frame.
pub(crate) struct DepthView {
    culler: Culler,
    backdrop: wgpu::Buffer,
    /// These two grow to the largest pass that needs them.
    early_depth: wgpu::TextureView,
    software_pixels: wgpu::Buffer,
    /// The counters of each pass, with its frame.
    in_flight: VecDeque<(u64, Readback<u32>)>,
    /// The last frame that has been counted, and its triangles.
    counted: (u64, u64),
}

impl DepthView {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            culler: Culler::new(gpu, UVec2::ONE),
            backdrop: gpu.uniform_buffer::<Backdrop>("backdrop"),
            early_depth: early_depth(gpu, UVec2::ONE),
            software_pixels: gpu.storage_buffer("shadow pixels", 0),
            in_flight: VecDeque::new(),
            counted: (0, 0),
        }
    }

    /// Besides those of culling.
    pub fn pipelines(software: bool, deformation: Flags) -> impl Iterator<Item = PipelineKey> {
        let small = raster::depth_only_shader(deformation);
        let compute = [small.key, small.with(Flags::MASKED).key].into_iter();
        let software_flag = Flags::SOFTWARE.when(software);
        raster::variants(depth_shader, deformation)
            .chain([backdrop_shader(software_flag).key, hzb::BUILD.with(software_flag).key])
            .chain(compute.filter(move |_| software))
    }

    /// `coarse_maps` holds what `package::lighting::coarse` reads.
    pub fn render(
        &mut self,
        recorder: &mut Recorder,
        context: &Context,
        pass: &mut DepthPass,
        coarse_maps: impl Resources,
    ) {
        self.counted = self.count();
        self.in_flight.retain(|(_, counts)| counts.get().is_none());
        self.fit(recorder.gpu, context, pass);
        let (viewpoint, uniform) =
            Viewpoint::new(pass.view_from_world, pass.clip_from_view, pass.size, Vec2::ZERO);
        let View { times, hook_camera, .. } = *pass.camera;
        recorder.write(&self.culler.view, 0, &[View { times, hook_camera, ..uniform }]);
        let backdrop = Backdrop {
            origin: pass.origin,
            has_early_phase: pass.occluders.is_some().into(),
            has_still_casters: pass.under.is_some().into(),
            coarse_map: pass.coarse_map,
            ..Default::default()
        };
        recorder.write(&self.backdrop, 0, &[backdrop]);
        pass.occluders.iter_mut().for_each(|it| std::mem::swap(&mut it.0, &mut self.culler.hzb));
        self.draw(recorder, context, (pass, &viewpoint), coarse_maps);
        self.culler.hzb.clip_from_world = viewpoint.clip_from_world;
        pass.occluders.iter_mut().for_each(|it| std::mem::swap(&mut it.0, &mut self.culler.hzb));
        self.in_flight.push_back((context.frame, Counts::request(recorder, &self.culler.lists)));
    }

    fn fit(&mut self, gpu: &Gpu, context: &Context, pass: &DepthPass) {
        self.culler.lists.fit(gpu, context);
        if pass.occluders.is_some() && pass.size != size_of(&self.early_depth) {
            self.early_depth = early_depth(gpu, pass.size);
        }
        if pass.software && software_bytes(pass.size) > self.software_pixels.size() {
            self.software_pixels = gpu.storage_buffer("shadow pixels", software_bytes(pass.size));
        }
    }

    fn draw(
        &self,
        recorder: &mut Recorder,
        context: &Context,
        (pass, viewpoint): (&DepthPass, &Viewpoint),
        coarse_maps: impl Resources,
    ) {
        let (culler, software) = (&self.culler, Flags::SOFTWARE.when(pass.software));
        let mut culling = Culling::new(context, culler, viewpoint, pass.pixel_error);
        culling.pass = Pass::ShadowCull;
        culling.culls_triangles = context.settings.culling && !pass.software;
        culling.uniform.occluder_clip_from_world = culler.hzb.clip_from_world;
        culling.uniform.flags |= CULL_FRUSTUM | CULL_BLENDED | CULL_SPECULATIVE | pass.casters;
        culling.uniform.flags |= u32::from(pass.software) * CULL_TO_SOFTWARE;
        culling.uniform.flags |= u32::from(pass.occluders.is_some()) * CULL_OCCLUDED;
        let in_view = &context.gpu_scene.materials.in_view(&viewpoint.clip_from_world);
        let bins = Bins { context, culler, in_view };
        let scratch =
            &bind!(hardware_depth: &self.early_depth, software_pixels: &self.software_pixels);
        let cull = |recorder: &mut Recorder, culling: &Culling, phase| {
            culling.run(recorder, phase);
            if pass.software {
                bins.draw_depth_only(recorder, scratch, phase);
            }
        };
        if pass.software {
            recorder.encoder.clear_buffer(
                &self.software_pixels,
                0,
                Some(software_bytes(pass.size)),
            );
        }
        let mut phase = PHASE_EARLY;
        cull(recorder, &culling, phase);
        if pass.occluders.is_some() {
            let target = depth_target(&self.early_depth, true);
            bins.draw(
                &mut recorder.render(Pass::ShadowRaster, None, target),
                phase,
                (),
                depth_shader,
            );
            culler.hzb.build(recorder, (scratch, culler.resources(context)), software);
            (phase, culling.uniform.occluder_clip_from_world) =
                (PHASE_LATE, viewpoint.clip_from_world);
            cull(recorder, &culling, phase);
        }
        let under = pass.under.unwrap_or(&self.early_depth);
        let own = bind!(backdrop: &self.backdrop, still_casters: under, view: &culler.view);
        let mut render = pass.begin(recorder, pass.size == size_of(pass.target));
        render.bind(backdrop_shader(software), (own, scratch, coarse_maps));
        render.pass.draw(0..3, 0..1);
        bins.draw(&mut render, phase, (), depth_shader);
    }

    /// The uniform of the last pass's camera.
    pub fn camera(&self) -> &wgpu::Buffer {
        &self.culler.view
    }

    /// The triangles and voxels of the last frame that drew anything, as far as its counts have arrived.
    pub fn triangles(&self) -> u64 {
        self.count().1
    }

    fn count(&self) -> (u64, u64) {
        let arrived = self.in_flight.iter().filter_map(|(frame, counts)| {
            let count = |counter: u32| Some(u64::from(*counts.get()?.get(counter as usize)?));
            Some((*frame, count(COUNT_TRIANGLES)? + count(COUNT_VOXELS)?))
        });
        arrived.fold(self.counted, |(last, sum), (frame, more)| {
            (frame, more + if frame == last { sum } else { 0 })
        })
    }
}

fn early_depth(gpu: &Gpu, size: UVec2) -> wgpu::TextureView {
    gpu.texture("early shadow depth", size, DEPTH_FORMAT, TextureUsages::RENDER_ATTACHMENT)
}

fn size_of(view: &wgpu::TextureView) -> UVec2 {
    UVec2::new(view.texture().width(), view.texture().height())
}
