//! A camera's pictures, and all that is kept from one to the next.

use std::fmt;

use glam::{Mat4, UVec2, Vec2};

use super::Variants;
use super::state::{Shot, State};
use crate::camera::Camera;
use crate::context::Context;
use crate::gpu::{Gpu, Recorder};
use crate::lighting::ViewLighting;
use crate::scene::Scene;
use crate::settings::{Settings, ViewMode};
use crate::stats::Stats;
use crate::visibility::{self, Culler, Viewpoint};

/// One camera's picture and history. Use it with one [`Renderer`](crate::Renderer) only. Its
/// textures exist from its first frame, and are replaced when it is resized.
pub struct View {
    /// What it shows.
    pub mode: ViewMode,
    /// Goes on culling for the last camera while drawing from the new one, so that one can walk
    /// around what was drawn.
    pub frozen: bool,
    /// Whether it is drawn by [`render_with`](crate::Renderer::render_with). Each frame sets this;
    /// set it yourself before [`warm_up`](crate::Renderer::warm_up).
    pub host_passes: bool,
    size: UVec2,
    has_history: bool,
    pub(super) state: Option<State>,
    /// Those whose pipelines are ready, and those that the last frame called for.
    variants: [Option<Variants>; 2],
    prefetcher: Option<Culler>,
    pub(crate) lighting: ViewLighting,
}

/// What the pipelines of a view's next frame allow.
pub(crate) struct Readiness {
    pub deforms: bool,
    /// It is the first to draw what had to be left out.
    pub caught_up: bool,
}

impl View {
    /// A view of this many pixels, and at least one each way.
    pub fn new(width: u32, height: u32) -> Self {
        Self {
            mode: ViewMode::Lit,
            frozen: false,
            host_passes: false,
            size: UVec2::new(width, height).max(UVec2::ONE),
            has_history: false,
            state: None,
            variants: [None, None],
            prefetcher: None,
            lighting: ViewLighting::default(),
        }
    }

    /// Its size in pixels.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Changes its size from the next frame on.
    pub fn resize(&mut self, width: u32, height: u32) {
        let size = UVec2::new(width, height).max(UVec2::ONE);
        self.has_history &= std::mem::replace(&mut self.size, size) == size;
    }

    /// Says that the next camera does not follow from the last, so that anti-aliasing, lighting and
    /// exposure start afresh. Culling is right either way.
    pub fn cut(&mut self) {
        self.has_history = false;
    }

    /// The last picture in linear floats: radiance times [`pre_exposure`](Self::pre_exposure).
    /// Alpha is coverage. It may be another texture after each frame.
    pub fn color(&self) -> Option<&wgpu::TextureView> {
        self.state.as_ref().map(|state| &state.picture.texture)
    }

    /// What the radiance in [`color`](Self::color) has been multiplied by so that half floats can
    /// hold it. It is a power of two, and 1 while the brightest light gives 0.05 to 6,000 lux.
    pub fn pre_exposure(&self) -> f32 {
        self.state.as_ref().map_or(1.0, |state| state.picture.pre_exposure)
    }

    /// A uniform or storage buffer that starts with an `f32`: what the last `present` multiplied its
    /// picture by before the tone curve, metered or not.
    pub fn exposure(&self) -> Option<&wgpu::Buffer> {
        self.state.as_ref().map(|state| &state.display.metered)
    }

    /// Its reversed depth, 0 where nothing is. Bind it as an unfilterable float texture. Like
    /// [`motion`](Self::motion), it is smaller than the view by the render scale.
    pub fn depth(&self) -> Option<&wgpu::TextureView> {
        self.state.as_ref().map(|state| state.visibility.targets.depth())
    }

    /// Under [`Settings::motion_vectors`](crate::Settings): in red and green, what to add to a
    /// pixel's UV to find its surface in the frame before.
    pub fn motion(&self) -> Option<&wgpu::TextureView> {
        self.state.as_ref()?.motion.vectors()
    }

    /// The matrix that its depth was drawn with, the jitter of anti-aliasing included.
    pub fn clip_from_world(&self) -> Mat4 {
        self.state.as_ref().map_or(Mat4::IDENTITY, |state| state.uniform.clip_from_world)
    }

    /// The frame since which nothing about the view has changed, its error threshold included.
    pub(crate) fn still_since(&self) -> Option<u64> {
        let state = self.state.as_ref().filter(|state| {
            self.has_history && state.picture.mode == self.mode && !state.is_compiling
        })?;
        Some(state.still_since.max(state.visibility.governor.changed))
    }

    pub(crate) fn write_stats(&self, stats: &mut Stats) {
        if let Some(state) = &self.state {
            state.visibility.governor.write_stats(stats);
            stats.render_scale = state.uniform.render_scale;
            stats.texture_sets_drawn = state.texture_sets;
        }
    }

    /// Sees to the pipelines of the next frame.
    pub(crate) fn prepare(
        &mut self,
        gpu: &mut Gpu,
        scene: &Scene,
        settings: &Settings,
    ) -> Readiness {
        let wanted = Variants::new(gpu, scene, settings, (self.size, self.mode, self.host_passes));
        let [ready, last] = &mut self.variants;
        let was_waiting = ready != last;
        if ready.as_ref() != Some(&wanted)
            && wanted.prepare(
                &mut gpu.pipelines,
                &gpu.capabilities,
                ready.as_ref(),
                settings.lighting.offline,
            )
        {
            *ready = Some(wanted.clone());
        }
        *last = Some(wanted);
        let deforms = ready.as_ref().is_some_and(|ready| ready.deformed);
        Readiness { deforms, caught_up: was_waiting && ready == last }
    }

    pub(crate) fn prefetch(&mut self, recorder: &mut Recorder, context: &Context, camera: &Camera) {
        let (viewpoint, _) = Viewpoint::of_camera(camera, self.size, Vec2::ZERO);
        let culler = self.prefetcher.get_or_insert_with(|| Culler::new(recorder.gpu, UVec2::ONE));
        visibility::prefetch(recorder, context, culler, &viewpoint);
    }

    /// Makes the targets that the frame needs, and uploads its camera.
    pub(super) fn begin(
        &mut self,
        recorder: &mut Recorder,
        context: &Context,
        camera: &Camera,
    ) -> (&mut State, &mut ViewLighting) {
        let variants = self.variants[1].as_ref().expect("the view has been prepared");
        let has_history = std::mem::replace(&mut self.has_history, true);
        let Self { size, mode, frozen, .. } = *self;
        let shot = Shot { camera, size, mode, frozen, has_history, variants };
        let state = self.state.get_or_insert_with(|| State::new(recorder.gpu, context, &shot));
        state.is_compiling = self.variants[0] != self.variants[1];
        state.begin(recorder, context, &shot);
        (state, &mut self.lighting)
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("View")
            .field("size", &self.size)
            .field("mode", &self.mode)
            .field("frozen", &self.frozen)
            .finish_non_exhaustive()
    }
}
