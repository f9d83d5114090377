//! What the runtime needs of a device, and what it can make use of.

use wgpu::{DownlevelFlags, Features};

use crate::{Error, Renderer};

/// Lets the compute rasterizer write depth and id in one pass.
pub(crate) const WIDE_ATOMICS: Features =
    Features::SHADER_INT64.union(Features::SHADER_INT64_ATOMIC_MIN_MAX);

const CAPABILITIES: [(DownlevelFlags, &str); 4] = [
    (DownlevelFlags::COMPUTE_SHADERS, "compute shaders"),
    (DownlevelFlags::INDIRECT_EXECUTION, "indirect draws and dispatches"),
    (DownlevelFlags::VERTEX_STORAGE, "storage buffers in the vertex stage"),
    (DownlevelFlags::FRAGMENT_STORAGE, "storage buffers in the fragment stage"),
];

impl Renderer {
    /// Features that make it faster or smaller, or time it. None is required.
    pub const OPTIONAL_FEATURES: Features = WIDE_ATOMICS
        .union(Features::TEXTURE_COMPRESSION_BC)
        .union(Features::TEXTURE_COMPRESSION_ASTC)
        .union(Features::TEXTURE_COMPRESSION_ETC2)
        .union(Features::TIMESTAMP_QUERY);

    /// The least limits that it runs with. [`wgpu::Limits::default`] meets them.
    pub fn required_limits() -> wgpu::Limits {
        wgpu::Limits {
            max_storage_buffers_per_shader_stage: 8,
            max_storage_buffers_in_vertex_stage: 8,
            max_storage_buffers_in_fragment_stage: 8,
            ..wgpu::Limits::downlevel_defaults()
        }
    }

    /// Asks `adapter` for the optional features that it has, and for its own limits, which allow a
    /// pool over 128 MiB.
    pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        wgpu::DeviceDescriptor {
            required_features: adapter.features() & Self::OPTIONAL_FEATURES,
            required_limits: adapter.limits(),
            ..Default::default()
        }
    }
}

pub(crate) fn check(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Result<(), Error> {
    let flags = adapter.get_downlevel_capabilities().flags;
    if let Some((_, name)) = CAPABILITIES.iter().find(|(flag, _)| !flags.contains(*flag)) {
        return Err(Error::MissingCapability(name));
    }
    let mut result = Ok(());
    let fail = |name, needed, actual| result = Err(Error::LimitTooLow { name, needed, actual });
    Renderer::required_limits().check_limits_with_fail_fn(&device.limits(), true, fail);
    result
}
