//! A thin layer over wgpu: pipelines compiled on first use, resources bound by their WGSL names,
//! uploads ordered with the passes, readback that never waits, and pass timers.

mod bindings;
mod headless;
mod mirror;
mod pipelines;
mod ranges;
mod readback;
mod recorder;
mod timers;

pub use bindings::{Bindings, Resource};
pub use headless::{Headless, HeadlessError};
pub(crate) use mirror::Mirror;
pub(crate) use pipelines::{RasterState, Shader, compose_shader};
pub(crate) use ranges::Ranges;
pub(crate) use readback::Readback;
pub(crate) use recorder::{
    Compute, Recorder, Render, clear_color, color_target, depth_target, keep_color,
};
pub use timers::PassTime;

use wgpu::{BufferUsages, TextureUsages, util::DeviceExt};

/// On some devices, shaders read uniforms as storage.
const UNIFORM: BufferUsages = BufferUsages::UNIFORM.union(BufferUsages::STORAGE);

/// The host's device and queue, and all that is cached for them.
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub device_type: wgpu::DeviceType,
    pub pipelines: pipelines::Pipelines,
    pub timers: timers::Timers,
    groups: bindings::GroupCache,
    belt: wgpu::util::StagingBelt,
    staging: readback::StagingPool,
    /// Holds `n` at byte `n * 256`.
    numbers: Option<wgpu::Buffer>,
}

impl Gpu {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            device_type: device.adapter_info().device_type,
            pipelines: Default::default(),
            timers: timers::Timers::new(queue),
            groups: Default::default(),
            belt: wgpu::util::StagingBelt::new(device.clone(), 1 << 20),
            staging: Default::default(),
            numbers: None,
        }
    }

    /// Lets go of what recent frames have not used.
    pub fn next_frame(&mut self) {
        self.groups.next_frame();
        self.timers.next_frame();
    }

    /// The most bytes in one storage buffer.
    pub fn max_storage_bytes(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31)
    }

    /// Binds the `u32` uniform `name` to `value`, which immediates would do were they not optional.
    pub fn number(&mut self, name: &'static str, value: u32) -> Bindings {
        const STRIDE: u32 = 256;
        let offset = u64::from(value * STRIDE);
        let enough = self.numbers.take().filter(|buffer| offset < buffer.size());
        let numbers = self.numbers.insert(enough.unwrap_or_else(|| {
            let words = 0..(value + 64).next_power_of_two() * STRIDE / 4;
            let words: Vec<u32> = words.map(|word| word * 4 / STRIDE).collect();
            self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("numbers"),
                contents: bytemuck::cast_slice(&words),
                usage: UNIFORM,
            })
        }));
        Bindings::new().with(name, numbers.slice(offset..offset + 16))
    }

    /// A zeroed buffer for storage, indirect arguments and copies.
    pub fn storage_buffer(&self, label: &str, bytes: u64) -> wgpu::Buffer {
        self.buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::INDIRECT)
    }

    /// A zeroed uniform buffer that holds one `T`.
    pub fn uniform_buffer<T>(&self, label: &str) -> wgpu::Buffer {
        self.buffer(label, size_of::<T>() as u64, UNIFORM)
    }

    /// A zeroed buffer that can also be copied to and from.
    pub fn buffer(&self, label: &str, bytes: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes.max(1).next_multiple_of(16),
            usage: usage | BufferUsages::COPY_DST | BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        })
    }

    /// A 2D texture without mips that can also be sampled and read back.
    pub fn texture(
        &self,
        label: &str,
        size: glam::UVec2,
        format: wgpu::TextureFormat,
        usage: TextureUsages,
    ) -> wgpu::TextureView {
        let usage = usage | TextureUsages::COPY_SRC;
        let descriptor = texture_descriptor(label, size.extend(1), format, usage);
        self.device.create_texture(&descriptor).create_view(&Default::default())
    }
}

/// Describes a sampled 2D texture, or an array of `size.z` layers, without mips.
pub(crate) fn texture_descriptor(
    label: &str,
    size: glam::UVec3,
    format: wgpu::TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// Workgroups of 8×8 threads that cover `size`.
pub(crate) fn groups_8x8(size: glam::UVec2) -> [u32; 3] {
    [size.x.div_ceil(8), size.y.div_ceil(8), 1]
}
