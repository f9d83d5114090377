//! Materials, with glTF's meanings.

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::{MaterialId, Optional, Sampler, Text, TextureId, VariantId};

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
        /// The strength of a clear layer over the rest.
        pub clearcoat: f32,
        /// Its perceptual roughness.
        pub clearcoat_roughness: f32,
        /// Scales the X and Y of its normal map.
        pub clearcoat_normal_scale: f32,
        /// What the fibres of cloth reflect; black for none.
        pub sheen_color: [f32; 3],
        /// Their perceptual roughness.
        pub sheen_roughness: f32,
        /// The share of the diffuse light that passes straight through instead, as in glass.
        pub transmission: f32,
        /// How deep the volume under the surface is, in mesh space; zero for a thin wall.
        pub thickness: f32,
        /// What is left of white light after `attenuation_distance` in that volume.
        pub attenuation_color: [f32; 3],
        /// In world space, and infinite where nothing is absorbed.
        pub attenuation_distance: f32,
        /// The share of the diffuse light that leaves by the other side, as in a leaf.
        pub diffuse_transmission: f32,
        /// Colours that share, in place of the base colour.
        pub diffuse_transmission_color: [f32; 3],
    }

    /// The material that one of a mesh's slots has in a variant.
    #[derive(Pod, Zeroable, Eq)]
    #[repr(C)]
    pub struct VariantMaterial {
        /// The variant.
        pub variant: VariantId,
        /// Indexes [`Mesh::materials`](crate::Mesh).
        pub slot: u32,
        /// What takes that one's place.
        pub material: MaterialId,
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
        /// The clearcoat's strength in red.
        Clearcoat,
        /// Its roughness in green.
        ClearcoatRoughness,
        /// Its tangent-space normal.
        ClearcoatNormal,
        /// Sheen colour.
        SheenColor,
        /// Sheen roughness in alpha.
        SheenRoughness,
        /// Transmission in red.
        Transmission,
        /// Thickness in green.
        Thickness,
        /// Diffuse transmission in alpha.
        DiffuseTransmission,
        /// Its colour.
        DiffuseTransmissionColor,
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
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            clearcoat_normal_scale: 1.0,
            sheen_color: [0.0; 3],
            sheen_roughness: 0.0,
            transmission: 0.0,
            thickness: 0.0,
            attenuation_color: [1.0; 3],
            attenuation_distance: f32::INFINITY,
            diffuse_transmission: 0.0,
            diffuse_transmission_color: [1.0; 3],
        }
    }
}

impl Factors {
    /// Whether it transmits most light, and so is to cast no shadow and bounce none.
    pub fn is_clear(&self) -> bool {
        self.transmission >= 0.5
    }

    /// What its dielectric reflects head-on, before the specular factors.
    pub fn reflectance(&self) -> f32 {
        ((self.ior - 1.0) / (self.ior + 1.0)).powi(2)
    }
}

impl MapKind {
    /// Every kind, in the order of [`Material::maps`].
    pub const ALL: [Self; 16] = [
        Self::BaseColor,
        Self::MetallicRoughness,
        Self::Normal,
        Self::Occlusion,
        Self::Emissive,
        Self::Specular,
        Self::SpecularColor,
        Self::Clearcoat,
        Self::ClearcoatRoughness,
        Self::ClearcoatNormal,
        Self::SheenColor,
        Self::SheenRoughness,
        Self::Transmission,
        Self::Thickness,
        Self::DiffuseTransmission,
        Self::DiffuseTransmissionColor,
    ];

    /// Every kind again, from the one that a picture misses most.
    pub const BY_IMPORTANCE: [Self; Self::ALL.len()] = [
        Self::BaseColor,
        Self::Transmission,
        Self::MetallicRoughness,
        Self::Normal,
        Self::Emissive,
        Self::DiffuseTransmission,
        Self::SheenColor,
        Self::Clearcoat,
        Self::DiffuseTransmissionColor,
        Self::Thickness,
        Self::Occlusion,
        Self::SpecularColor,
        Self::Specular,
        Self::ClearcoatNormal,
        Self::ClearcoatRoughness,
        Self::SheenRoughness,
    ];

    /// A material is drawn with this many maps at most, the most important. A shader is sure of
    /// 16 textures, and light, depth and a vertex hook take the others.
    pub const MOST_DRAWN: usize = 9;
}

impl Material {
    /// The map of this kind, if there is one.
    pub fn map(&self, kind: MapKind) -> Option<&Map> {
        self.maps[kind as usize].as_ref()
    }
}
