//! What a view holds on the GPU, and how a frame of it begins and ends.

use glam::{Mat4, UVec2, Vec2};
use nanomesh_shaders as shaders;

use super::exposure::pre_exposure;
use super::motion::{Motion, Readers};
use super::present::{Display, Picture, Screen};
use super::taa::{self, Pace, Taa};
use super::targets::{Needs, Targets};
use super::tiles::Tiles;
use super::variants::{Passes, Variants};
use crate::camera::Camera;
use crate::context::Context;
use crate::gpu::{Gpu, Recorder, Resources};
use crate::lighting::{HostLight, LastPicture, LitView};
use crate::lights::ViewLights;
use crate::settings::{DebugView, Profile, ViewMode};
use crate::visibility::{Viewpoint, Visibility};

/// What the host asks of one frame.
pub(super) struct Shot<'a> {
    pub camera: &'a Camera,
    pub size: UVec2,
    pub mode: ViewMode,
    pub frozen: bool,
    pub has_history: bool,
    pub variants: &'a Variants,
}

pub(super) struct State {
    pub uniform: shaders::View,
    pub visibility: Visibility,
    pub targets: Targets,
    pub tiles: Tiles,
    pub lights: ViewLights,
    pub motion: Motion,
    pub taa: Option<Taa>,
    pub display: Display,
    pub picture: Picture,
    pub passes: Passes,
    pub mode: ViewMode,
    pub frozen: bool,
    /// Whether some of this frame's pipelines are not ready.
    pub is_compiling: bool,
    pub bank_textures: u32,
    pub texture_sets: u32,
    /// The frames after which the jitter repeats.
    pub jitter_period: u32,
    /// The frame since which the camera, the size and the mode have been the same.
    pub still_since: u64,
}

impl Shot<'_> {
    fn needs(&self, context: &Context) -> Needs {
        let Passes { method, taa, .. } = self.variants.passes;
        let scale = if taa { context.settings.render_scale } else { 1.0 };
        let size = (self.size.as_vec2() * scale).round().as_uvec2().max(UVec2::ONE);
        Needs { size, method, exact: self.mode == ViewMode::Debug(DebugView::Depth) }
    }
}

impl State {
    pub fn new(gpu: &Gpu, context: &Context, shot: &Shot) -> Self {
        let (needs, passes, mode) = (shot.needs(context), shot.variants.passes, shot.mode);
        let targets = Targets::new(gpu, needs);
        let texture = targets.color.clone();
        Self {
            uniform: shaders::View { frame: u32::MAX, ..Default::default() },
            visibility: Visibility::new(gpu, needs.size, passes.software),
            targets,
            tiles: Tiles::new(gpu, needs.size, 1, passes.method.profile),
            lights: ViewLights::new(gpu),
            motion: Motion::new(gpu),
            taa: None,
            display: Display::new(gpu),
            picture: Picture { texture, mode, pre_exposure: 1.0, antialiased: false },
            passes,
            mode,
            frozen: false,
            is_compiling: false,
            bank_textures: 0,
            texture_sets: 0,
            jitter_period: 1,
            still_since: 0,
        }
    }

    pub fn begin(&mut self, recorder: &mut Recorder, context: &Context, shot: &Shot) {
        let (needs, last) = (shot.needs(context), self.uniform);
        let has_history = shot.has_history && self.mode == shot.mode;
        self.frozen = shot.frozen && last.size == needs.size;
        self.fit(recorder.gpu, context, shot, needs);
        let frame = last.frame.wrapping_add(1);
        let jitter = self.passes.taa.then(|| taa::jitter(frame, needs.size != shot.size));
        let (jitter, period) = jitter.unwrap_or((Vec2::ZERO, 1));
        let clip_from_view = shot.camera.clip_from_view(shot.size.x as f32 / shot.size.y as f32);
        let view_from_world = shot.camera.world_from_view.inverse().into();
        let (viewpoint, now) = Viewpoint::new(view_from_world, clip_from_view, needs.size, jitter);
        let previous = if has_history { last } else { now }.unjittered_clip_from_world;
        if !has_history || previous != now.unjittered_clip_from_world || last.size != now.size {
            self.still_since = context.frame;
        }
        let lights = context.scene.lights_near(now.eye);
        let exposure = pre_exposure(context.gpu_scene, lights.iter().map(|(_, light)| light));
        self.uniform = shaders::View {
            previous_clip_from_world: previous,
            previous_from_clip: between(now.unjittered_clip_from_world, previous),
            frame,
            has_history: has_history.into(),
            debug_view: shot.mode.code(),
            exposure: if shot.mode == ViewMode::Lit { exposure } else { 1.0 },
            render_scale: needs.size.y as f32 / shot.size.y as f32,
            times: context.gpu_scene.times,
            ..now
        };
        if !self.frozen {
            self.visibility.viewpoint = viewpoint;
        }
        (self.mode, self.jitter_period) = (shot.mode, period);
        self.display.adapted &= has_history;
        self.lights.fit(recorder.gpu, &self.uniform, lights);
        self.motion.begin();
        recorder.write(&self.visibility.culler.view, 0, &[self.uniform]);
    }

    fn fit(&mut self, gpu: &Gpu, context: &Context, shot: &Shot, needs: Needs) {
        (self.passes, self.bank_textures) = (shot.variants.passes, shot.variants.bank_textures);
        if self.targets.needs != needs {
            self.targets = Targets::new(gpu, needs);
        }
        self.visibility.fit(gpu, needs.size, self.passes.software);
        let bins = context.gpu_scene.materials.shade_classes + 1;
        self.tiles.fit(gpu, needs.size, bins, needs.method.profile);
        let kept = self.taa.take().filter(|taa| taa.size == shot.size);
        self.taa = self.passes.taa.then(|| kept.unwrap_or_else(|| Taa::new(gpu, shot.size)));
    }

    /// Writes the motion vectors that TAA reads, or `all` of them, unless this frame has done so.
    pub fn write_motion(&mut self, recorder: &mut Recorder, context: &Context, all: bool) {
        let readers = Readers { taa: self.passes.taa, host: all };
        if self.motion.plan(
            recorder,
            context,
            &self.uniform,
            readers,
            self.visibility.targets.is_lent(),
        ) {
            self.motion.write(recorder, context, self.resources(context));
        }
    }

    pub fn lit_view<'a>(
        &'a self,
        context: &'a Context,
        host: Option<&'a HostLight>,
    ) -> LitView<'a> {
        let Picture { texture, pre_exposure, .. } = &self.picture;
        LitView {
            context,
            view: &self.uniform,
            lights: &self.lights.items,
            debug: if let ViewMode::Lighting(view) = self.mode { Some(view) } else { None },
            visibility: &self.visibility,
            light_buffers: &self.lights,
            last_picture: LastPicture { texture, scale: pre_exposure.recip() },
            host,
        }
    }

    /// Makes `shaded` the view's picture, through TAA if that is on, and shows it on any `screen`.
    pub fn finish(
        &mut self,
        recorder: &mut Recorder,
        context: &Context,
        (shaded, pace): (wgpu::TextureView, Pace),
        mut screen: Option<Screen>,
    ) {
        let (mode, pre_exposure, antialiased) = (self.mode, self.uniform.exposure, self.passes.taa);
        let picture = Picture { texture: shaded, mode, pre_exposure, antialiased };
        let last = std::mem::replace(&mut self.picture, picture);
        // A still settles in fewer frames than its exposure would take to adapt.
        self.display.adapted &= !(context.settings.lighting.offline && pace == Pace::Steady);
        if let Some(mut taa) = self.taa.take() {
            // The exposure must be known beforehand, so it is metered on the last picture.
            let can_meter = self.uniform.has_history != 0 && taa.latest().is_some();
            let merged = screen.take_if(|screen| {
                self.passes.shows_from_taa() && can_meter && screen.is_of_size(taa.size)
            });
            let opaque = self.passes.method.profile == Profile::Mobile;
            self.picture.texture = taa.begin(recorder, &self.uniform, pace, opaque);
            merged.inspect(|&screen| self.display.expose(recorder, screen, &self.picture, &last));
            let resources = (self.motion.resources(), self.resources(context));
            match merged {
                Some(Screen { target, format, .. }) => taa.resolve_to(
                    recorder,
                    (target, format),
                    (resources, self.display.resources()),
                ),
                None => taa.resolve(recorder, resources),
            }
            self.taa = Some(taa);
        }
        screen.inspect(|&screen| self.display.show(recorder, screen, &self.picture));
    }

    /// All of the scene's and the view's.
    pub fn resources<'a>(&'a self, context: &Context<'a>) -> impl Resources + use<'a> {
        let own = (self.lights.resources(), self.targets.resources(), self.tiles.resources());
        (own, self.visibility.resources(context))
    }
}

/// From one camera's clip space to another's, and exactly the identity between equal ones.
fn between(from: Mat4, to: Mat4) -> Mat4 {
    if from == to { Mat4::IDENTITY } else { (to.as_dmat4() * from.as_dmat4().inverse()).as_mat4() }
}
