//! A canvas, and the device that draws to it.

use std::sync::{Arc, Mutex};

use js_sys::Promise;
use nanomesh_runtime::glam::UVec2;
use nanomesh_runtime::{Renderer, wgpu};
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

pub struct Canvas {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    /// The first thing that went wrong with the device.
    fault: Arc<Mutex<Option<String>>>,
}

impl Canvas {
    /// None where the browser has WebGPU but no GPU for it.
    pub async fn open(canvas: HtmlCanvasElement) -> Result<Option<Self>, JsError> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let Ok(adapter) = instance.request_adapter(&options).await else { return Ok(None) };
        let (device, queue) =
            adapter.request_device(&Renderer::device_descriptor(&adapter)).await?;
        let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas))?;
        let Some(config) = surface.get_default_config(&adapter, 0, 0) else { return Ok(None) };
        let fault = watch(&device);
        Ok(Some(Self { adapter, device, queue, surface, config, fault }))
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.config.format
    }

    /// The next picture, as near to `size` as the device allows.
    pub fn acquire(&mut self, size: UVec2) -> Result<wgpu::SurfaceTexture, JsError> {
        if let Some(fault) = self.fault.lock()?.as_deref() {
            return Err(JsError::new(fault));
        }
        let longest = UVec2::splat(self.device.limits().max_texture_dimension_2d);
        let size = size.clamp(UVec2::ONE, longest).to_array();
        if size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&self.device, &self.config);
        }
        match self.surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(picture) => Ok(picture),
            _ => Err(JsError::new("the canvas cannot be drawn to")),
        }
    }

    /// Resolves once the GPU has done all that has been submitted.
    pub fn finished(&self) -> Promise {
        Promise::new(&mut |done, _| {
            self.queue.on_submitted_work_done(move || drop(done.call0(&JsValue::NULL)));
        })
    }
}

impl Drop for Canvas {
    /// Its memory would otherwise wait for the garbage collector.
    fn drop(&mut self) {
        self.device.destroy();
    }
}

fn watch(device: &wgpu::Device) -> Arc<Mutex<Option<String>>> {
    let fault = Arc::new(Mutex::new(None));
    let shared = fault.clone();
    let note = move |text: String| {
        if let Ok(mut fault) = shared.lock() {
            fault.get_or_insert(text);
        }
    };
    let note_loss = note.clone();
    device.set_device_lost_callback(move |_, why| note_loss(format!("the GPU was lost: {why}")));
    device.on_uncaptured_error(Arc::new(move |error| note(format!("WebGPU failed: {error}"))));
    fault
}
