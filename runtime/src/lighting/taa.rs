//! Temporal anti-aliasing.

use glam::{UVec2, Vec2};
use nanomesh_shaders::{lighting::Temporal, passes::lighting::taa};

use super::inputs::LitView;
use super::stillness::Stillness;
use super::targets::{linear_sampler, picture};
use crate::gpu::{Gpu, Recorder, Shader, bind, workgroups_8x8};
use crate::stats::Pass;

pub const RESOLVE: Shader<taa::Main> = Shader::compute(taa::Main);
/// Eight rooks on a board of sixteenths of a pixel, centred on it.
const OFFSETS: [[i8; 2]; 8] =
    [[1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [7, -7], [-7, -1], [3, 7]];
/// How many frames are averaged while things move, and at most once they are still.
const FRAMES: [u32; 2] = [10, 64];

/// How far to shift a frame, in pixels.
pub fn jitter(frame: u32) -> Vec2 {
    Vec2::from(OFFSETS[frame as usize % OFFSETS.len()].map(f32::from)) / 16.0
}

/// One view's history.
pub struct Taa {
    pub size: UVec2,
    /// The latest result, and the one before.
    pictures: [wgpu::TextureView; 2],
    sampler: wgpu::Sampler,
    uniform: wgpu::Buffer,
    /// How many frames the history holds.
    frames: u32,
}

impl Taa {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let uniform = gpu.uniform_buffer::<Temporal>("temporal");
        let pictures = [(); 2].map(|()| picture(gpu, size));
        Self { size, pictures, sampler: linear_sampler(gpu, None), uniform, frames: 0 }
    }

    pub fn resolve(
        &mut self,
        recorder: &mut Recorder,
        lit: &LitView,
        stillness: &Stillness,
        color: &wgpu::TextureView,
    ) -> wgpu::TextureView {
        let offline = lit.settings().offline;
        let steady = stillness.frames > 0 && (offline || !stillness.light_is_changing);
        let kept = match steady {
            _ if lit.view.has_history == 0 => 0,
            true => FRAMES[1] - 1,
            false if offline => 0,
            false => FRAMES[0] - 1,
        };
        self.frames = self.frames.min(kept) + 1;
        // In a still picture, what the colours around a pixel miss is detail, not a ghost.
        let slack = if steady { 1.0 } else { 0.0 };
        let temporal = Temporal { blend: 1.0 / self.frames as f32, slack, ..Default::default() };
        recorder.write(&self.uniform, 0, &[temporal]);
        self.pictures.reverse();
        let [resolved, history] = &self.pictures;
        let pictures = bind!(color: color, history: history, resolved: resolved);
        let resources = (
            pictures,
            bind!(temporal: &self.uniform, history_sampler: &self.sampler),
            lit.resources(),
        );
        recorder.compute(Pass::Taa).dispatch(RESOLVE, resources, workgroups_8x8(self.size));
        resolved.clone()
    }
}
