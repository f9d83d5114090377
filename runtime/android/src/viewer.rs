//! A pack on a window that comes and goes. Nothing here is Android's, so that a desktop can test it.
//!
//! Three things have three lifetimes. The surface goes with the window. The device, with all that
//! has been streamed and lit, stays unless it is lost or memory is short. The camera outlives both.

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result, bail};
use nanomesh_runtime::glam::{Affine3A, UVec2};
use nanomesh_runtime::showcase::{Orbit, Showcase};
use nanomesh_runtime::wgpu::rwh::HasDisplayHandle;
use nanomesh_runtime::{Asset, Renderer, Settings, wgpu};

pub struct Viewer {
    /// With the size that it is configured for.
    surface: Option<(wgpu::Surface<'static>, UVec2)>,
    gpu: Option<Gpu>,
    /// For the next device to start from.
    world_from_view: Option<Affine3A>,
    asset: Asset,
    instance: wgpu::Instance,
}

struct Gpu {
    shown: Showcase,
    renderer: Renderer,
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    is_lost: Arc<AtomicBool>,
}

impl Viewer {
    pub fn new(
        asset: Asset,
        display: impl HasDisplayHandle + Debug + Send + Sync + 'static,
    ) -> Self {
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(display));
        let flags = wgpu::InstanceFlags::empty();
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor { flags, ..descriptor }.with_env());
        Self { surface: None, gpu: None, world_from_view: None, asset, instance }
    }

    /// None before the first frame.
    pub fn shown(&mut self) -> Option<&mut Showcase> {
        self.gpu.as_mut().map(|gpu| &mut gpu.shown)
    }

    /// Lets go of the window. The next `draw` resumes.
    pub fn suspend(&mut self) {
        self.surface = None;
        self.shown().into_iter().for_each(|shown| shown.gestures = Default::default());
    }

    /// Lets go of the device too.
    pub fn release(&mut self) {
        (self.world_from_view, self.surface, self.gpu) = (self.place(), None, None);
    }

    /// Where the camera is, for an activity that takes this one's place.
    pub fn save(&self) -> Vec<u8> {
        self.place().map_or(Vec::new(), |it| bytemuck::bytes_of(&it.to_cols_array()).into())
    }

    /// Takes what `save` gave, before the first frame.
    pub fn restore(&mut self, saved: &[u8]) {
        let columns = bytemuck::try_pod_read_unaligned(saved).ok();
        self.world_from_view = self.place().or(columns.as_ref().map(Affine3A::from_cols_array));
    }

    /// Draws a frame, after making whatever is missing. Returns whether the picture has settled.
    pub fn draw(
        &mut self,
        window: impl FnOnce() -> wgpu::SurfaceTarget<'static>,
        size: UVec2,
    ) -> Result<bool> {
        if self.gpu.as_ref().is_some_and(|gpu| gpu.is_lost.load(Relaxed)) {
            self.release();
        }
        let size = size.max(UVec2::ONE);
        let (surface, configured) = match &mut self.surface {
            Some(surface) => surface,
            none => none.insert((self.instance.create_surface(window())?, UVec2::ZERO)),
        };
        let gpu = match &mut self.gpu {
            Some(gpu) => gpu,
            none => {
                let gpu = none.insert(Gpu::open(&self.instance, surface, &self.asset, size)?);
                self.world_from_view.into_iter().for_each(|it| gpu.move_camera(it));
                gpu
            }
        };
        if std::mem::replace(configured, size) != size {
            gpu.configure(surface, size)?;
        }
        use wgpu::CurrentSurfaceTexture::*;
        match surface.get_current_texture() {
            Success(picture) | Suboptimal(picture) => return gpu.draw(picture),
            Timeout | Occluded => {}
            Outdated => *configured = UVec2::ZERO,
            Lost => self.surface = None,
            Validation if gpu.is_lost.load(Relaxed) => {}
            Validation => bail!("the window cannot be drawn to"),
        }
        Ok(false)
    }

    fn place(&self) -> Option<Affine3A> {
        self.gpu.as_ref().map(|gpu| gpu.shown.camera.world_from_view).or(self.world_from_view)
    }
}

impl Gpu {
    fn open(
        instance: &wgpu::Instance,
        surface: &wgpu::Surface,
        asset: &Asset,
        size: UVec2,
    ) -> Result<Self> {
        let options =
            wgpu::RequestAdapterOptions { compatible_surface: Some(surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Renderer::device_descriptor(&adapter)))?;
        let is_lost = Arc::new(AtomicBool::new(false));
        let flag = is_lost.clone();
        device.set_device_lost_callback(move |_, _| flag.store(true, Relaxed));
        let mut renderer = Renderer::new(&adapter, &device, &queue)?;
        renderer.settings = Settings::phone();
        let shown = Showcase::new(&mut renderer, asset.clone(), None, size)?;
        Ok(Self { shown, renderer, adapter, device, queue, is_lost })
    }

    fn move_camera(&mut self, world_from_view: Affine3A) {
        self.shown.camera.world_from_view = world_from_view;
        self.shown.orbit = Orbit::new(&self.shown.camera, self.renderer.scene.bounds());
    }

    fn configure(&mut self, surface: &wgpu::Surface, size: UVec2) -> Result<()> {
        let config = surface.get_default_config(&self.adapter, size.x, size.y);
        let mut config = config.context("the GPU cannot draw to this window")?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        surface.configure(&self.device, &config);
        // The first frame would compile them one by one.
        self.renderer.warm_up(&self.shown.view, config.format);
        Ok(())
    }

    fn draw(&mut self, picture: wgpu::SurfaceTexture) -> Result<bool> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let drawn = self.shown.draw(&mut self.renderer, &mut encoder, &picture.texture);
        self.queue.submit([encoder.finish()]);
        self.queue.present(picture);
        drawn?;
        self.renderer.scene.take_errors().iter().for_each(|error| eprintln!("warning: {error}"));
        Ok(self.renderer.is_settled(&self.shown.view))
    }
}
