//! Materials and textures, with glTF's meanings.

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::{Blob, Digest, List, Optional, Text, TextureId};

/// The longest side of a texture.
pub const MAX_TEXTURE_SIDE: u32 = 16384;

tables! {
    /// A metallic-roughness material.
    #[derive(Default)]
    pub struct Material {
        /// The glTF name.
        pub name: Text,
        /// The glTF extras.
        pub extras: Text,
        /// Factors, which multiply the maps.
        pub factors: Factors,
        /// How alpha is used.
        pub alpha_mode: AlphaMode,
        /// Back faces are drawn too.
        pub double_sided: bool,
        /// The base colour is shown without lighting.
        pub unlit: bool,
        /// The maps, indexed by [`MapKind`].
        pub maps: [Optional<Map>; MapKind::ALL.len()],
    }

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
    /// The numbers of a material. Colours are linear.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct Factors {
        /// Base colour and alpha.
        pub base_color: [f32; 4],
        /// Emitted radiance, the emissive strength included.
        pub emissive: [f32; 3],
        /// Metalness.
        pub metallic: f32,
        /// Perceptual roughness.
        pub roughness: f32,
        /// Scales the normal map's X and Y.
        pub normal_scale: f32,
        /// How much of the occlusion map applies.
        pub occlusion_strength: f32,
        /// Where a masked material is cut.
        pub alpha_cutoff: f32,
        /// Tints the dielectric reflection at normal incidence.
        pub specular_color: [f32; 3],
        /// Scales the dielectric reflection.
        pub specular: f32,
        /// The index of refraction.
        pub ior: f32,
    }

    /// How a material uses alpha.
    #[derive(NoUninit, Default, Eq, Hash)]
    #[repr(u32)]
    pub enum AlphaMode {
        /// Not at all.
        #[default]
        Opaque,
        /// To cut holes.
        Mask,
        /// To blend with what is behind.
        Blend,
    }

    /// What a map means. Channels are as in glTF.
    #[derive(NoUninit, Eq, Hash)]
    #[repr(u32)]
    pub enum MapKind {
        /// Base colour and alpha.
        BaseColor,
        /// Roughness in green, metalness in blue.
        MetallicRoughness,
        /// A tangent-space normal.
        Normal,
        /// Ambient occlusion in red.
        Occlusion,
        /// Emission.
        Emissive,
        /// Specular strength in alpha.
        Specular,
        /// Specular colour.
        SpecularColor,
    }

    /// A material's use of a texture.
    #[derive(NoUninit)]
    #[repr(C)]
    pub struct Map {
        /// The texture.
        pub texture: TextureId,
        /// How it is sampled.
        pub sampler: Sampler,
        /// The UV set, 0 or 1.
        pub uv_set: u32,
        /// The columns of the affine map from the vertex's UV to the texture's.
        pub texture_from_uv: [[f32; 2]; 3],
    }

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
        pub min: Filter,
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
        /// BC4: red alone, for occlusion.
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

impl Default for Factors {
    /// glTF's defaults.
    fn default() -> Self {
        Self {
            base_color: [1.0; 4],
            emissive: [0.0; 3],
            metallic: 1.0,
            roughness: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_cutoff: 0.5,
            specular_color: [1.0; 3],
            specular: 1.0,
            ior: 1.5,
        }
    }
}

impl MapKind {
    /// Every kind, in the order of [`Material::maps`].
    pub const ALL: [Self; 7] = [
        Self::BaseColor,
        Self::MetallicRoughness,
        Self::Normal,
        Self::Occlusion,
        Self::Emissive,
        Self::Specular,
        Self::SpecularColor,
    ];
}

impl Material {
    /// The map of this kind, if there is one.
    pub fn map(&self, kind: MapKind) -> Option<&Map> {
        self.maps[kind as usize].as_ref()
    }
}

impl Wrap {
    /// The texel that is read at `index` of a row of `count`.
    pub fn texel(self, index: i64, count: u32) -> u32 {
        let count = i64::from(count);
        let turned = index.rem_euclid(2 * count);
        (match self {
            Self::Repeat => turned % count,
            Self::Mirror => turned.min(2 * count - 1 - turned),
            Self::Clamp => index.clamp(0, count - 1),
        }) as u32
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
