//! Materials, all brought to metallic-roughness.

pub(super) mod json;
mod maps;

use std::path::Path;

use json::TextureUse;
use maps::Images;
use nanomesh_format::owned::Material;
use nanomesh_format::{AlphaMode, Factors, MapKind};

use super::Warnings;
use super::data::Gltf;
use super::error::{ImportError, Result, Within, check_finite};
use super::file::Reader;
use super::file::json::labels;
use crate::source::{SourceImage, SourceTexture};
use crate::textures::Usage;

/// So high that the reflectance at normal incidence is the specular colour itself.
const MIRROR_IOR: f32 = 10_000.0;

pub(super) struct Materials {
    /// The file's, then the default material if a primitive needs it.
    pub materials: Vec<Material>,
    pub needs: Vec<Needs>,
    pub images: Vec<SourceImage>,
    pub textures: Vec<SourceTexture>,
}

/// The vertex streams that a material reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Needs {
    /// The glTF UV set that becomes each of the pack's two.
    pub uv_sets: [Option<u32>; 2],
    /// The pack's UV set that the normal map uses.
    pub tangents: Option<usize>,
}

type Slots<'a> = [(MapKind, &'a Option<TextureUse>, Usage); MapKind::ALL.len()];

pub(super) fn import(
    gltf: &Gltf,
    path: &Path,
    reader: &mut Reader,
    warnings: &mut Warnings,
) -> Result<Materials> {
    let mut primitives = gltf.json.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let default =
        primitives.any(|primitive| primitive.material.is_none()).then(json::Material::default);
    let mut images = Images::new(gltf, path, reader);
    let converted = gltf.json.materials.iter().chain(&default).enumerate().map(|(index, json)| {
        convert(json, &mut images, warnings).within("material", index, json.name.as_deref())
    });
    let (materials, needs) = converted.collect::<Result<_>>()?;
    match images.errors.len() {
        0 => Ok(Materials { materials, needs, images: images.images, textures: images.textures }),
        1 => Err(images.errors.remove(0)),
        _ => Err(ImportError::Several(images.errors)),
    }
}

fn convert(
    json: &json::Material,
    images: &mut Images,
    warnings: &mut Warnings,
) -> Result<(Material, Needs)> {
    let (name, extras) = labels(&json.name, &json.extras);
    let mut material = Material {
        name,
        extras,
        factors: factors(json),
        alpha_mode: match json.alpha_mode.as_deref() {
            Some("MASK") => AlphaMode::Mask,
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        double_sided: json.double_sided,
        unlit: json.extensions.unlit.is_some(),
        maps: Default::default(),
    };
    check_finite("a factor", bytemuck::cast_slice(&[material.factors]))?;
    for (kind, texture, usage) in slots(json, &material) {
        if let Some(texture) =
            texture.as_ref().filter(|_| !material.unlit || kind == MapKind::BaseColor)
        {
            material.maps[kind as usize] = images.map(texture, usage, warnings)?;
        }
    }
    if json.extensions.specular_glossiness.is_some()
        && material.maps[MapKind::MetallicRoughness as usize].is_some()
    {
        // The glossiness factor is in the texture.
        material.factors.roughness = 1.0;
    }
    let needs = assign_uv_sets(&mut material, warnings);
    Ok((material, needs))
}

fn factors(json: &json::Material) -> Factors {
    let (pbr, extensions) = (&json.pbr_metallic_roughness, &json.extensions);
    let share = |value: Option<f32>| value.unwrap_or(1.0).clamp(0.0, 1.0);
    let strength = extensions.emission.emissive_strength.unwrap_or(1.0);
    let factors = Factors {
        base_color: pbr.base_color_factor.or(1.0),
        emissive: json.emissive_factor.or(0.0).map(|channel: f32| (channel * strength).max(0.0)),
        metallic: share(pbr.metallic_factor),
        roughness: share(pbr.roughness_factor),
        normal_scale: json.normal_texture.as_ref().and_then(|map| map.scale).unwrap_or(1.0),
        occlusion_strength: share(json.occlusion_texture.as_ref().and_then(|map| map.strength)),
        alpha_cutoff: json.alpha_cutoff.unwrap_or(0.5),
        specular_color: extensions.specular.specular_color_factor.or(1.0),
        specular: share(extensions.specular.specular_factor),
        ior: match extensions.refraction.ior {
            Some(0.0) => MIRROR_IOR,
            ior => ior.unwrap_or(1.5).max(1.0),
        },
    };
    extensions.specular_glossiness.as_ref().map_or(factors, |gloss| Factors {
        base_color: gloss.diffuse_factor.or(1.0),
        metallic: 0.0,
        roughness: 1.0 - share(gloss.glossiness_factor),
        specular_color: gloss.specular_factor.or(1.0),
        specular: 1.0,
        ior: MIRROR_IOR,
        ..factors
    })
}

/// Which texture of the file feeds each map, and how it is prepared.
fn slots<'a>(json: &'a json::Material, material: &Material) -> Slots<'a> {
    let (roughness, base_usage) = (material.factors.roughness, Usage::of_base_color(material));
    let (pbr, specular) = (&json.pbr_metallic_roughness, &json.extensions.specular);
    let (base, rough, rough_usage, tint) = match &json.extensions.specular_glossiness {
        Some(gloss) => {
            let usage = Usage::Glossiness { factor: ((1.0 - roughness) * 255.0).round() as u8 };
            let both = &gloss.specular_glossiness_texture;
            (&gloss.diffuse_texture, both, usage, both)
        }
        None => {
            let tint = &specular.specular_color_texture;
            (
                &pbr.base_color_texture,
                &pbr.metallic_roughness_texture,
                Usage::MetallicRoughness,
                tint,
            )
        }
    };
    [
        (MapKind::BaseColor, base, base_usage),
        (MapKind::MetallicRoughness, rough, rough_usage),
        (MapKind::Normal, &json.normal_texture, Usage::Normal),
        (MapKind::Occlusion, &json.occlusion_texture, Usage::Occlusion),
        (MapKind::Emissive, &json.emissive_texture, Usage::Color),
        (MapKind::Specular, &specular.specular_texture, Usage::Alpha),
        (MapKind::SpecularColor, tint, Usage::Color),
    ]
}

/// Renumbers the maps' UV sets to the two that a pack has. The first set is kept even where no map
/// reads it, since a host may draw the mesh with a material of its own.
fn assign_uv_sets(material: &mut Material, warnings: &mut Warnings) -> Needs {
    let is_read = |set| material.maps.iter().flatten().any(|map| map.uv_set == set);
    let mut uv_sets = [0, 1].map(|set| is_read(set).then_some(set));
    for slot in &mut material.maps {
        let Some(map) = slot else { continue };
        let holding = |wanted| uv_sets.iter().position(|&set| set == wanted);
        match holding(Some(map.uv_set)).or(holding(None)) {
            Some(place) => (uv_sets[place], map.uv_set) = (Some(map.uv_set), place as u32),
            None => {
                warnings.insert("maps that need a third UV set are left out".into());
                *slot = None;
            }
        }
    }
    uv_sets[0].get_or_insert(0);
    Needs {
        uv_sets,
        tangents: material.maps[MapKind::Normal as usize].map(|map| map.uv_set as usize),
    }
}
