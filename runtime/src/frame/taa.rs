//! Temporal anti-aliasing (TAA), which also upscales.

use glam::{UVec2, Vec2};
use nanomesh_shaders::{self as shaders, Temporal, passes::post::taa};

use super::targets::COLOR_FORMAT;
use crate::gpu::{
    Gpu, RasterState, Recorder, Resources, Shader, bind, clear_color, workgroups_8x8,
};
use crate::stats::Pass;

pub(super) const RESOLVE: Shader<taa::Main> = Shader::compute(taa::Main);
/// Eight rooks on a board of sixteenths of a pixel, centred on it.
const ROOKS: [[i8; 2]; 8] =
    [[1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [7, -7], [-7, -1], [3, 7]];
/// At half scale a sample serves four pixels, and each still gets eight positions.
const UPSCALING_PERIOD: u32 = 32;
/// How many frames are averaged while things move, and at most once they are still.
const FRAMES: [u32; 2] = [10, 64];

/// How far to shift a frame, in pixels, and after how many frames the shifts repeat.
pub(super) fn jitter(frame: u32, upscaled: bool) -> (Vec2, u32) {
    if !upscaled {
        let rook = ROOKS[frame as usize % ROOKS.len()];
        return (Vec2::from(rook.map(f32::from)) / 16.0, ROOKS.len() as u32);
    }
    // A lattice whose every few points in a row are well spread too.
    let steps = UVec2::new(13, 9) * (frame % UPSCALING_PERIOD) % UPSCALING_PERIOD;
    ((steps.as_vec2() + 0.5) / UPSCALING_PERIOD as f32 - 0.5, UPSCALING_PERIOD)
}

/// Writes the host's target of `format` and the history.
pub(super) fn resolve_and_show(
    format: wgpu::TextureFormat,
) -> Shader<(taa::Corner, taa::ResolveAndShow)> {
    let state =
        RasterState { color: Some(format), second_color: Some(COLOR_FORMAT), ..Default::default() };
    Shader::raster(taa::Corner, taa::ResolveAndShow, state)
}

/// How a frame follows from the last.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// Nothing of the history holds.
    Cut,
    Moving,
    /// It differs only by jitter and noise.
    Steady,
}

/// One view's history.
pub(super) struct Taa {
    pub size: UVec2,
    /// The latest result, and the one before.
    pictures: [wgpu::TextureView; 2],
    /// What the latest was stored with.
    exposure: f32,
    sampler: wgpu::Sampler,
    uniform: wgpu::Buffer,
    /// How many frames the history holds.
    frames: u32,
}

impl Taa {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let usage = wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::RENDER_ATTACHMENT;
        let pictures = [(); 2].map(|()| gpu.texture("resolved", size, COLOR_FORMAT, usage));
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });
        let uniform = gpu.uniform_buffer::<Temporal>("temporal");
        Self { size, pictures, exposure: 1.0, sampler, uniform, frames: 0 }
    }

    /// The latest result, and the `View::exposure` that it was stored with.
    pub fn latest(&self) -> Option<(&wgpu::TextureView, f32)> {
        (self.frames > 0).then_some((&self.pictures[0], self.exposure))
    }

    /// Sets up a frame whose new picture is `opaque` or has coverage in its alpha. Returns the
    /// texture that will hold the result.
    pub fn begin(
        &mut self,
        recorder: &mut Recorder,
        view: &shaders::View,
        pace: Pace,
        opaque: bool,
    ) -> wgpu::TextureView {
        let kept = match pace {
            Pace::Cut => 0,
            Pace::Moving => FRAMES[0] - 1,
            Pace::Steady => FRAMES[1] - 1,
        };
        self.frames = self.frames.min(kept) + 1;
        let temporal = Temporal {
            size: self.size,
            scale: view.size.as_vec2() / self.size.as_vec2(),
            blend: 1.0 / self.frames as f32,
            // In a still picture, what the colours around a pixel miss is detail, not a ghost.
            slack: f32::from(pace == Pace::Steady),
            history_gain: view.exposure / std::mem::replace(&mut self.exposure, view.exposure),
            opaque: opaque.into(),
        };
        recorder.write(&self.uniform, 0, &[temporal]);
        self.pictures.reverse();
        self.pictures[0].clone()
    }

    pub fn resolve(&self, recorder: &mut Recorder, resources: impl Resources) {
        let resources = (bind!(resolved: &self.pictures[0]), self.resources(), resources);
        recorder.compute(Pass::Taa).dispatch(RESOLVE, resources, workgroups_8x8(self.size));
    }

    /// Also tone-maps into a target of its own size.
    pub fn resolve_to(
        &self,
        recorder: &mut Recorder,
        (target, format): (&wgpu::TextureView, wgpu::TextureFormat),
        resources: impl Resources,
    ) {
        let targets = [clear_color(target), clear_color(&self.pictures[0])];
        let mut render = recorder.render_to_all(Pass::Taa, &targets, None);
        render.bind(resolve_and_show(format), (self.resources(), resources));
        render.pass.draw(0..3, 0..1);
    }

    fn resources(&self) -> impl Resources {
        bind!(temporal: &self.uniform, history: &self.pictures[1], history_sampler: &self.sampler)
    }
}
