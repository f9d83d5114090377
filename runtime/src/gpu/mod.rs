//! A thin layer over wgpu: typed pipelines and resources, uploads ordered with the passes, readback
//! that never waits, and pass timers.

mod bind_groups;
mod hooks;
mod library;
mod mirror;
mod pipelines;
mod readback;
mod recorder;
mod resources;
mod shader;
mod timers;
mod traffic;

pub use bind_groups::Resource;
pub use hooks::Bindings;
pub(crate) use hooks::{Hook, Hooks};
pub(crate) use library::Library;
pub(crate) use mirror::{Mirror, SCATTER_PATCHES};
pub(crate) use pipelines::{Compiled, Pipelines};
pub(crate) use readback::{Readback, create_staging};
pub(crate) use recorder::{Compute, Recorder, Render, clear_color, depth_target, keep_color};
pub(crate) use resources::{Bound, Handle, Resources, bind};
pub(crate) use shader::{PipelineKey, RasterState, Shader};
// In a browser wgpu has none of its own.
#[cfg(target_family = "wasm")]
pub(crate) use ::naga;
#[cfg(not(target_family = "wasm"))]
pub(crate) use wgpu::naga;

use wgpu::{BufferUsages, TextureUsages};

use crate::compat;
use crate::device::Capabilities;
use crate::tasks::Tasks;

/// For any of the [`Uniforms`](nanomesh_shaders::Uniforms).
const UNIFORM_USAGE: BufferUsages = BufferUsages::UNIFORM.union(BufferUsages::STORAGE);

/// The host's device and queue, and all that is cached for them.
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub capabilities: Capabilities,
    pub pipelines: Pipelines,
    pub hooks: Hooks,
    pub timers: timers::Timers,
    /// Of the frame being recorded.
    pub traffic: traffic::Traffic,
    bind_groups: bind_groups::BindGroups,
    belt: wgpu::util::StagingBelt,
    staging: readback::StagingPool,
}

impl Gpu {
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        capabilities: Capabilities,
        tasks: &Tasks,
    ) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            capabilities,
            pipelines: Pipelines::new(device, &capabilities, tasks),
            hooks: Hooks::default(),
            timers: timers::Timers::new(queue),
            traffic: Default::default(),
            bind_groups: Default::default(),
            belt: wgpu::util::StagingBelt::new(device.clone(), 1 << 20),
            staging: Default::default(),
        }
    }

    /// Lets go of what recent frames have not used.
    pub fn next_frame(&mut self) {
        self.bind_groups.next_frame();
        self.timers.next_frame();
        self.traffic = Default::default();
    }

    /// A zeroed buffer for storage, indirect arguments and copies.
    pub fn storage_buffer(&self, label: &str, bytes: u64) -> wgpu::Buffer {
        self.buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::INDIRECT)
    }

    /// A zeroed uniform buffer that holds one `T`.
    pub fn uniform_buffer<T>(&self, label: &str) -> wgpu::Buffer {
        let bytes = size_of::<T>().next_multiple_of(16);
        self.buffer(label, (self.capabilities.uniforms.copies(bytes) * bytes) as u64, UNIFORM_USAGE)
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

    /// An attachment that no pass loads or stores, which a tile-based GPU gives no memory.
    pub fn transient(
        &self,
        label: &str,
        size: glam::UVec2,
        format: wgpu::TextureFormat,
    ) -> wgpu::TextureView {
        let usage = TextureUsages::RENDER_ATTACHMENT | self.capabilities.transient;
        let descriptor = wgpu::TextureDescriptor {
            usage,
            ..texture_descriptor(label, size.extend(1), format, usage)
        };
        self.device.create_texture(&descriptor).create_view(&Default::default())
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
        usage: usage | TextureUsages::TEXTURE_BINDING,
        ..compat::plain_texture(format)
    }
}

/// Workgroups of 8×8 threads that cover `size`.
pub(crate) fn workgroups_8x8(size: glam::UVec2) -> [u32; 3] {
    [size.x.div_ceil(8), size.y.div_ceil(8), 1]
}
