//! The entry point of the library.

use crate::frame::{self, Context};
use crate::gpu::{Bindings, Gpu, Recorder};
use crate::lighting::Lighting;
use crate::{Camera, DrawnCluster, Error, Hit, Pending, Profile, Scene, Settings, Stats, View};

/// Draws a [`Scene`] into any number of [`View`]s.
///
/// Each frame, call [`update`](Self::update) once and then [`render`](Self::render) per view.
/// Every encoder that is passed in must be submitted, and in the order of the calls.
pub struct Renderer {
    /// What is drawn.
    pub scene: Scene,
    /// How it is drawn.
    pub settings: Settings,
    pub(crate) gpu: Gpu,
    pub(crate) hook_resources: Vec<Bindings>,
    lighting: Lighting,
    /// As the last update found them, with the profile resolved.
    applied: Settings,
}

impl Renderer {
    /// Checks the device and makes an empty scene. Pipelines are compiled when first used.
    pub fn new(
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> Result<Self, Error> {
        crate::device::check(adapter, device)?;
        let gpu = Gpu::new(device, queue);
        let profile = Profile::Auto.resolve(gpu.device_type);
        Ok(Self {
            scene: Scene::new(&gpu),
            settings: Settings::default(),
            lighting: Lighting::new(&gpu),
            gpu,
            hook_resources: Vec::new(),
            applied: Settings { profile, ..Settings::default() },
        })
    }

    /// The profile in effect, which is never [`Profile::Auto`].
    pub fn profile(&self) -> Profile {
        self.settings.profile.resolve(self.gpu.device_type)
    }

    /// Begins a frame: applies the settings and the changes to the scene, uploads what has been
    /// loaded, and starts loading what the views asked for.
    pub fn update(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let settings = Settings { profile: self.profile(), ..self.settings.clone() };
        let changed = std::mem::replace(&mut self.applied, settings) != self.applied;
        self.gpu.timers.enabled = self.applied.timings;
        self.gpu.next_frame();
        let mut recorder = Recorder { gpu: &mut self.gpu, encoder };
        self.scene.update(&mut recorder, &self.applied, changed);
        self.lighting.update(&mut recorder, &self.scene, &self.applied.lighting);
        self.scene
            .streaming
            .errors
            .extend(self.lighting.take_errors().into_iter().map(Error::from));
    }

    /// Draws the scene as of the last update into [`View::color`], in linear HDR.
    ///
    /// Fails only if the view is larger than the device's textures can be.
    pub fn render(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        camera: &Camera,
    ) -> Result<(), Error> {
        let needed = view.size().max_element().into();
        let actual = self.gpu.device.limits().max_texture_dimension_2d.into();
        if needed > actual {
            return Err(Error::LimitTooLow { name: "max_texture_dimension_2d", needed, actual });
        }
        self.update_once(encoder);
        let mut recorder = Recorder { gpu: &mut self.gpu, encoder };
        let context =
            Context { scene: &self.scene, settings: &self.applied, hooks: &self.hook_resources };
        frame::render(&mut recorder, &context, &mut self.lighting, view, camera);
        self.scene.streaming.collect(&mut recorder);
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
        let mut recorder = Recorder { gpu: &mut self.gpu, encoder };
        let context =
            Context { scene: &self.scene, settings: &self.applied, hooks: &self.hook_resources };
        frame::prefetch(&mut recorder, &context, view, camera);
        self.scene.streaming.collect(&mut recorder);
    }

    /// Exposes and tone-maps the view's last picture over the whole of `target`. An 8-bit target
    /// gets sRGB whether or not its format says so, and a float one stays linear.
    pub fn present(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        target: &wgpu::TextureView,
    ) {
        let mut recorder = Recorder { gpu: &mut self.gpu, encoder };
        frame::present(&mut recorder, view, self.settings.exposure, target);
    }

    /// Fills a depth attachment with the view's depth, for the host to draw its own geometry
    /// against with [`wgpu::CompareFunction::Greater`] and [`View::clip_from_world`].
    pub fn copy_depth(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        target: &wgpu::TextureView,
    ) {
        frame::copy_depth(&mut Recorder { gpu: &mut self.gpu, encoder }, view, target);
    }

    /// Asks what the view's last picture shows at a pixel, counted from the top left. Call it
    /// before the next update. Blended surfaces are seen through.
    pub fn pick(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        pixel: [u32; 2],
    ) -> Pending<Option<Hit>> {
        frame::pick(&mut Recorder { gpu: &mut self.gpu, encoder }, &self.scene, view, pixel)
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
        let lit = || self.lighting.is_settled(&view.lighting, &self.applied.lighting);
        view.still_since().is_some_and(|tick| self.scene.is_quiet_since(tick))
            && Settings { profile: self.profile(), ..self.settings.clone() } == self.applied
            && (!view.mode.is_lit() || lit())
    }

    /// Nothing is on the GPU before the first update.
    fn update_once(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if self.scene.streaming.tick == 0 {
            self.update(encoder);
        }
    }

    /// Counters and timings.
    pub fn stats(&self, view: &View) -> Stats {
        let mut stats = Stats {
            render_passes: self.gpu.timers.render_passes,
            attachment_bytes: self.gpu.timers.attachment_bytes,
            passes: self.gpu.timers.times(),
            lighting: self.lighting.counters(&view.lighting),
            ..Stats::default()
        };
        self.scene.write_stats(&mut stats);
        view.write_stats(&mut stats);
        stats
    }
}
