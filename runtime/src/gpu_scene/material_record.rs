//! A material as shaders read it.

use glam::{Vec3, Vec4};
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
    let reflectance = ((factors.ior - 1.0) / (factors.ior + 1.0)).powi(2);
    Material {
        base_color: factors.base_color.into(),
        emission: Vec3::from(factors.emissive).extend(factors.occlusion_strength),
        specular: Vec3::from(factors.specular_color).extend(factors.specular),
        finish: Vec4::new(factors.metallic, factors.roughness, factors.normal_scale, reflectance),
        alpha_cutoff: factors.alpha_cutoff,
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
