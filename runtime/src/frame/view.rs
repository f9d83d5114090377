//! A camera's pictures, and all that is kept from one to the next.

use glam::{Mat4, UVec2, Vec2};
use nanomesh_shaders as shaders;

use super::cull::Viewpoint;
use super::targets::{Needs, Targets, software_bytes};
use super::{
    Context, DebugView, ViewMode, governor::Governor, lists::Lists, present, pyramid::Pyramid,
    tiles::Tiles,
};
use crate::gpu::{Bindings, Gpu, Recorder};
use crate::lighting::{Lighting, ViewLighting};
use crate::{Camera, LightId, Profile, Stats};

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
    pub(super) prefetch_lists: Option<Lists>,
    pub(crate) lighting: ViewLighting,
}

pub(super) struct State {
    pub uniform: shaders::View,
    pub targets: Targets,
    pub pyramid: Pyramid,
    pub tiles: Tiles,
    pub lists: Lists,
    pub governor: Governor,
    pub display: present::Display,
    /// The camera of this frame's culling.
    pub viewpoint: Viewpoint,
    pub frozen: bool,
    /// Those of the last frame.
    pub bindings: Bindings,
    pub picture: wgpu::TextureView,
    pub mode: ViewMode,
    /// The tick since which the camera, the size and the mode have been the same.
    pub still_since: u64,
    view_buffer: wgpu::Buffer,
    lights_buffer: wgpu::Buffer,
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
            prefetch_lists: None,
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
        self.state.as_ref().map(|state| state.targets.depth())
    }

    /// Under [`Settings::motion_vectors`](crate::Settings): in red and green, what to add to a
    /// pixel's UV to find its surface in the frame before.
    pub fn motion(&self) -> Option<&wgpu::TextureView> {
        let targets = &self.state.as_ref()?.targets;
        targets.has_gbuffer().then_some(&targets.motion)
    }

    /// The matrix that its depth was drawn with, the jitter of anti-aliasing included.
    pub fn clip_from_world(&self) -> Mat4 {
        self.state.as_ref().map_or(Mat4::IDENTITY, |state| state.uniform.clip_from_world)
    }

    /// The tick since which nothing about the view has changed, its error threshold included.
    pub(crate) fn still_since(&self) -> Option<u64> {
        let state =
            self.state.as_ref().filter(|state| self.has_history && state.mode == self.mode)?;
        Some(state.still_since.max(state.governor.changed))
    }

    pub(crate) fn write_stats(&self, stats: &mut Stats) {
        self.state.iter().for_each(|state| state.governor.write_stats(stats));
    }

    /// Makes the targets that the frame needs, and uploads its camera and lights.
    pub(super) fn begin(
        &mut self,
        recorder: &mut Recorder,
        context: &Context,
        camera: &Camera,
        lights: &[(LightId, shaders::Light)],
    ) -> (&mut State, &mut ViewLighting) {
        let (needs, lit) = (self.needs(recorder.gpu, context), self.mode.is_lit());
        let state = self.state.get_or_insert_with(|| State::new(recorder.gpu, needs));
        state.frozen = self.frozen && state.uniform.size == needs.size;
        state.fit(recorder.gpu, needs, context);
        let has_history = std::mem::replace(&mut self.has_history, true) && state.mode == self.mode;
        let (last, frame) = (state.uniform, state.uniform.frame.wrapping_add(1));
        let jitter =
            if lit { Lighting::jitter(frame, &context.settings.lighting) } else { Vec2::ZERO };
        let (viewpoint, uniform) = Viewpoint::of_camera(camera, self.size, jitter);
        let previous = if has_history { last } else { uniform }.unjittered_clip_from_world;
        if !has_history || previous != uniform.unjittered_clip_from_world {
            state.still_since = context.scene.streaming.tick;
        }
        state.uniform = shaders::View {
            previous_clip_from_world: previous,
            frame,
            has_history: has_history.into(),
            debug_view: self.mode.code(),
            ..uniform
        };
        state.viewpoint = if state.frozen { state.viewpoint } else { viewpoint };
        (state.mode, state.display.adapted) = (self.mode, state.display.adapted && has_history);
        state.upload(recorder, lights);
        (state, &mut self.lighting)
    }

    fn needs(&self, gpu: &Gpu, Context { settings, .. }: &Context) -> Needs {
        let lit = self.mode.is_lit() && Lighting::needs_gbuffer(&settings.lighting);
        Needs {
            size: self.size,
            software: settings.profile == Profile::Desktop
                && software_bytes(self.size) <= gpu.max_storage_bytes(),
            gbuffer: lit || settings.motion_vectors,
            exact: self.mode == ViewMode::Debug(DebugView::Depth),
        }
    }
}

impl State {
    fn new(gpu: &Gpu, needs: Needs) -> Self {
        let targets = Targets::new(gpu, needs);
        Self {
            uniform: shaders::View { frame: u32::MAX, ..Default::default() },
            picture: targets.color.clone(),
            targets,
            pyramid: Pyramid::new(gpu, needs.size),
            tiles: Tiles::new(gpu, needs.size, 1),
            lists: Lists::new(gpu),
            governor: Governor::default(),
            display: present::Display::new(gpu),
            viewpoint: Viewpoint::default(),
            frozen: false,
            bindings: Bindings::new(),
            mode: ViewMode::Lit,
            still_since: 0,
            view_buffer: gpu.uniform_buffer::<shaders::View>("view"),
            lights_buffer: gpu.uniform_buffer::<shaders::Lights>("lights"),
        }
    }

    fn fit(&mut self, gpu: &Gpu, needs: Needs, context: &Context) {
        if self.targets.needs.size != needs.size {
            self.pyramid = Pyramid::new(gpu, needs.size);
        }
        if self.targets.needs != needs {
            self.targets = Targets::new(gpu, needs);
        }
        self.tiles.fit(gpu, needs.size, context.scene.materials.shade_classes.len() + 1);
        self.lists.fit(gpu, context.scene, context.settings.max_clusters);
    }

    fn upload(&self, recorder: &mut Recorder, lights: &[(LightId, shaders::Light)]) {
        recorder.write(&self.view_buffer, 0, &[self.uniform]);
        let mut words = vec![0; std::mem::offset_of!(shaders::Lights, items) / 4];
        words[std::mem::offset_of!(shaders::Lights, count) / 4] = lights.len() as u32;
        lights
            .iter()
            .for_each(|(_, light)| words.extend_from_slice(bytemuck::cast_slice(&[*light])));
        recorder.write(&self.lights_buffer, 0, &words);
    }

    pub fn collect_bindings(&self, context: &Context) -> Bindings {
        let own =
            Bindings::new().with("view", &self.view_buffer).with("lights", &self.lights_buffer);
        let parts = [
            self.targets.bindings(),
            self.pyramid.bindings(),
            self.tiles.bindings(),
            self.lists.bindings(),
        ];
        parts.iter().fold(own, Bindings::and).and(&context.scene.uploaded.bindings)
    }
}
