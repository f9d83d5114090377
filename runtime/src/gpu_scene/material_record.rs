//! A material as shaders read it.

use glam::{Vec3, Vec4};
use nanomesh_format::{AlphaMode, Factors, Map, MapKind};
use nanomesh_shaders::{
    MATERIAL_BLENDED, MATERIAL_CLEAR, MATERIAL_DOUBLE_SIDED, MATERIAL_IGNORES_ALPHA,
    MATERIAL_MASKED, MATERIAL_UNLIT, MapTransform, Material,
};

use crate::scene::{self, MaterialEntry};

/// Tracing reads no map, which may make any part of its surface this much smoother than the factor.
/// Shading fades the reflection out where the surface turns out to be rough.
const MAPPED_ROUGHNESS: f32 = 0.15;
/// Stands for a channel that a volume absorbs wholly, whose logarithm would be infinite.
const DARKEST: f32 = 1e-6;

pub(super) fn of(entry: &MaterialEntry) -> Material {
    let (it, maps) = (&entry.material.factors, entry.drawn_maps());
    let clearcoat = Vec3::new(it.clearcoat, it.clearcoat_roughness, it.clearcoat_normal_scale);
    Material {
        base_color: it.base_color.into(),
        emission: Vec3::from(it.emissive).extend(it.occlusion_strength),
        specular: Vec3::from(it.specular_color).extend(it.specular),
        finish: Vec4::new(it.metallic, it.roughness, it.normal_scale, it.reflectance()),
        alpha_cutoff: it.alpha_cutoff,
        flags: flags(&entry.material),
        maps: (0..).zip(maps).map(|(bit, map)| u32::from(map.is_some()) << bit).sum(),
        raster_class: entry.raster_class,
        shade_bin: entry.shade_class + 1,
        blend_class: entry.blend_class.unwrap_or(0),
        traced_roughness: traced_roughness(it, |kind| maps[kind as usize].is_some()),
        transmission: it.transmission,
        clearcoat: clearcoat.extend(it.ior),
        sheen: Vec3::from(it.sheen_color).extend(it.sheen_roughness),
        diffuse_transmission: Vec3::from(it.diffuse_transmission_color)
            .extend(it.diffuse_transmission),
        volume: absorption(it).extend(it.thickness),
        transforms: maps.map(|map| map.map(|(_, map)| transform(&map)).unwrap_or_default()),
    }
}

fn flags(material: &scene::Material) -> u32 {
    let flags = [
        (material.shows_back_faces(), MATERIAL_DOUBLE_SIDED),
        (material.alpha_mode == AlphaMode::Mask, MATERIAL_MASKED),
        (material.is_blended(), MATERIAL_BLENDED),
        (material.unlit, MATERIAL_UNLIT),
        (material.is_clear(), MATERIAL_CLEAR),
        (material.alpha_mode == AlphaMode::Opaque, MATERIAL_IGNORES_ALPHA),
    ];
    flags.into_iter().map(|(is_on, flag)| u32::from(is_on) * flag).sum()
}

/// That of its sharpest reflection, since a pixel has one ray.
fn traced_roughness(it: &Factors, has_map: impl Fn(MapKind) -> bool) -> f32 {
    let lobes = [
        (it.specular + it.metallic, it.roughness, MapKind::MetallicRoughness),
        (it.clearcoat, it.clearcoat_roughness, MapKind::ClearcoatRoughness),
    ];
    let present = lobes.into_iter().filter(|&(strength, ..)| strength > 0.0);
    let least =
        present.map(|(_, factor, map)| factor * if has_map(map) { MAPPED_ROUGHNESS } else { 1.0 });
    least.fold(1.0, f32::min)
}

fn absorption(it: &Factors) -> Vec3 {
    let halvings = Vec3::from(it.attenuation_color).map(|left| -left.clamp(DARKEST, 1.0).log2());
    (halvings / it.attenuation_distance.max(f32::MIN_POSITIVE)).min(Vec3::MAX)
}

fn transform(map: &Map) -> MapTransform {
    let [u, v] = [0, 1].map(|row| Vec3::from(map.texture_from_uv.map(|column| column[row])));
    MapTransform { u, v, uv_set: map.uv_set, padding: 0 }
}
