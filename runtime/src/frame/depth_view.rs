//! Draws depth alone, from any camera into any rectangle, with the same culling and bins.

use std::collections::VecDeque;

use glam::{Mat4, UVec2, Vec2};
use nanomesh_shaders::{
    self as shaders, COUNT_TRIANGLES, CULL_BLENDED, CULL_FRUSTUM, CULL_SPECULATIVE, PHASE_EARLY,
};

use super::cull::{Culling, Viewpoint};
use super::raster::{HARDWARE, draw_bins};
use super::{Frame, governor::Counts, lists::Lists, pyramid::Pyramid};
use crate::gpu::{Gpu, RasterState, Readback, Recorder, Shader, depth_target};

const CLEAR: Shader = Shader::new("raster::hardware", "far_plane");

/// Both faces are drawn, masks are tested, and blended surfaces are left out.
pub(crate) struct DepthPass<'a> {
    pub view_from_world: Mat4,
    /// With reversed depth.
    pub clip_from_view: Mat4,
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
    buffers: Option<Buffers>,
    /// The counters of each pass, with its tick.
    in_flight: VecDeque<(u64, Readback<u32>)>,
    /// The last tick that has been counted, and its triangles.
    counted: (u64, u64),
}

struct Buffers {
    lists: Lists,
    /// Never read, but bound.
    pyramid: Pyramid,
    view: wgpu::Buffer,
}

impl Buffers {
    fn new(gpu: &Gpu) -> Self {
        let view = gpu.uniform_buffer::<shaders::View>("depth view");
        Self { lists: Lists::new(gpu), pyramid: Pyramid::new(gpu, UVec2::ONE), view }
    }
}

impl DepthView {
    pub fn render(&mut self, recorder: &mut Recorder, frame: &Frame, pass: &DepthPass) {
        self.counted = self.count();
        self.in_flight.retain(|(_, counts)| counts.get().is_none());
        let Buffers { lists, pyramid, view } =
            self.buffers.get_or_insert_with(|| Buffers::new(recorder.gpu));
        lists.fit(recorder.gpu, frame.scene, frame.settings.max_clusters);
        let (viewpoint, uniform) =
            Viewpoint::new(pass.view_from_world, pass.clip_from_view, pass.size, Vec2::ZERO);
        recorder.write(view, 0, &[uniform]);
        let bindings = lists
            .bindings()
            .with("view", &*view)
            .and(&pyramid.bindings())
            .and(&frame.scene.uploaded.bindings);
        let mut culling = Culling::new(frame.scene, lists, &bindings, &viewpoint, pass.pixel_error);
        (culling.label, culling.sieves) = ("shadow cull", frame.settings.culling);
        culling.uniform.flags = CULL_FRUSTUM | CULL_BLENDED | CULL_SPECULATIVE;
        culling.run(recorder, PHASE_EARLY);
        draw(recorder, &culling, pass);
        self.in_flight.push_back((frame.scene.streaming.tick, Counts::request(recorder, lists)));
    }

    /// The triangles of the last frame that drew anything, as far as its counts have arrived.
    pub fn triangles(&self) -> u64 {
        self.count().1
    }

    fn count(&self) -> (u64, u64) {
        let arrived = self.in_flight.iter().filter_map(|(tick, counts)| {
            Some((*tick, u64::from(*counts.get()?.get(COUNT_TRIANGLES as usize)?)))
        });
        arrived.fold(self.counted, |(last, sum), (tick, more)| {
            (tick, more + if tick == last { sum } else { 0 })
        })
    }
}

fn draw(recorder: &mut Recorder, culling: &Culling, pass: &DepthPass) {
    let texture = pass.target.texture();
    let whole = pass.size == UVec2::new(texture.width(), texture.height());
    let test =
        |compare| RasterState { depth: Some((texture.format(), compare)), ..Default::default() };
    let mut render = recorder.render("shadow raster", None, depth_target(pass.target, whole));
    let (origin, size) = (pass.origin, pass.size);
    render.pass.set_viewport(
        origin.x as f32,
        origin.y as f32,
        size.x as f32,
        size.y as f32,
        0.0,
        1.0,
    );
    render.pass.set_scissor_rect(origin.x, origin.y, size.x, size.y);
    if !whole {
        render.bind(CLEAR, test(wgpu::CompareFunction::Always), &[]);
        render.pass.draw(0..3, 0..1);
    }
    draw_bins(
        &mut render,
        (culling.scene, culling.lists, culling.bindings),
        PHASE_EARLY,
        |class| {
            let fragment = class.mask.map(|_| "store_depth");
            (HARDWARE, RasterState { fragment, ..test(wgpu::CompareFunction::Greater) })
        },
    );
}
