//! Materials and their maps, with glTF's meanings.

use std::mem::MaybeUninit;

use nanomesh_format::{AlphaMode, Filter, MapKind, Wrap};

use crate::pack::{NmPack, read};
use crate::status::NmStatus;
use crate::values::{NM_NONE, NmString, same_numbers};

#[repr(C)]
pub enum NmAlpha {
    Opaque,
    Mask,
    Blend,
}
same_numbers!(NmAlpha, AlphaMode: Opaque Mask Blend);

/// A metallic-roughness material. Colours are linear, and factors multiply the maps.
#[repr(C)]
pub struct NmMaterial {
    pub name: NmString,
    pub extras: NmString,
    pub base_color: [f32; 4],
    /// The emissive strength included.
    pub emissive: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha_cutoff: f32,
    pub specular_color: [f32; 3],
    pub specular: f32,
    pub ior: f32,
    pub clearcoat: f32,
    pub clearcoat_roughness: f32,
    pub clearcoat_normal_scale: f32,
    pub sheen_color: [f32; 3],
    pub sheen_roughness: f32,
    pub transmission: f32,
    pub thickness: f32,
    pub attenuation_color: [f32; 3],
    pub attenuation_distance: f32,
    pub diffuse_transmission: f32,
    pub diffuse_transmission_color: [f32; 3],
    /// An `NmAlpha`.
    pub alpha_mode: u32,
    pub double_sided: bool,
    pub unlit: bool,
}

/// What a map means. Channels are as in glTF.
#[repr(C)]
pub enum NmMapKind {
    BaseColor,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
    Specular,
    SpecularColor,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormal,
    SheenColor,
    SheenRoughness,
    Transmission,
    Thickness,
    DiffuseTransmission,
    DiffuseTransmissionColor,
}
same_numbers!(NmMapKind, MapKind: BaseColor MetallicRoughness Normal Occlusion Emissive Specular SpecularColor);
same_numbers!(NmMapKind, MapKind: Clearcoat ClearcoatRoughness ClearcoatNormal SheenColor SheenRoughness Transmission);
same_numbers!(NmMapKind, MapKind: Thickness DiffuseTransmission DiffuseTransmissionColor);
const _: () = assert!(NmMapKind::DiffuseTransmissionColor as usize + 1 == MapKind::ALL.len());

#[repr(C)]
pub enum NmWrap {
    Repeat,
    Mirror,
    Clamp,
}
same_numbers!(NmWrap, Wrap: Repeat Mirror Clamp);

#[repr(C)]
pub enum NmFilter {
    Linear,
    Nearest,
}
same_numbers!(NmFilter, Filter: Linear Nearest);

/// A material's use of a texture.
#[repr(C)]
#[derive(Default)]
pub struct NmMap {
    /// `NM_NONE` where the material has no such map.
    pub texture: u32,
    /// 0 or 1.
    pub uv_set: u32,
    /// The columns of the affine map from the vertex's UV to the texture's.
    pub texture_from_uv: [[f32; 2]; 3],
    /// An `NmWrap` along U, and along V.
    pub wrap: [u32; 2],
    /// An `NmFilter`.
    pub mag_filter: u32,
    /// An `NmFilter`.
    pub min_filter: u32,
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_material(
    pack: Option<&NmPack>,
    material: u32,
    out: Option<&mut MaybeUninit<NmMaterial>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.materials, "material", material)?;
        Ok(NmMaterial {
            name: (&it.name).into(),
            extras: (&it.extras).into(),
            base_color: it.factors.base_color,
            emissive: it.factors.emissive,
            metallic: it.factors.metallic,
            roughness: it.factors.roughness,
            normal_scale: it.factors.normal_scale,
            occlusion_strength: it.factors.occlusion_strength,
            alpha_cutoff: it.factors.alpha_cutoff,
            specular_color: it.factors.specular_color,
            specular: it.factors.specular,
            ior: it.factors.ior,
            clearcoat: it.factors.clearcoat,
            clearcoat_roughness: it.factors.clearcoat_roughness,
            clearcoat_normal_scale: it.factors.clearcoat_normal_scale,
            sheen_color: it.factors.sheen_color,
            sheen_roughness: it.factors.sheen_roughness,
            transmission: it.factors.transmission,
            thickness: it.factors.thickness,
            attenuation_color: it.factors.attenuation_color,
            attenuation_distance: it.factors.attenuation_distance,
            diffuse_transmission: it.factors.diffuse_transmission,
            diffuse_transmission_color: it.factors.diffuse_transmission_color,
            alpha_mode: it.alpha_mode as u32,
            double_sided: it.double_sided,
            unlit: it.unlit,
        })
    })
}

/// A material's map of an `NmMapKind`.
#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_map(
    pack: Option<&NmPack>,
    material: u32,
    kind: u32,
    out: Option<&mut MaybeUninit<NmMap>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let kind = *pack.at(&MapKind::ALL, "kind of map", kind)?;
        let map = pack.at(&table.materials, "material", material)?.map(kind);
        Ok(map.map_or(NmMap { texture: NM_NONE, ..NmMap::default() }, |it| NmMap {
            texture: it.texture.0,
            uv_set: it.uv_set,
            texture_from_uv: it.texture_from_uv,
            wrap: [it.sampler.wrap_u as u32, it.sampler.wrap_v as u32],
            mag_filter: it.sampler.mag as u32,
            min_filter: it.sampler.min as u32,
        }))
    })
}

/// The name of a variant. A mesh's `variants` say what it changes.
#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_variant(
    pack: Option<&NmPack>,
    variant: u32,
    out: Option<&mut MaybeUninit<NmString>>,
) -> NmStatus {
    read(pack, out, |pack, table| Ok(pack.at(&table.variants, "variant", variant)?.into()))
}
