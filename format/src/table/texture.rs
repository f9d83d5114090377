//! Textures, and how they are sampled.

use bytemuck::NoUninit;

use crate::{Blob, Digest, List};

/// The longest side of a texture.
pub const MAX_TEXTURE_SIDE: u32 = 16384;

tables! {
    /// An image with its mips, in a GPU format.
    pub struct Texture {
        /// Names the content, so that packs which share it load it once.
        pub digest: Digest,
        /// Size and format.
        pub info: TextureInfo,
        /// Finest first, and perhaps not down to one texel. Each holds rows of blocks without padding.
        pub mips: List<Blob>,
    }
}

records! {
    /// How a texture is sampled.
    #[derive(NoUninit, Default, Eq, Hash)]
    #[repr(C)]
    pub struct Sampler {
        /// Along U.
        pub wrap_u: Wrap,
        /// Along V.
        pub wrap_v: Wrap,
        /// When magnified.
        pub mag: Filter,
        /// When minified.
        pub min: MinFilter,
    }

    /// What lies outside a texture.
    #[derive(NoUninit, Default, Eq, Hash)]
    #[repr(u8)]
    pub enum Wrap {
        /// Copies of it.
        #[default]
        Repeat,
        /// Mirrored copies.
        Mirror,
        /// Its edge.
        Clamp,
    }

    /// How texels are combined.
    #[derive(NoUninit, Default, Eq, Hash)]
    #[repr(u8)]
    pub enum Filter {
        /// Interpolated.
        #[default]
        Linear,
        /// The nearest one.
        Nearest,
    }

    /// How texels and mips are combined, by glTF's names.
    #[derive(NoUninit, Default, Eq, Hash)]
    #[repr(u8)]
    pub enum MinFilter {
        /// Both are interpolated.
        #[default]
        LinearMipmapLinear,
        /// The nearest texels of two mips are interpolated.
        NearestMipmapLinear,
        /// Interpolated in the nearest mip.
        LinearMipmapNearest,
        /// The nearest texel of the nearest mip.
        NearestMipmapNearest,
        /// Interpolated in the finest mip.
        Linear,
        /// The nearest texel of the finest mip.
        Nearest,
    }

    /// Size and format of a [`Texture`].
    #[derive(NoUninit, Eq, Hash)]
    #[repr(C)]
    pub struct TextureInfo {
        /// Texels across the finest mip, a whole number of blocks.
        pub width: u32,
        /// Texels down the finest mip, a whole number of blocks.
        pub height: u32,
        /// The block format.
        pub format: TextureFormat,
        /// The transfer function of red, green and blue.
        pub color_space: ColorSpace,
    }

    /// A GPU texture format.
    #[derive(NoUninit, Eq, Hash)]
    #[repr(u16)]
    pub enum TextureFormat {
        /// Eight bits a channel, uncompressed.
        Rgba8,
        /// BC7.
        Bc7,
        /// ASTC in 4×4 blocks.
        Astc4x4,
        /// ETC2 without alpha.
        Etc2Rgb,
        /// ETC2 with EAC alpha.
        Etc2Rgba,
        /// BC1, opaque.
        Bc1,
        /// BC4: red alone.
        Bc4,
        /// BC5: the X and Y of a unit normal. A GPU samples blue as zero, and Z is to be rebuilt.
        Bc5,
        /// ASTC in 8×8 blocks.
        Astc8x8,
    }

    /// A transfer function.
    #[derive(NoUninit, Eq, Hash)]
    #[repr(u16)]
    pub enum ColorSpace {
        /// None.
        Linear,
        /// sRGB.
        Srgb,
    }
}

impl Wrap {
    /// The texel that is read at `index` of a row of `count`.
    #[inline]
    pub fn texel(self, index: i64, count: u32) -> u32 {
        let count = i64::from(count);
        // Most are within the row, and a division is slow.
        if (0..count).contains(&index) {
            return index as u32;
        }
        let turned = index.rem_euclid(2 * count);
        (match self {
            Self::Repeat => turned % count,
            Self::Mirror => turned.min(2 * count - 1 - turned),
            Self::Clamp => index.clamp(0, count - 1),
        }) as u32
    }
}

impl MinFilter {
    /// The filter within a mip, and that between mips unless only the finest is read.
    pub fn parts(self) -> (Filter, Option<Filter>) {
        match self {
            Self::LinearMipmapLinear => (Filter::Linear, Some(Filter::Linear)),
            Self::NearestMipmapLinear => (Filter::Nearest, Some(Filter::Linear)),
            Self::LinearMipmapNearest => (Filter::Linear, Some(Filter::Nearest)),
            Self::NearestMipmapNearest => (Filter::Nearest, Some(Filter::Nearest)),
            Self::Linear => (Filter::Linear, None),
            Self::Nearest => (Filter::Nearest, None),
        }
    }
}

impl TextureFormat {
    /// Every format, in the order of their numbers.
    pub const ALL: [Self; 9] = {
        use TextureFormat::*;
        [Rgba8, Bc7, Astc4x4, Etc2Rgb, Etc2Rgba, Bc1, Bc4, Bc5, Astc8x8]
    };

    /// Texels along a block's side.
    pub fn block_side(self) -> u32 {
        match self {
            Self::Rgba8 => 1,
            Self::Astc8x8 => 8,
            _ => 4,
        }
    }

    /// Bytes in a block.
    pub fn block_bytes(self) -> u32 {
        match self {
            Self::Rgba8 => 4,
            Self::Etc2Rgb | Self::Bc1 | Self::Bc4 => 8,
            Self::Bc5 | Self::Bc7 | Self::Astc4x4 | Self::Astc8x8 | Self::Etc2Rgba => 16,
        }
    }
}

impl ColorSpace {
    /// Both, in the order of their numbers.
    pub const ALL: [Self; 2] = [Self::Linear, Self::Srgb];
}

impl TextureInfo {
    /// Width and height of a mip in texels.
    pub fn mip_size(&self, mip: u32) -> [u32; 2] {
        [self.width, self.height].map(|side| (side >> mip).max(1))
    }

    /// Bytes of a mip.
    pub fn mip_bytes(&self, mip: u32) -> u32 {
        let [across, down] = self.mip_size(mip).map(|side| side.div_ceil(self.format.block_side()));
        across * down * self.format.block_bytes()
    }

    /// The length of a full chain of mips.
    pub fn max_mips(&self) -> u32 {
        self.width.max(self.height).max(1).ilog2() + 1
    }
}
