//! The entry point of the library.

use std::fmt;
use std::time::Duration;

use crate::camera::Camera;
use crate::context::Context;
use crate::device::{self, Capabilities};
use crate::error::{Error, InvalidArgument};
use crate::frame::{
    self, DrawnCluster, Hit, Host, HostPasses, Pending, Readiness, Screen, Variants, View,
};
use crate::gpu::{Bindings, Gpu, Recorder};
use crate::hooks::{self, AnyHook, Kind};
use crate::lighting::{HostLight, LightModule};
use crate::scaler::Scaler;
use crate::scene::{Change, Displacement, HookId, Scene, VertexHookId};
use crate::settings::{Profile, Settings};
use crate::stages::Stages;
use crate::stats::Stats;
use crate::tasks::{Tasks, Threads};
use crate::warm_up::WarmUp;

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

    /// Registers a WGSL module whose `customize` changes a material before it is lit. Its own
    /// resources are declared in `@group(2)` with no `@binding`, and are found in `resources` by
    /// name. It may have two each of uniform buffers, textures and samplers.
    ///
    /// ```no_run
    /// # fn stripes(renderer: &mut nanomesh_runtime::Renderer, spacing: &wgpu::Buffer) -> Result<(), nanomesh_runtime::Error> {
    /// let source = "
    ///     import package::shade::{material::Sample, surface::Surface};
    ///     @group(2) var<uniform> spacing: f32;
    ///     fn customize(sample: Sample, surface: Surface) -> Sample {
    ///         var striped = sample;
    ///         striped.emissive.r += step(0.5, fract(surface.position.y / spacing));
    ///         return striped;
    ///     }";
    /// let resources = nanomesh_runtime::Bindings::new().with("spacing", spacing);
    /// let hook = renderer.add_material_hook(source, resources)?;
    /// # Ok(()) }
    /// ```
    pub fn add_material_hook(&mut self, wgsl: &str, resources: Bindings) -> Result<HookId, Error> {
        let hook = hooks::compile(Kind::Material, wgsl, resources)?;
        hooks::add(&mut self.gpu, Kind::Material, hook).map(HookId)
    }

    /// Registers a WGSL module whose `displace` moves vertices, for [`Scene::set_vertex_hook`]. It
    /// finds its resources as a material hook does. Every pipeline that reads vertices is compiled
    /// anew, so call it before [`warm_up`](Self::warm_up).
    pub fn add_vertex_hook(
        &mut self,
        wgsl: &str,
        resources: Bindings,
        displacement: Displacement,
    ) -> Result<VertexHookId, Error> {
        let Displacement { largest, wavelength } = displacement;
        if ![largest, wavelength].iter().all(|length| length.is_finite() && *length > 0.0) {
            return Err(InvalidArgument::Displacement.into());
        }
        let hook = hooks::compile(Kind::Vertex, wgsl, resources)?;
        let number = hooks::add(&mut self.gpu, Kind::Vertex, hook)?;
        Ok(VertexHookId { number, displacement })
    }

    /// Gives a hook other resources. Nothing is compiled, so it may be called in every frame.
    pub fn rebind_hook(
        &mut self,
        hook: impl Into<AnyHook>,
        resources: Bindings,
    ) -> Result<(), Error> {
        hooks::rebind(&mut self.gpu, hook.into(), resources)?;
        self.stages.noted.push(Change::Hooks);
        Ok(())
    }

    /// Frees a hook with its pipelines and resources. What still names it is drawn without it.
    pub fn remove_hook(&mut self, hook: impl Into<AnyHook>) -> Result<(), Error> {
        hooks::remove(&mut self.gpu, hook.into())?;
        self.stages.noted.push(Change::Hooks);
        Ok(())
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

    /// Exposes and tone-maps the view's last picture over the whole of `target`. An 8-bit target
    /// gets sRGB whether or not its format says so, and a float one stays linear.
    ///
    /// A view of one of several mips or layers must have its texture's format. wgpu does not tell
    /// a view's, so any other takes [`present_as`](Self::present_as).
    pub fn present(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        target: &wgpu::TextureView,
    ) {
        self.present_as(encoder, view, &in_own_format(target), target.texture().format());
    }

    /// Like [`present`](Self::present), to a texture view of this `format`.
    pub fn present_as(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) {
        let screen = Screen { target, format, exposure: self.settings.exposure };
        frame::present(&mut Recorder { gpu: &mut self.gpu, encoder }, view, None, screen);
    }

    /// Like [`present`](Self::present), with a `picture` that the host has made from
    /// [`View::color`], such as by adding bloom. It is a float texture of any size, in the same units.
    pub fn present_picture(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        picture: &wgpu::TextureView,
        target: &wgpu::TextureView,
    ) {
        let (target, format) = (&in_own_format(target), target.texture().format());
        let screen = Screen { target, format, exposure: self.settings.exposure };
        frame::present(&mut Recorder { gpu: &mut self.gpu, encoder }, view, Some(picture), screen);
    }

    /// Asks what the view's last `present` multiplied absolute radiance by, before the tone curve.
    /// [`View::exposure`] has it on the GPU, with no delay.
    pub fn read_exposure(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
    ) -> Pending<f32> {
        frame::read_exposure(&mut Recorder { gpu: &mut self.gpu, encoder }, view)
    }

    /// Fills a depth attachment with the view's depth, for the host to draw its own geometry
    /// against with [`wgpu::CompareFunction::Greater`] and [`View::clip_from_world`].
    pub fn copy_depth(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        target: &wgpu::TextureView,
    ) {
        frame::copy_depth(&mut Recorder { gpu: &mut self.gpu, encoder }, view.depth(), target);
    }

    /// Asks what the view's last picture shows at a pixel, counted from the top left. Call it
    /// before the next update. Blended surfaces are seen through.
    pub fn pick(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        pixel: [u32; 2],
    ) -> Pending<Option<Hit>> {
        let context = self.stages.clock.context(&self.scene, &self.stages.gpu_scene, &self.applied);
        frame::pick(&mut Recorder { gpu: &mut self.gpu, encoder }, &context, view, pixel)
    }

    /// Asks for all clusters of the view's last picture. This reads back the whole list, and is
    /// meant for tools and tests.
    pub fn drawn_clusters(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
    ) -> Pending<Vec<DrawnCluster>> {
        frame::drawn_clusters(&mut Recorder { gpu: &mut self.gpu, encoder }, view)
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

/// A view in its texture's format, unless it may be of one of several mips or layers.
fn in_own_format(target: &wgpu::TextureView) -> wgpu::TextureView {
    let texture = target.texture();
    let is_whole = texture.mip_level_count() == 1 && texture.depth_or_array_layers() == 1;
    if is_whole { texture.create_view(&Default::default()) } else { target.clone() }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Renderer")
            .field("scene", &self.scene)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
