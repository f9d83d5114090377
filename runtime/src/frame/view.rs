//! A camera's pictures, and all that is kept from one to the next.

use std::fmt;

use glam::{Mat4, UVec2, Vec2};
use nanomesh_shaders as shaders;

use super::targets::{Needs, Targets};
use super::{Variants, present, tiles::Tiles};
use crate::camera::Camera;
use crate::context::Context;
use crate::gpu::{Gpu, Recorder, Resources, bind};
use crate::lighting::{self, ViewLighting};
use crate::scene::{LightId, Scene};
use crate::settings::{DebugView, Settings, ViewMode};
use crate::stats::Stats;
use crate::visibility::{self, Culler, Viewpoint, Visibility};

/// One camera's picture and history. Use it with one [`Renderer`](crate::Renderer) only. Its
/// textures exist from its first frame, and are replaced when it is resized.
pub struct View {
    /// What it shows.
    pub mode: ViewMode,
    /// Goes on culling for the last camera while drawing from the new one, so that one can walk
    /// around what was drawn.
    pub frozen: bool,
    size: UVec2,
    has_history: bool,
    pub(super) state: Option<State>,
    /// Those whose pipelines are ready, and those that the last frame called for.
    variants: [Option<Variants>; 2],
    prefetcher: Option<Culler>,
    pub(crate) lighting: ViewLighting,
}

pub(super) struct State {
    pub uniform: shaders::View,
    pub visibility: Visibility,
    pub targets: Targets,
    pub tiles: Tiles,
    pub lights: wgpu::Buffer,
    pub display: present::Display,
    pub frozen: bool,
    /// Whether some of this frame's pipelines are not ready.
    pub is_compiling: bool,
    pub bank_textures: u32,
    pub picture: wgpu::TextureView,
    pub texture_sets: u32,
    pub mode: ViewMode,
    /// The frame since which the camera, the size and the mode have been the same.
    pub still_since: u64,
}

impl View {
    /// A view of this many pixels, and at least one each way.
    pub fn new(width: u32, height: u32) -> Self {
        Self {
            mode: ViewMode::Lit,
            frozen: false,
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

    /// The last picture in linear floats, before exposure. Alpha is coverage. It may be another
    /// texture after each frame.
    pub fn color(&self) -> Option<&wgpu::TextureView> {
        self.state.as_ref().map(|state| &state.picture)
    }

    /// Its reversed depth, 0 where nothing is. Bind it as an unfilterable float texture.
    pub fn depth(&self) -> Option<&wgpu::TextureView> {
        self.state.as_ref().map(|state| state.visibility.targets.depth())
    }

    /// Under [`Settings::motion_vectors`](crate::Settings): in red and green, what to add to a
    /// pixel's UV to find its surface in the frame before.
    pub fn motion(&self) -> Option<&wgpu::TextureView> {
        let targets = &self.state.as_ref()?.targets;
        targets.needs.gbuffer.then_some(&targets.motion)
    }

    /// The matrix that its depth was drawn with, the jitter of anti-aliasing included.
    pub fn clip_from_world(&self) -> Mat4 {
        self.state.as_ref().map_or(Mat4::IDENTITY, |state| state.uniform.clip_from_world)
    }

    /// The frame since which nothing about the view has changed, its error threshold included.
    pub(crate) fn still_since(&self) -> Option<u64> {
        let state = self
            .state
            .as_ref()
            .filter(|state| self.has_history && state.mode == self.mode && !state.is_compiling)?;
        Some(state.still_since.max(state.visibility.governor.changed))
    }

    pub(crate) fn write_stats(&self, stats: &mut Stats) {
        if let Some(state) = &self.state {
            state.visibility.governor.write_stats(stats);
            stats.texture_sets_drawn = state.texture_sets;
        }
    }

    /// Sees to the pipelines of the next frame. Returns whether that frame deforms, and whether it
    /// is the first to draw what had to be left out.
    pub(crate) fn prepare(
        &mut self,
        gpu: &mut Gpu,
        scene: &Scene,
        settings: &Settings,
    ) -> [bool; 2] {
        let wanted = Variants::new(
            &gpu.capabilities,
            &gpu.pipelines,
            scene,
            settings,
            (self.size, self.mode),
        );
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
        [ready.as_ref().is_some_and(|ready| ready.deformed), was_waiting && ready == last]
    }

    pub(crate) fn prefetch(&mut self, recorder: &mut Recorder, context: &Context, camera: &Camera) {
        let (viewpoint, _) = Viewpoint::of_camera(camera, self.size, Vec2::ZERO);
        let culler = self.prefetcher.get_or_insert_with(|| Culler::new(recorder.gpu, UVec2::ONE));
        visibility::prefetch(recorder, context, culler, &viewpoint);
    }

    /// Makes the targets that the frame needs, and uploads its camera and lights.
    pub(super) fn begin(
        &mut self,
        recorder: &mut Recorder,
        context: &Context,
        camera: &Camera,
        lights: &[(LightId, shaders::Light)],
    ) -> (&mut State, &mut ViewLighting) {
        let variants = self.variants[1].as_ref().expect("the view has been prepared");
        let exact = self.mode == ViewMode::Debug(DebugView::Depth);
        let needs = Needs { size: self.size, gbuffer: variants.passes.gbuffer, exact };
        let state = self.state.get_or_insert_with(|| State::new(recorder.gpu, needs, variants));
        state.frozen = self.frozen && state.uniform.size == needs.size;
        state.is_compiling = self.variants[0] != self.variants[1];
        state.fit(recorder.gpu, needs, variants, context);
        let has_history = std::mem::replace(&mut self.has_history, true) && state.mode == self.mode;
        let (last, frame) = (state.uniform, state.uniform.frame.wrapping_add(1));
        let jitters = self.mode.is_lit() && context.settings.lighting.taa;
        let jitter = if jitters { lighting::jitter(frame) } else { Vec2::ZERO };
        let (viewpoint, uniform) = Viewpoint::of_camera(camera, self.size, jitter);
        let previous = if has_history { last } else { uniform }.unjittered_clip_from_world;
        if !has_history || previous != uniform.unjittered_clip_from_world {
            state.still_since = context.frame;
        }
        state.uniform = shaders::View {
            previous_clip_from_world: previous,
            frame,
            has_history: has_history.into(),
            debug_view: self.mode.code(),
            ..uniform
        };
        if !state.frozen {
            state.visibility.viewpoint = viewpoint;
        }
        (state.mode, state.display.adapted) = (self.mode, state.display.adapted && has_history);
        state.upload(recorder, lights);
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

impl State {
    fn new(gpu: &Gpu, needs: Needs, variants: &Variants) -> Self {
        let targets = Targets::new(gpu, needs);
        Self {
            uniform: shaders::View { frame: u32::MAX, ..Default::default() },
            visibility: Visibility::new(gpu, needs.size, variants.passes.software),
            picture: targets.color.clone(),
            targets,
            tiles: Tiles::new(gpu, needs.size, 1, variants.passes.profile),
            lights: gpu.uniform_buffer::<shaders::Lights>("lights"),
            display: present::Display::new(gpu),
            frozen: false,
            is_compiling: false,
            bank_textures: 0,
            texture_sets: 0,
            mode: ViewMode::Lit,
            still_since: 0,
        }
    }

    fn fit(&mut self, gpu: &Gpu, needs: Needs, variants: &Variants, context: &Context) {
        if self.targets.needs != needs {
            self.targets = Targets::new(gpu, needs);
        }
        self.visibility.fit(gpu, needs.size, variants.passes.software);
        let bins = context.gpu_scene.materials.shade_classes + 1;
        self.tiles.fit(gpu, needs.size, bins, variants.passes.profile);
        self.bank_textures = variants.bank_textures;
    }

    fn upload(&self, recorder: &mut Recorder, lights: &[(LightId, shaders::Light)]) {
        recorder.write(&self.visibility.culler.view, 0, &[self.uniform]);
        let mut words = vec![0; std::mem::offset_of!(shaders::Lights, items) / 4];
        words[std::mem::offset_of!(shaders::Lights, count) / 4] = lights.len() as u32;
        lights
            .iter()
            .for_each(|(_, light)| words.extend_from_slice(bytemuck::cast_slice(&[*light])));
        recorder.write(&self.lights, 0, &words);
    }

    /// All of the scene's and the view's.
    pub fn resources<'a>(&'a self, context: &Context<'a>) -> impl Resources + use<'a> {
        let own = (bind!(lights: &self.lights), self.targets.resources(), self.tiles.resources());
        (own, self.visibility.resources(context))
    }
}
