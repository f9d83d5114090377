//! A material as shaders read it.

use glam::Vec3;
use nanomesh_format::{AlphaMode, Map};
use nanomesh_shaders::{
    MATERIAL_BLENDED, MATERIAL_DOUBLE_SIDED, MATERIAL_MASKED, MATERIAL_UNLIT, MapTransform,
    Material,
};

use crate::scene::MaterialEntry;

pub(super) fn of(entry: &MaterialEntry) -> Material {
    let MaterialEntry { material, maps, .. } = entry;
    let factors = &material.factors;
    let alpha = match material.alpha_mode {
        AlphaMode::Opaque => 0,
        AlphaMode::Mask => MATERIAL_MASKED,
        AlphaMode::Blend => MATERIAL_BLENDED,
    };
    Material {
        base_color: factors.base_color.into(),
        emissive: factors.emissive.into(),
        metallic: factors.metallic,
        specular_color: factors.specular_color.into(),
        specular: factors.specular,
        roughness: factors.roughness,
        normal_scale: factors.normal_scale,
        occlusion_strength: factors.occlusion_strength,
        alpha_cutoff: factors.alpha_cutoff,
        reflectance: ((factors.ior - 1.0) / (factors.ior + 1.0)).powi(2),
        flags: alpha
            | (u32::from(material.double_sided) * MATERIAL_DOUBLE_SIDED)
            | (u32::from(material.unlit) * MATERIAL_UNLIT),
        maps: (0..).zip(maps).map(|(bit, map)| u32::from(map.is_some()) << bit).sum(),
        transforms: maps.map(|map| map.map(|(_, map)| transform(&map)).unwrap_or_default()),
        raster_class: entry.raster_class,
        shade_bin: entry.shade_class + 1,
        blend_class: entry.blend_class.unwrap_or(0),
        ..Material::default()
    }
}

fn transform(map: &Map) -> MapTransform {
    let [u, v] = [0, 1].map(|row| Vec3::from(map.texture_from_uv.map(|column| column[row])));
    MapTransform { u, v, uv_set: map.uv_set, padding: 0 }
}
