//! Draws depth alone, from any camera into any rectangle, with the same culling and bins.

use std::collections::VecDeque;

use glam::{Mat4, UVec2, Vec2};
use nanomesh_shaders::passes::raster::hardware::{Corner, FarPlane, StoreDepth};
use nanomesh_shaders::{
    COUNT_TRIANGLES, CULL_BLENDED, CULL_FRUSTUM, CULL_SPECULATIVE, Flags, PHASE_EARLY,
};
use wgpu::CompareFunction;

use super::cull::{Culler, Culling};
use super::raster::{self, Bins};
use super::{governor::Counts, targets::DEPTH_FORMAT, viewpoint::Viewpoint};
use crate::context::Context;
use crate::gpu::{PipelineKey, RasterState, Readback, Recorder, Shader, depth_target};
use crate::scene::RasterClass;
use crate::stats::Pass;

fn state(compare: CompareFunction, vertex_only: bool) -> RasterState {
    RasterState { vertex_only, depth: Some((DEPTH_FORMAT, compare)), ..Default::default() }
}

fn clear_shader() -> Shader<(FarPlane, StoreDepth)> {
    Shader::raster(FarPlane, StoreDepth, state(CompareFunction::Always, true))
}

fn depth_shader(class: &RasterClass) -> Shader<(Corner, StoreDepth)> {
    Shader::raster(Corner, StoreDepth, state(CompareFunction::Greater, class.mask.is_none()))
}

/// Both faces are drawn, masks are tested, and blended surfaces are left out.
pub(crate) struct DepthPass<'a> {
    pub view_from_world: Mat4,
    /// With reversed depth.
    pub clip_from_view: Mat4,
    /// Of the format `Depth32Float`.
    pub target: &'a wgpu::TextureView,
    /// The viewport, which is cleared first.
    pub origin: UVec2,
    pub size: UVec2,
    /// In texels of the target.
    pub pixel_error: f32,
}

/// The buffers of depth passes. One serves any number of passes in a frame.
#[derive(Default)]
pub(crate) struct DepthView {
    culler: Option<Culler>,
    /// The counters of each pass, with its frame.
    in_flight: VecDeque<(u64, Readback<u32>)>,
    /// The last frame that has been counted, and its triangles.
    counted: (u64, u64),
}

impl DepthView {
    /// Besides those of culling.
    pub fn pipelines(deformation: Flags) -> impl Iterator<Item = PipelineKey> {
        raster::variants(depth_shader, deformation).chain([clear_shader().key])
    }

    pub fn render(&mut self, recorder: &mut Recorder, context: &Context, pass: &DepthPass) {
        self.counted = self.count();
        self.in_flight.retain(|(_, counts)| counts.get().is_none());
        let culler = self.culler.get_or_insert_with(|| Culler::new(recorder.gpu, UVec2::ONE));
        culler.lists.fit(recorder.gpu, context);
        let (viewpoint, uniform) =
            Viewpoint::new(pass.view_from_world, pass.clip_from_view, pass.size, Vec2::ZERO);
        recorder.write(&culler.view, 0, &[uniform]);
        let mut culling = Culling::new(context, culler, &viewpoint, pass.pixel_error);
        (culling.pass, culling.culls_triangles) = (Pass::ShadowCull, context.settings.culling);
        culling.uniform.flags |= CULL_FRUSTUM | CULL_BLENDED | CULL_SPECULATIVE;
        culling.run(recorder, PHASE_EARLY);
        let in_view = &context.gpu_scene.materials.in_view(&viewpoint.clip_from_world);
        draw(recorder, &Bins { context, culler, in_view }, pass);
        self.in_flight.push_back((context.frame, Counts::request(recorder, &culler.lists)));
    }

    /// The triangles of the last frame that drew anything, as far as its counts have arrived.
    pub fn triangles(&self) -> u64 {
        self.count().1
    }

    fn count(&self) -> (u64, u64) {
        let arrived = self.in_flight.iter().filter_map(|(frame, counts)| {
            Some((*frame, u64::from(*counts.get()?.get(COUNT_TRIANGLES as usize)?)))
        });
        arrived.fold(self.counted, |(last, sum), (frame, more)| {
            (frame, more + if frame == last { sum } else { 0 })
        })
    }
}

fn draw(recorder: &mut Recorder, bins: &Bins, &DepthPass { target, origin, size, .. }: &DepthPass) {
    let whole = size == UVec2::new(target.texture().width(), target.texture().height());
    let mut render = recorder.render(Pass::ShadowRaster, None, depth_target(target, whole));
    let (corner, extent) = (origin.as_vec2(), size.as_vec2());
    render.pass.set_viewport(corner.x, corner.y, extent.x, extent.y, 0.0, 1.0);
    render.pass.set_scissor_rect(origin.x, origin.y, size.x, size.y);
    if !whole {
        render.bind(clear_shader(), bins.mask(None));
        render.pass.draw(0..3, 0..1);
    }
    bins.draw(&mut render, PHASE_EARLY, (), depth_shader);
}
