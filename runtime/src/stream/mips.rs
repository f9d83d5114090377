//! A texture from some mip down: read, decoded where the device needs that, and uploaded in steps.

use nanomesh_format::{
    Blob, ColorSpace, Pack, PackError, Texture, TextureFormat, TextureInfo, texels,
};
use wgpu::Features;

use crate::gpu::{Gpu, texture_descriptor};

/// Mips up to this size are read when a pack is opened, and never leave.
const TAIL_SIDE: u32 = 32;

pub(super) struct Mips {
    /// Of the first mip here.
    info: TextureInfo,
    levels: Vec<Vec<u8>>,
}

/// The first mip of the tail. A large texture with no small mips has an empty tail.
pub(super) fn tail_start(info: &TextureInfo, mips: usize) -> u32 {
    let small = |&mip: &u32| info.mip_size(mip).iter().all(|&side| side <= TAIL_SIDE);
    (0..mips as u32).find(small).unwrap_or(mips as u32)
}

/// A texture that starts at mip `first`: in blocks where the device samples them and that mip is
/// a whole number of them, else decoded.
pub(super) fn info_from(info: &TextureInfo, first: u32, features: Features) -> TextureInfo {
    let [width, height] = info.mip_size(first);
    let whole = (width | height).is_multiple_of(info.format.block_side());
    let native = whole && features.contains(wgpu_format(info).required_features());
    TextureInfo {
        width,
        height,
        format: if native { info.format } else { TextureFormat::Rgba8 },
        ..*info
    }
}

fn wgpu_format(info: &TextureInfo) -> wgpu::TextureFormat {
    let linear = match info.format {
        TextureFormat::Rgba8 => wgpu::TextureFormat::Rgba8Unorm,
        TextureFormat::Bc7 => wgpu::TextureFormat::Bc7RgbaUnorm,
        TextureFormat::Etc2Rgb => wgpu::TextureFormat::Etc2Rgb8Unorm,
        TextureFormat::Etc2Rgba => wgpu::TextureFormat::Etc2Rgba8Unorm,
        TextureFormat::Astc4x4 => wgpu::TextureFormat::Astc {
            block: wgpu::AstcBlock::B4x4,
            channel: wgpu::AstcChannel::Unorm,
        },
    };
    if info.color_space == ColorSpace::Srgb { linear.add_srgb_suffix() } else { linear }
}

impl Mips {
    /// One white texel.
    pub fn white() -> Self {
        let (format, color_space) = (TextureFormat::Rgba8, ColorSpace::Linear);
        Self {
            info: TextureInfo { width: 1, height: 1, format, color_space },
            levels: vec![vec![255; 4]],
        }
    }

    pub fn read_tail(pack: &Pack, texture: &Texture) -> Result<Self, PackError> {
        match tail_start(&texture.info, texture.mips.len()) {
            first if first as usize == texture.mips.len() => Ok(Self::white()),
            first => Self::read(pack, texture, first, Features::empty()),
        }
    }

    pub fn read(
        pack: &Pack,
        texture: &Texture,
        first: u32,
        features: Features,
    ) -> Result<Self, PackError> {
        let info = info_from(&texture.info, first, features);
        let read = |(mip, blob): (u32, &Blob)| {
            let stored = pack.read_blob(blob)?;
            let decode = || texels::decode(&texture.info, mip, &stored).into_flattened();
            Ok(if info.format == texture.info.format { stored } else { decode() })
        };
        let levels = (first..).zip(&texture.mips[first as usize..]).map(read);
        Ok(Self { info, levels: levels.collect::<Result<_, PackError>>()? })
    }

    pub fn upload_at_once(&self, gpu: &Gpu) -> wgpu::TextureView {
        let mut upload = Upload::new(gpu, self);
        upload.advance(gpu, self, &mut { u64::MAX });
        upload.view()
    }
}

/// A texture that is being filled.
pub(super) struct Upload {
    texture: wgpu::Texture,
    mip: u32,
    /// In blocks.
    row: u32,
}

impl Upload {
    pub fn new(gpu: &Gpu, mips: &Mips) -> Self {
        let size = glam::uvec3(mips.info.width, mips.info.height, 1);
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: mips.levels.len() as u32,
            ..texture_descriptor(
                "material map",
                size,
                wgpu_format(&mips.info),
                wgpu::TextureUsages::COPY_DST,
            )
        });
        Self { texture, mip: 0, row: 0 }
    }

    /// Uploads rows until `budget` bytes are spent. Returns whether the texture is whole.
    pub fn advance(&mut self, gpu: &Gpu, mips: &Mips, budget: &mut u64) -> bool {
        let side = mips.info.format.block_side();
        while let Some(level) = mips.levels.get(self.mip as usize).filter(|_| *budget > 0) {
            let [across, down] = mips.info.mip_size(self.mip).map(|texels| texels.div_ceil(side));
            let stride = across * mips.info.format.block_bytes();
            let rows = (*budget / u64::from(stride)).clamp(1, (down - self.row).into()) as u32;
            let origin = wgpu::Origin3d { x: 0, y: self.row * side, z: 0 };
            gpu.queue.write_texture(
                wgpu::TexelCopyTextureInfo {
                    mip_level: self.mip,
                    origin,
                    ..self.texture.as_image_copy()
                },
                &level[(self.row * stride) as usize..][..(rows * stride) as usize],
                wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(stride),
                    rows_per_image: None,
                },
                wgpu::Extent3d {
                    width: across * side,
                    height: rows * side,
                    depth_or_array_layers: 1,
                },
            );
            *budget = budget.saturating_sub((rows * stride).into());
            (self.mip, self.row) = if self.row + rows == down {
                (self.mip + 1, 0)
            } else {
                (self.mip, self.row + rows)
            };
        }
        self.mip as usize == mips.levels.len()
    }

    pub fn view(&self) -> wgpu::TextureView {
        self.texture.create_view(&Default::default())
    }
}
