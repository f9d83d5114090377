//! A device with no window, and blocking readback, for tools and tests.

use bytemuck::Pod;

use crate::frame::View;
use crate::gpu::{create_staging, texture_descriptor};
use crate::renderer::Renderer;

/// No device could be opened.
#[derive(Debug, thiserror::Error)]
pub enum HeadlessError {
    /// No driver answered.
    #[error("found no graphics adapter; install a Vulkan, Metal, DirectX 12 or GLES 3.1 driver")]
    NoAdapter(#[from] wgpu::RequestAdapterError),
    /// The adapter lacks the default limits.
    #[error("the graphics adapter refused to open a device")]
    NoDevice(#[from] wgpu::RequestDeviceError),
}

/// A device with no window, for tools and tests. Unlike the renderer, its methods wait for the GPU.
///
/// wgpu's environment variables, such as `WGPU_BACKEND`, choose the adapter.
#[derive(Clone, Debug)]
pub struct Headless {
    /// The adapter that was chosen.
    pub adapter: wgpu::Adapter,
    /// Its device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
}

impl Headless {
    /// A device with the default limits and no optional feature.
    pub fn baseline() -> Result<Self, HeadlessError> {
        Self::open(|_| wgpu::DeviceDescriptor::default())
    }

    /// The device that `describe` asks of the adapter.
    pub fn open(
        describe: impl FnOnce(&wgpu::Adapter) -> wgpu::DeviceDescriptor<'static>,
    ) -> Result<Self, HeadlessError> {
        // Our own shaders write every indirect argument, and checking them costs a pass each.
        let flags = wgpu::InstanceFlags::empty();
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor { flags, ..descriptor }.with_env());
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&describe(&adapter)))?;
        Ok(Self { adapter, device, queue })
    }

    /// Submits what `record` records, and waits until it has run.
    pub fn submit<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let result = record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        // With no timeout and no submission index, waiting cannot fail.
        let _ = self.device.poll(wgpu::PollType::wait_indefinitely());
        result
    }

    /// The contents of a buffer with `COPY_SRC` usage.
    ///
    /// # Panics
    /// If the device is lost.
    pub fn read_buffer<T: Pod>(&self, buffer: &wgpu::Buffer) -> Vec<T> {
        let bytes = self.read(buffer.size(), |encoder, staging| {
            encoder.copy_buffer_to_buffer(buffer, 0, staging, 0, buffer.size());
        });
        bytemuck::pod_collect_to_vec(&bytes)
    }

    /// The first mip of a colour texture with `COPY_SRC` usage, row by row from the top.
    ///
    /// # Panics
    /// If the device is lost.
    pub fn read_texture<T: Pod>(&self, texture: &wgpu::Texture) -> Vec<T> {
        let row = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
        let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let rows = texture.height() * texture.depth_or_array_layers();
        let padded = self.read(u64::from(stride) * u64::from(rows), |encoder, buffer| {
            let (bytes_per_row, rows_per_image) = (Some(stride), Some(texture.height()));
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
            let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
            encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        });
        let rows = padded.chunks(stride as usize).map(|padded| &padded[..row as usize]);
        bytemuck::pod_collect_to_vec(&rows.collect::<Vec<_>>().concat())
    }

    /// The pixels of an `Rgba16Float` or `Rgba32Float` texture, row by row from the top.
    ///
    /// # Panics
    /// If the device is lost.
    pub fn read_linear(&self, texture: &wgpu::Texture) -> Vec<[f32; 4]> {
        if texture.format() == wgpu::TextureFormat::Rgba32Float {
            return self.read_texture(texture);
        }
        let halves = self.read_texture::<[half::f16; 4]>(texture);
        halves.into_iter().map(|pixel| pixel.map(f32::from)).collect()
    }

    /// An `Rgba8Unorm` texture to present to, in place of a window's.
    pub fn target(&self, size: glam::UVec2) -> wgpu::TextureView {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let descriptor =
            texture_descriptor("target", size.extend(1), wgpu::TextureFormat::Rgba8Unorm, usage);
        self.device.create_texture(&descriptor).create_view(&Default::default())
    }

    /// A view's last picture, exposed and tone-mapped to sRGB, row by row from the top.
    ///
    /// # Panics
    /// If the device is lost.
    pub fn screenshot(&self, renderer: &mut Renderer, view: &mut View) -> Vec<[u8; 3]> {
        let target = self.target(view.size());
        self.submit(|encoder| renderer.present(encoder, view, &target));
        self.read_texture(target.texture())
            .into_iter()
            .map(|[r, g, b, _]: [u8; 4]| [r, g, b])
            .collect()
    }

    fn read(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Vec<u8> {
        let staging = create_staging(&self.device, size);
        let (sender, mapped) = std::sync::mpsc::channel();
        self.submit(|encoder| {
            copy(encoder, &staging);
            let done = move |result| drop(sender.send(result));
            encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., done);
        });
        // Another thread's poll may be the one that runs the callback.
        let _ = mapped.recv();
        staging.get_mapped_range(..).expect("the device is lost").to_vec()
    }
}
