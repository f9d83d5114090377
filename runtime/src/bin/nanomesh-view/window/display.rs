//! The window, its surface and the device that draws to it.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use nanomesh_runtime::Renderer;
use winit::dpi::PhysicalSize;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::args::Args;

pub struct Display {
    pub window: Arc<Window>,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: wgpu::Adapter,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
}

impl Display {
    pub fn open(events: &ActiveEventLoop, args: &Args) -> Result<Self> {
        let size = PhysicalSize::new(args.size.x, args.size.y);
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_inner_size(size))?);
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(
            events.owned_display_handle(),
        ));
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor }
                .with_env(),
        );
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env()
                .unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) =
            pollster::block_on(adapter.request_device(&args.device_descriptor(&adapter)))?;
        let mut config = surface
            .get_default_config(&adapter, 1, 1)
            .context("the GPU cannot draw to this window")?;
        // egui blends in sRGB's own numbers, which takes a target that does not convert them.
        let formats = surface.get_capabilities(&adapter).formats;
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        config.format =
            plain.into_iter().find(|format| formats.contains(format)).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;
        Ok(Self { window, device, queue, adapter, instance, surface, config, is_configured: false })
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.config.format
    }

    pub fn renderer(&self) -> Result<Renderer> {
        Ok(Renderer::new(&self.adapter, &self.device, &self.queue)?)
    }

    /// The next picture to draw to, at the window's size; `None` if this frame must be skipped.
    pub fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        let longest = self.device.limits().max_texture_dimension_2d;
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.min(longest));
        if size.contains(&0) {
            return Ok(None);
        }
        if !self.is_configured || size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&self.device, &self.config);
        }
        let current = self.surface.get_current_texture();
        use wgpu::CurrentSurfaceTexture::*;
        self.is_configured = matches!(current, Success(_) | Timeout | Occluded);
        match current {
            Success(picture) | Suboptimal(picture) => return Ok(Some(picture)),
            Timeout | Occluded | Outdated => {}
            Lost => self.surface = self.instance.create_surface(self.window.clone())?,
            Validation => bail!("the window's surface cannot be drawn to"),
        }
        Ok(None)
    }
}
