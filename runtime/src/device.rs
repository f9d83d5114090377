//! The one place that decides what a device can do. Nothing else reads its features, limits or type.

use nanomesh_format::{ColorSpace, TextureFormat, TextureInfo};
use nanomesh_shaders::Uniforms;
use wgpu::{Backend, DeviceType, DownlevelFlags, Features, Limits};

use crate::compat;
use crate::error::{Capability, Error};

const WIDE_ATOMICS: Features = Features::SHADER_INT64.union(Features::SHADER_INT64_ATOMIC_MIN_MAX);

pub const OPTIONAL_FEATURES: Features = WIDE_ATOMICS
    .union(Features::TEXTURE_COMPRESSION_BC)
    .union(Features::TEXTURE_COMPRESSION_ASTC)
    .union(Features::TEXTURE_COMPRESSION_ETC2)
    .union(Features::RG11B10UFLOAT_RENDERABLE)
    .union(Features::TIMESTAMP_QUERY);

const REQUIRED: [(DownlevelFlags, Capability); 4] = [
    (DownlevelFlags::COMPUTE_SHADERS, Capability::Compute),
    (DownlevelFlags::INDIRECT_EXECUTION, Capability::IndirectExecution),
    (DownlevelFlags::VERTEX_STORAGE, Capability::VertexStorage),
    (DownlevelFlags::FRAGMENT_STORAGE, Capability::FragmentStorage),
];

/// Storage buffers that shading takes; with banks of textures, one more.
const STORAGE_BUFFERS: u32 = 8;
/// All that Vulkan and GLES promise.
const WORKGROUP_THREADS: u32 = 128;
/// Textures that lighting, a hook and the visibility buffer may take.
const OTHER_TEXTURES: u32 = 16;
/// Larger banks would only take longer to compile.
const MOST_BANK_TEXTURES: u32 = 128;

pub fn required_limits() -> Limits {
    Limits {
        max_compute_invocations_per_workgroup: WORKGROUP_THREADS,
        max_compute_workgroup_size_x: WORKGROUP_THREADS,
        max_compute_workgroup_size_y: WORKGROUP_THREADS,
        ..compat::with_storage_buffers(STORAGE_BUFFERS, Limits::downlevel_defaults())
    }
}

pub fn descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    wgpu::DeviceDescriptor {
        required_features: adapter.features() & OPTIONAL_FEATURES,
        required_limits: adapter.limits(),
        ..Default::default()
    }
}

/// What the rest of the runtime may know of a device.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// Whether the `Desktop` profile suits it.
    pub is_discrete: bool,
    /// The compute rasterizer can write depth and id in one pass.
    pub wide_atomics: bool,
    pub timestamps: bool,
    /// The smallest colour attachment that holds radiance. It may have no alpha.
    pub packed_color: wgpu::TextureFormat,
    /// Other threads can compile pipelines without holding the frame up. GL has one context.
    pub compiles_on_threads: bool,
    /// The usage of an attachment that needs no memory. Browsers that do not know it refuse it.
    pub transient: wgpu::TextureUsages,
    pub uniforms: Uniforms,
    /// The most bytes in one storage buffer.
    pub storage_bytes: u64,
    /// The longest side of a 2D and of a 3D texture.
    pub texture_side: u32,
    pub volume_side: u32,
    /// Textures that one dispatch may bind in banks; 0 where it takes only one set.
    pub bank_textures: u32,
    /// Enough workgroups to fill it.
    pub workgroups: u32,
    pub anisotropy: u16,
    features: Features,
}

impl Capabilities {
    pub fn of(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Result<Self, Error> {
        let (info, limits, features) = (adapter.get_info(), device.limits(), device.features());
        check(adapter.get_downlevel_capabilities().flags, &limits)?;
        let is_software = info.device_type == DeviceType::Cpu;
        let spare = limits.max_sampled_textures_per_shader_stage.saturating_sub(OTHER_TEXTURES);
        let has_banks = limits.max_storage_buffers_per_shader_stage > STORAGE_BUFFERS;
        let storage_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        Ok(Self {
            is_discrete: info.device_type == DeviceType::DiscreteGpu,
            wide_atomics: features.contains(WIDE_ATOMICS),
            timestamps: features.contains(Features::TIMESTAMP_QUERY),
            packed_color: match features.contains(Features::RG11B10UFLOAT_RENDERABLE) {
                true => wgpu::TextureFormat::Rg11b10Ufloat,
                false => wgpu::TextureFormat::Rgba16Float,
            },
            compiles_on_threads: info.backend != Backend::Gl,
            transient: match info.backend {
                Backend::BrowserWebGpu => wgpu::TextureUsages::empty(),
                _ => wgpu::TextureUsages::TRANSIENT_ATTACHMENT,
            },
            uniforms: uniforms(&info, &limits),
            storage_bytes: storage_bytes.min(1 << 31),
            texture_side: limits.max_texture_dimension_2d,
            volume_side: limits.max_texture_dimension_3d,
            bank_textures: if has_banks { spare.min(MOST_BANK_TEXTURES) } else { 0 },
            workgroups: match info.device_type {
                DeviceType::DiscreteGpu => 2048,
                DeviceType::Cpu => 16,
                _ => 256,
            },
            // Software drivers filter anisotropically very slowly, and each in its own way.
            anisotropy: if is_software { 1 } else { 8 },
            features,
        })
    }

    /// Refuses a view that its textures cannot hold, or its buffers: the HZB takes under two bytes
    /// a pixel.
    pub fn check_view(&self, size: glam::UVec2) -> Result<(), Error> {
        let limits = [
            ("max_texture_dimension_2d", size.max_element().into(), self.texture_side.into()),
            (
                "max_storage_buffer_binding_size",
                (u64::from(size.x) * u64::from(size.y)).saturating_mul(2),
                self.storage_bytes,
            ),
        ];
        let exceeded = limits.into_iter().find(|(_, needed, actual)| needed > actual);
        exceeded.map_or(Ok(()), |(name, needed, actual)| {
            Err(Error::LimitTooLow { name, needed, actual })
        })
    }

    /// Whether it samples a texture in the pack's own format.
    pub fn samples(&self, texture: &TextureInfo) -> bool {
        self.features.contains(texture_format(texture).required_features())
    }
}

/// Mesa's software Vulkan gets storage buffers where the limits have room for them.
fn uniforms(info: &wgpu::AdapterInfo, limits: &Limits) -> Uniforms {
    let least = required_limits();
    let as_storage = STORAGE_BUFFERS + 1 + least.max_uniform_buffers_per_shader_stage;
    if info.backend != Backend::Vulkan || info.driver != "llvmpipe" {
        Uniforms::Plain
    } else if limits.max_storage_buffers_per_shader_stage >= as_storage {
        Uniforms::Storage
    } else {
        Uniforms::Indexed
    }
}

fn check(flags: DownlevelFlags, limits: &Limits) -> Result<(), Error> {
    if let Some(&(_, missing)) = REQUIRED.iter().find(|(flag, _)| !flags.contains(*flag)) {
        return Err(Error::MissingCapability(missing));
    }
    let mut result = Ok(());
    let fail = |name, needed, actual| result = Err(Error::LimitTooLow { name, needed, actual });
    required_limits().check_limits_with_fail_fn(limits, true, fail);
    result
}

pub fn texture_format(info: &TextureInfo) -> wgpu::TextureFormat {
    let astc = |block| wgpu::TextureFormat::Astc { block, channel: wgpu::AstcChannel::Unorm };
    let linear = match info.format {
        TextureFormat::Rgba8 => wgpu::TextureFormat::Rgba8Unorm,
        TextureFormat::Bc1 => wgpu::TextureFormat::Bc1RgbaUnorm,
        TextureFormat::Bc4 => wgpu::TextureFormat::Bc4RUnorm,
        TextureFormat::Bc5 => wgpu::TextureFormat::Bc5RgUnorm,
        TextureFormat::Bc7 => wgpu::TextureFormat::Bc7RgbaUnorm,
        TextureFormat::Etc2Rgb => wgpu::TextureFormat::Etc2Rgb8Unorm,
        TextureFormat::Etc2Rgba => wgpu::TextureFormat::Etc2Rgba8Unorm,
        TextureFormat::Astc4x4 => astc(wgpu::AstcBlock::B4x4),
        TextureFormat::Astc8x8 => astc(wgpu::AstcBlock::B8x8),
    };
    if info.color_space == ColorSpace::Srgb { linear.add_srgb_suffix() } else { linear }
}
