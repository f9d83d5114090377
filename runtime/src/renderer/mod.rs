//! The entry point of the library.

mod hooks;
mod present;
mod queries;

use std::fmt;
use std::time::Duration;

use crate::camera::Camera;
use crate::context::Context;
use crate::device::{self, Capabilities};
use crate::error::Error;
use crate::frame::{self, Host, HostPasses, Readiness, Screen, Variants, View};
use crate::gpu::{Gpu, Recorder};
use crate::lighting::{HostLight, LightModule};
use crate::scaler::Scaler;
use crate::scene::{Change, Scene};
use crate::settings::{Profile, Settings};
use crate::stages::Stages;
use crate::stats::Stats;
use crate::tasks::{Tasks, Threads};
use crate::warm_up::WarmUp;
use present::in_own_format;

/// Draws a [`Scene`] into any number of [`View`]s.
///
/// Each frame, call [`update`](Self::update) once and then [`render`](Self::render) per view.
/// Every encoder that is passed in must be submitted, and in the order of the calls.
pub struct Renderer {
    /// What is drawn. Another scene may be put in its place between frames.
    pub scene: Scene,
    /// How it is drawn.
    pub settings: Settings,
    gpu: Gpu,
    tasks: Tasks,
    stages: Stages,
    scaler: Scaler,
    /// From when the host first has passes, or asks for the module.
    host_light: Option<HostLight>,
    /// As the last update found them, with the profile and the render scale resolved.
    applied: Settings,
}

impl Renderer {
    /// Features that make it faster or smaller, or time it. None is required.
    pub const OPTIONAL_FEATURES: wgpu::Features = device::OPTIONAL_FEATURES;

    /// The least limits that it runs with. [`wgpu::Limits::default`] meets them.
    pub fn required_limits() -> wgpu::Limits {
        device::required_limits()
    }

    /// Asks `adapter` for the optional features that it has, and for its own limits, which allow a
    /// pool over 128 MiB.
    pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        device::descriptor(adapter)
    }

    /// Checks the device and makes an empty scene. Work beside the frame gets threads of its own.
    pub fn new(
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> Result<Self, Error> {
        Self::with_threads(adapter, device, queue, Threads::Own)
    }

    /// Like [`new`](Self::new), on the host's threads or on none.
    pub fn with_threads(
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        threads: Threads,
    ) -> Result<Self, Error> {
        let (tasks, mut scene) = (Tasks::new(threads), Scene::new());
        let gpu = Gpu::new(device, queue, Capabilities::of(adapter, device)?, &tasks);
        let stages = Stages::new(&gpu, &tasks, &mut scene, 0);
        let (settings, applied, scaler, host_light) = Default::default();
        Ok(Self { scene, settings, gpu, tasks, stages, scaler, host_light, applied })
    }

    /// The profile in effect, which is never [`Profile::Auto`].
    pub fn profile(&self) -> Profile {
        self.settings.profile.resolve(&self.gpu.capabilities)
    }

    /// Starts to compile, in parallel, every pipeline that `view` needs under the current settings,
    /// for the packs in the scene and for presenting to a `target` of this format. Without it the
    /// view's first frame waits for them.
    pub fn warm_up(&mut self, view: &View, target: wgpu::TextureFormat) -> WarmUp {
        let variants = Variants::new(
            &self.gpu,
            &self.scene,
            &self.resolved(),
            (view.size(), view.mode, view.host_passes),
        );
        let Gpu { capabilities, pipelines, .. } = &mut self.gpu;
        let mut keys = [variants.pipelines(capabilities), variants.foreseen(capabilities)].concat();
        let mut seen = rustc_hash::FxHashSet::default();
        keys.extend(variants.presenting(target));
        keys.retain(|&key| seen.insert(key));
        WarmUp(keys.into_iter().map(|key| pipelines.request(key).clone()).collect())
    }

    /// Begins a frame: applies the settings and the changes to the scene, uploads what has been
    /// loaded, and starts loading what the views asked for.
    pub fn update(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if !self.stages.follow(&self.scene) {
            self.stages =
                Stages::new(&self.gpu, &self.tasks, &mut self.scene, self.stages.clock.frame);
        }
        let needs_times = self.settings.frame_budget_ms.is_some() && !self.scaler.hears_from_host;
        let times = if needs_times { self.gpu.timers.times() } else { Vec::new() };
        if !times.is_empty() {
            self.scaler.note(&self.settings, times.iter().map(|time| time.milliseconds).sum());
        }
        let settings = self.resolved();
        if settings != self.applied {
            self.applied = settings;
            self.stages.noted.push(Change::Settings);
        }
        self.gpu.timers.enabled =
            (self.applied.timings || needs_times) && self.gpu.capabilities.timestamps;
        self.gpu.next_frame();
        self.tasks.run_some();
        let mut recorder = Recorder { gpu: &mut self.gpu, encoder };
        self.stages.update(&mut recorder, &mut self.scene, &self.applied);
    }

    /// Tells how long a frame took, for [`Settings::frame_budget_ms`], in place of the GPU's
    /// timestamps. Call it once a frame, and leave out any wait for the display.
    pub fn report_frame_time(&mut self, time: Duration) {
        self.scaler.hears_from_host = true;
        self.scaler.note(&self.settings, time.as_secs_f32() * 1e3);
    }

    /// Draws the scene as of the last update into [`View::color`], in linear HDR.
    ///
    /// Fails only if the view is larger than the device's textures or buffers can be.
    pub fn render(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        camera: &Camera,
    ) -> Result<(), Error> {
        self.draw(encoder, (view, camera), None, None)
    }

    /// Like [`render`](Self::render), and calls `passes` at each stage. Shadow maps are drawn with
    /// a frame's first view, so that one brings the host's casters.
    pub fn render_with(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        camera: &Camera,
        passes: &mut dyn HostPasses,
    ) -> Result<(), Error> {
        self.draw(encoder, (view, camera), Some(passes), None)
    }

    /// WGSL that lights the host's geometry as ours is lit, with its resources in bind group `group`.
    /// [`Frame::light`](crate::Frame::light) gives that in each frame.
    pub fn light_module(&mut self, group: u32) -> LightModule {
        self.host_light.get_or_insert_with(|| HostLight::new(&self.gpu)).module(group)
    }

    /// Does what [`render`](Self::render) and [`present`](Self::present) do. On `Mobile`, with a
    /// target of the view's size, anti-aliasing and tone mapping are then one pass.
    pub fn render_and_present(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        camera: &Camera,
        target: &wgpu::TextureView,
    ) -> Result<(), Error> {
        let (target, format) = (&in_own_format(target), target.texture().format());
        self.draw(
            encoder,
            (view, camera),
            None,
            Some(Screen { target, format, exposure: self.settings.exposure }),
        )
    }

    fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        (view, camera): (&mut View, &Camera),
        passes: Option<&mut dyn HostPasses>,
        screen: Option<Screen>,
    ) -> Result<(), Error> {
        self.gpu.capabilities.check_view(view.size())?;
        self.update_once(encoder);
        view.host_passes = passes.is_some();
        let Readiness { deforms, caught_up } =
            view.prepare(&mut self.gpu, &self.scene, &self.applied);
        let Stages { gpu_scene, lighting, clock, noted, .. } = &mut self.stages;
        noted.extend(caught_up.then_some(Change::Detail { outlines: true }));
        let context = Context { deforms, ..clock.context(&self.scene, gpu_scene, &self.applied) };
        let host = passes.map(|passes| Host {
            passes,
            light: self.host_light.get_or_insert_with(|| HostLight::new(&self.gpu)),
        });
        let mut recorder = Recorder { gpu: &mut self.gpu, encoder };
        frame::render(&mut recorder, (&context, lighting), (view, camera), host, screen);
        gpu_scene.feedback.collect(&mut recorder, clock.frame, false);
        Ok(())
    }

    /// Asks for the pages that `camera` would need in a view of this one's size, ahead of a cut to
    /// it. They stay wanted for about a second, and never displace what a view shows.
    pub fn prefetch(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        camera: &Camera,
    ) {
        self.update_once(encoder);
        let Stages { gpu_scene, clock, .. } = &mut self.stages;
        let mut recorder = Recorder { gpu: &mut self.gpu, encoder };
        view.prefetch(&mut recorder, &clock.context(&self.scene, gpu_scene, &self.applied), camera);
        gpu_scene.feedback.collect(&mut recorder, clock.frame, true);
    }

    /// Whether more frames from the same camera would leave the picture as it is: streaming has
    /// nothing left to do that it can, and the lighting has converged.
    pub fn is_settled(&self, view: &View) -> bool {
        let lit = || self.stages.lighting.is_settled(&view.lighting, &self.applied.lighting);
        view.still_since().is_some_and(|frame| self.stages.are_quiet_since(frame))
            && self.stages.follow(&self.scene)
            && !self.scene.has_changes()
            && self.resolved() == self.applied
            && (!view.mode.is_lit() || lit())
    }

    /// Counters and timings.
    pub fn stats(&self, view: &View) -> Stats {
        let Gpu { timers, pipelines, traffic, .. } = &self.gpu;
        let mut stats = Stats {
            instances: self.scene.instance_count(),
            source_triangles: self.scene.totals().source_triangles,
            table_bytes: self.stages.gpu_scene.table_bytes(),
            render_passes: traffic.render_passes,
            attachment_bytes: traffic.attachment_bytes,
            screen_bytes: traffic.screen_bytes,
            pipelines_compiling: pipelines.compiling(),
            pipeline_stalls: pipelines.stalls,
            passes: timers.times(),
            lighting: self.stages.lighting.stats(&view.lighting),
            ..Stats::default()
        };
        self.stages.streamer.write_stats(&mut stats);
        view.write_stats(&mut stats);
        stats
    }

    fn resolved(&self) -> Settings {
        let render_scale = self.scaler.scale(&self.settings);
        Settings { profile: self.profile(), render_scale, ..self.settings.clone() }
    }

    /// Nothing is on the GPU before the first update.
    fn update_once(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if self.stages.clock.frame == 0 {
            self.update(encoder);
        }
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Renderer")
            .field("scene", &self.scene)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
