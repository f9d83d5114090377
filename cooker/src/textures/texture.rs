//! From a decoded image to its compressed mips, and to and from the cache.

use image::RgbaImage;
use nanomesh_format::{ColorSpace, Compressed, Digest, TextureFormat, TextureInfo, texels};
use rayon::prelude::*;
use serde::Serialize;

use super::coverage::Coverage;
use super::mips::{self, Space};
use super::{Usage, encode};
use crate::cache::Cache;
use crate::fingerprint;
use crate::settings::{Settings, TextureFamily, TextureQuality};
use crate::voxels::Thumbnail;

/// This level finds the repeated blocks, and higher ones little more.
const ZSTD_LEVEL: i32 = 6;
const FORMATS: [TextureFormat; 5] = {
    use TextureFormat::*;
    [Rgba8, Bc7, Astc4x4, Etc2Rgb, Etc2Rgba]
};

/// The settings that textures depend on.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Target {
    family: TextureFamily,
    quality: TextureQuality,
    max_side: u32,
}

impl From<&Settings> for Target {
    fn from(settings: &Settings) -> Self {
        Self {
            family: settings.textures,
            quality: settings.texture_quality,
            max_side: settings.max_texture_size,
        }
    }
}

#[derive(Clone)]
pub(crate) struct CookedTexture {
    pub info: TextureInfo,
    pub mips: Vec<Compressed>,
}

impl Target {
    fn layout(self, image: &RgbaImage, usage: Usage) -> TextureInfo {
        let mut size = [image.width(), image.height()];
        while size.iter().any(|&side| side > self.max_side) {
            size = size.map(|side| side.div_ceil(2));
        }
        // Palettes, ramps and pixel art: blocks would save nothing, and resampling would blur them.
        let fills_blocks = size.iter().all(|side| side.is_multiple_of(4));
        let is_tiny = size[0] * size[1] <= if fills_blocks { 16 * 16 } else { 64 * 64 };
        let format = match self.family {
            TextureFamily::Rgba => TextureFormat::Rgba8,
            _ if is_tiny => TextureFormat::Rgba8,
            TextureFamily::Bc => TextureFormat::Bc7,
            TextureFamily::Astc => TextureFormat::Astc4x4,
            TextureFamily::Etc2 if usage.reads_alpha() => TextureFormat::Etc2Rgba,
            TextureFamily::Etc2 => TextureFormat::Etc2Rgb,
        };
        let block = format.block_side();
        let [width, height] =
            size.map(|side| side.next_multiple_of(block).min(self.max_side / block * block));
        let color_space =
            if usage.space() == Space::Srgb { ColorSpace::Srgb } else { ColorSpace::Linear };
        TextureInfo { width, height, format, color_space }
    }
}

impl CookedTexture {
    pub(super) fn new(mut image: RgbaImage, usage: Usage, target: Target) -> Self {
        let info = target.layout(&image, usage);
        usage.prepare(&mut image);
        let coverage = match usage {
            Usage::Masked { cutoff: cutoff @ 1.. } => Some(Coverage::of(&image, cutoff)),
            _ => None,
        };
        if image.dimensions() != (info.width, info.height) {
            image = mips::resample(&image, [info.width, info.height], usage.space());
        }
        let mut levels = mips::chain(image, usage.space());
        coverage.into_iter().for_each(|coverage| coverage.keep(&mut levels));
        let compress = |level| {
            Compressed::new(&encode::encode(level, info, usage, target.quality), ZSTD_LEVEL)
        };
        Self { info, mips: levels.into_par_iter().map(compress).collect() }
    }

    /// The largest mip with no side over `most`, to colour voxels. Data is read at a quarter of that.
    pub fn thumbnail(&self, most: u32) -> Option<Thumbnail> {
        let most = if self.info.color_space == ColorSpace::Srgb { most } else { most / 4 };
        let is_small = |&mip: &u32| self.info.mip_size(mip).iter().all(|&side| side <= most);
        let mip = (0..).find(is_small)?;
        let blocks = self.mips[mip as usize].decompress().ok()?;
        Some(Thumbnail {
            size: self.info.mip_size(mip),
            texels: texels::decode(&self.info, mip, &blocks),
        })
    }

    /// Names the content.
    pub fn digest(&self) -> Digest {
        let mips = self.mips.iter().flat_map(|mip| Digest::of(mip.frame()).bytes);
        Digest::of(&mips.chain(bytemuck::bytes_of(&self.info).iter().copied()).collect::<Vec<_>>())
    }

    /// Stores four words of layout, then each mip's length and bytes.
    pub(super) fn put(&self, cache: &Cache, key: fingerprint::Digest) {
        let TextureInfo { width, height, format, color_space } = self.info;
        let layout = [width, height, format as u32, color_space as u32].map(u32::to_le_bytes);
        let lengths =
            Vec::from_iter(self.mips.iter().map(|mip| (mip.frame().len() as u32).to_le_bytes()));
        let mips = lengths.iter().zip(&self.mips).flat_map(|(length, mip)| [length, mip.frame()]);
        cache.put(key, &Vec::from_iter([layout.as_flattened()].into_iter().chain(mips)));
    }

    pub(super) fn from_entry(mut entry: &[u8]) -> Option<Self> {
        let word =
            |entry: &mut &[u8]| Some(u32::from_le_bytes(entry.split_off(..4)?.try_into().ok()?));
        let [width, height, format, color_space] = [(); 4].map(|()| word(&mut entry));
        let info = TextureInfo {
            width: width?,
            height: height?,
            format: FORMATS.into_iter().find(|&known| Some(known as u32) == format)?,
            color_space: [ColorSpace::Linear, ColorSpace::Srgb]
                .into_iter()
                .find(|&known| Some(known as u32) == color_space)?,
        };
        let mip = |level| {
            let length = word(&mut entry)? as usize;
            Some(Compressed::from_frame(entry.split_off(..length)?.to_vec(), info.mip_bytes(level)))
        };
        Some(Self { info, mips: (0..info.max_mips()).map_while(mip).collect() })
    }
}
