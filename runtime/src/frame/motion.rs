//! Motion vectors.
//!
//! What stands still moves with the camera alone, which its depth tells. So unless the host asks
//! for them, vectors are written only in the window of the screen around the moving instances.

use glam::{UVec2, Vec2, Vec3};
use nanomesh_format::Aabb;
use nanomesh_shaders::{self as shaders, MotionWindow, passes::post::motion};

use super::targets::COLOR_FORMAT;
use crate::context::Context;
use crate::gpu::{Gpu, Recorder, Resources, Shader, bind, workgroups_8x8};
use crate::stats::Pass;

pub(super) const WRITE: Shader<motion::Main> = Shader::compute(motion::Main);
/// More boxes than this are taken to fill the screen, to spare the CPU.
const MOST_PROJECTED: usize = 512;
/// In pixels: a cut may stray outside its box, and TAA reads a pixel's neighbours.
const MARGIN: f32 = 3.0;

pub(super) struct Motion {
    window: MotionWindow,
    uniform: wgpu::Buffer,
    /// They are of one pixel until something moves.
    textures: Textures,
    size: UVec2,
    /// Whether this frame's has every pixel, for the host.
    whole: bool,
    is_planned: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Readers {
    pub taa: bool,
    pub host: bool,
}

struct Textures {
    vectors: wgpu::TextureView,
    /// Whose each pixel is, in this frame and in the last, by which TAA knows what has been uncovered.
    owners: [wgpu::TextureView; 2],
}

impl Motion {
    pub fn new(gpu: &Gpu) -> Self {
        let (size, uniform) = (UVec2::ONE, gpu.uniform_buffer::<MotionWindow>("motion window"));
        Self {
            window: Default::default(),
            uniform,
            textures: create(gpu, size),
            size,
            whole: false,
            is_planned: false,
        }
    }

    /// This frame's, where the host has asked for them.
    pub fn vectors(&self) -> Option<&wgpu::TextureView> {
        self.whole.then_some(&self.textures.vectors)
    }

    pub fn begin(&mut self) {
        self.is_planned = false;
    }

    /// Chooses the window of a frame, which is empty if nothing reads it. Returns whether that was
    /// still to do.
    pub fn plan(
        &mut self,
        recorder: &mut Recorder,
        context: &Context,
        view: &shaders::View,
        readers: Readers,
        has_host_depth: bool,
    ) -> bool {
        if std::mem::replace(&mut self.is_planned, true) {
            return false;
        }
        let swept = || context.gpu_scene.swept();
        self.whole = readers.host;
        self.window = match readers.taa {
            taa if self.whole || (taa && swept().nth(MOST_PROJECTED).is_some()) => {
                MotionWindow { end: view.size, ..Default::default() }
            }
            true => window_around(swept(), view),
            false => MotionWindow::default(),
        };
        self.window.has_host_depth = has_host_depth.into();
        if self.window.end != UVec2::ZERO && self.size != view.size {
            (self.textures, self.size) = (create(recorder.gpu, view.size), view.size);
        }
        self.textures.owners.reverse();
        recorder.write(&self.uniform, 0, &[self.window]);
        true
    }

    pub fn write(&self, recorder: &mut Recorder, context: &Context, resources: impl Resources) {
        let size = self.window.end - self.window.first;
        if size != UVec2::ZERO {
            let Textures { vectors, owners: [now, before] } = &self.textures;
            let own = bind!(motion_window: &self.uniform, new_motion_vectors: vectors, new_owners: now, amended_owners: before);
            let shader = WRITE.with(context.deformation());
            recorder.compute(Pass::Motion).dispatch(shader, (own, resources), workgroups_8x8(size));
        }
    }

    pub fn resources(&self) -> impl Resources {
        let Textures { vectors, owners: [now, before] } = &self.textures;
        bind!(motion_window: &self.uniform, motion_vectors: vectors, owners: now, previous_owners: before)
    }
}

fn create(gpu: &Gpu, size: UVec2) -> Textures {
    let usage = wgpu::TextureUsages::STORAGE_BINDING;
    let owners = [(); 2].map(|()| gpu.texture("owners", size, wgpu::TextureFormat::R32Uint, usage));
    let usage = usage | wgpu::TextureUsages::RENDER_ATTACHMENT;
    Textures { vectors: gpu.texture("motion vectors", size, COLOR_FORMAT, usage), owners }
}

/// Empty where no box is on the screen.
fn window_around<'a>(boxes: impl Iterator<Item = &'a Aabb>, view: &shaders::View) -> MotionWindow {
    let spans = boxes.filter(|bounds| !bounds.is_empty()).filter_map(|it| span(it, view));
    let Some([low, high]) = spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) else {
        return MotionWindow::default();
    };
    let pixel = |ndc: Vec2| (ndc * 0.5 + 0.5) * view.size.as_vec2();
    let end = (pixel(high) + MARGIN).as_uvec2().min(view.size);
    MotionWindow { first: (pixel(low) - MARGIN).as_uvec2(), end, ..Default::default() }
}

/// A box on the screen, from -1 to 1 with Y down. One that reaches behind the eye may fill it.
fn span(bounds: &Aabb, view: &shaders::View) -> Option<[Vec2; 2]> {
    let [min, max] = bounds.corners();
    let (mut low, mut high, mut behind) = (Vec2::INFINITY, Vec2::NEG_INFINITY, 0);
    for corner in 0..8 {
        let upper = glam::BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
        let clip = view.clip_from_world * Vec3::select(upper, max, min).extend(1.0);
        let point = Vec2::new(clip.x, -clip.y) / clip.w;
        (low, high, behind) = (low.min(point), high.max(point), behind + u32::from(clip.w <= 0.0));
    }
    match behind {
        0 => (low.max_element() < 1.0 && high.min_element() > -1.0).then_some([low, high]),
        8 => None,
        _ => Some([Vec2::NEG_ONE, Vec2::ONE]),
    }
}
