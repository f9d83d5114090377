//! From a decoded image to its compressed mips, and to and from the cache.

use image::RgbaImage;
use nanomesh_format::{ColorSpace, Compressed, Digest, TextureFormat, TextureInfo, texels};
use rayon::prelude::*;
use serde::Serialize;

use super::coverage::Coverage;
use super::encode::Mip;
use super::footprint::Footprint;
use super::mips::{self, Space};
use super::{Usage, fold};
use crate::cache::Cache;
use crate::fingerprint;
use crate::settings::{Settings, TextureFamily, TextureQuality};
use crate::source::SourceImage;
use crate::voxels::Thumbnail;

/// For plain texels. Higher levels find little more.
const ZSTD_LEVEL: i32 = 6;
/// An image whose texels are all this near one colour is that colour, but for a lossy file's noise.
const CONSTANT_TOLERANCE: u8 = 2;
/// The format that takes less GPU memory is chosen unless its cost is this many times the other's.
const COMPACT_ALLOWANCE: f64 = 1.1;
/// Formats are tried on eight rows in so many of the first mips, which gives each an equal say.
const TRIAL_STRIDES: [u32; 3] = [512, 128, 32];
/// `small` lets a bit be worth this many times the usual error.
const SMALL_LAMBDA: f32 = 4.0;
/// An unfiltered image of up to this size is kept texel for texel, in at most 5 MiB. A larger one
/// is too if blocks would need it resampled.
const PIXEL_ART_TEXELS: u64 = 1024 * 1024;

/// How an image's texels reach the screen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shown {
    Filtered,
    /// They are few, and so each is large.
    Large,
    /// Through a sampler that takes the nearest.
    Unfiltered,
}

/// The settings that a texture depends on.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub(super) struct Target {
    family: TextureFamily,
    quality: TextureQuality,
    max_side: u32,
}

#[derive(Clone)]
pub(crate) struct CookedTexture {
    pub info: TextureInfo,
    pub mips: Vec<Compressed>,
}

impl Target {
    /// An image whose texels show loses little or nothing, unless it is told to.
    pub fn new(settings: &Settings, image: &SourceImage, shown: Shown) -> Self {
        let usual =
            if shown == Shown::Filtered { settings.texture_quality } else { TextureQuality::High };
        let fills_blocks = image.size.iter().all(|side| side.is_multiple_of(4));
        let is_exact =
            shown == Shown::Unfiltered && (image.texels() <= PIXEL_ART_TEXELS || !fills_blocks);
        let own = settings.image(&image.names);
        let family = if is_exact { TextureFamily::Rgba } else { settings.textures };
        Self {
            family: own.textures.unwrap_or(family),
            quality: own.texture_quality.unwrap_or(usual),
            max_side: own.max_texture_size.unwrap_or(settings.max_texture_size),
        }
    }

    /// Whether it gives up anything for bytes on disk.
    pub fn is_lossy(self) -> bool {
        self.family != TextureFamily::Rgba && self.quality != TextureQuality::High
    }

    /// In the format that suits any content.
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
            TextureFamily::Bc if usage == Usage::Red => TextureFormat::Bc4,
            TextureFamily::Bc if usage == Usage::Normal => TextureFormat::Bc5,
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

    /// A smaller format that may do as well as that of `info`.
    fn compact(self, info: TextureInfo, usage: Usage) -> Option<TextureInfo> {
        let format = match info.format {
            TextureFormat::Bc7 if !usage.reads_alpha() => TextureFormat::Bc1,
            TextureFormat::Astc4x4 if (info.width | info.height).is_multiple_of(8) => {
                TextureFormat::Astc8x8
            }
            _ => return None,
        };
        self.is_lossy().then_some(TextureInfo { format, ..info })
    }

    /// The sum of squared errors that is worth a bit on disk.
    fn lambda(self, usage: Usage) -> f32 {
        // A phone's pixels are smaller, and its storage dearer. ETC2 has error enough as it is.
        let device = if self.family == TextureFamily::Astc { 2.0 } else { 1.0 };
        match self.quality {
            TextureQuality::High => 0.0,
            TextureQuality::Fast => device * usage.lambda(),
            TextureQuality::Small => device * usage.lambda() * SMALL_LAMBDA,
        }
    }
}

impl CookedTexture {
    pub(super) fn new(
        mut image: RgbaImage,
        usage: Usage,
        target: Target,
        footprint: Option<&Footprint>,
    ) -> Self {
        usage.prepare(&mut image);
        if let Some(texel) =
            fold::constant(&image, CONSTANT_TOLERANCE * u8::from(target.is_lossy()))
        {
            image = RgbaImage::from_pixel(1, 1, texel.into());
        }
        let mut info = target.layout(&image, usage);
        if info.format == TextureFormat::Bc5 {
            mips::normalize(&mut image);
        }
        let coverage = match usage {
            Usage::Masked { cutoff: cutoff @ 1.. } => Some(Coverage::of(&image, cutoff)),
            _ => None,
        };
        if image.dimensions() != (info.width, info.height) {
            image = mips::resample(&image, [info.width, info.height], usage.space());
        }
        let mut levels = mips::chain(image, usage.space());
        coverage.into_iter().for_each(|coverage| coverage.keep(&mut levels));

        let (lambda, thorough) = (target.lambda(usage), target.quality == TextureQuality::High);
        let mip = |info, image| Mip { image, info, lambda, thorough, footprint };
        let cost = |info| -> f64 {
            let trials = levels.iter().zip(TRIAL_STRIDES);
            trials.map(|(level, stride)| mip(info, level).sample_cost(stride)).sum()
        };
        if let Some(compact) = target.compact(info, usage) {
            let (own, other) = rayon::join(|| cost(compact), || cost(info));
            info = if own <= COMPACT_ALLOWANCE * other { compact } else { info };
        }
        let compress = |(index, level): (usize, _)| match info.format {
            TextureFormat::Rgba8 => Compressed::new(RgbaImage::as_raw(level), ZSTD_LEVEL),
            _ => Compressed::of_blocks(&info, index as u32, &mip(info, level).encode()),
        };
        Self { info, mips: levels.par_iter().enumerate().map(compress).collect() }
    }

    /// Its texel, if it has only one.
    pub(super) fn constant(&self) -> Option<[u8; 4]> {
        (self.info.mip_size(0) == [1, 1])
            .then(|| self.mips[0].decompress().ok()?.try_into().ok())?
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
            format: *TextureFormat::ALL.get(format? as usize)?,
            color_space: *ColorSpace::ALL.get(color_space? as usize)?,
        };
        let mip = |level| {
            let length = word(&mut entry)? as usize;
            Some(Compressed::from_frame(entry.split_off(..length)?.to_vec(), info.mip_bytes(level)))
        };
        Some(Self { info, mips: (0..info.max_mips()).map_while(mip).collect() })
    }
}
