//! Materials, all brought to metallic-roughness.

mod factors;
pub(super) mod json;
mod maps;
mod needs;

use std::path::Path;

use json::TextureUse;
use maps::Images;
use nanomesh_format::owned::Material;
use nanomesh_format::{AlphaMode, MapKind};
pub(super) use needs::{Needs, TangentSpace};

use super::Warnings;
use super::data::Gltf;
use super::error::{ImportError, Result, Within};
use super::file::Reader;
use super::file::json::labels;
use crate::source::{SourceImage, SourceTexture};
use crate::textures::Usage;

pub(super) struct Materials {
    /// The file's, then the default material if a primitive needs it.
    pub materials: Vec<Material>,
    pub needs: Vec<Needs>,
    pub images: Vec<SourceImage>,
    pub textures: Vec<SourceTexture>,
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
        factors: factors::of(json)?,
        alpha_mode: match json.alpha_mode.as_deref() {
            Some("MASK") => AlphaMode::Mask,
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        double_sided: json.double_sided,
        unlit: json.extensions.unlit.is_some(),
        maps: Default::default(),
    };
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
    let needs = Needs::assign(&mut material, warnings);
    check_map_count(&material, warnings);
    Ok((material, needs))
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
    let json::Extensions { clearcoat, sheen, transmission, volume, .. } = &json.extensions;
    let diffuse = &json.extensions.diffuse_transmission;
    [
        (MapKind::BaseColor, base, base_usage),
        (MapKind::MetallicRoughness, rough, rough_usage),
        (MapKind::Normal, &json.normal_texture, Usage::Normal),
        (MapKind::Occlusion, &json.occlusion_texture, Usage::Red),
        (MapKind::Emissive, &json.emissive_texture, Usage::Color),
        (MapKind::Specular, &specular.specular_texture, Usage::Alpha),
        (MapKind::SpecularColor, tint, Usage::Color),
        (MapKind::Clearcoat, &clearcoat.clearcoat_texture, Usage::Red),
        (MapKind::ClearcoatRoughness, &clearcoat.clearcoat_roughness_texture, Usage::Green),
        (MapKind::ClearcoatNormal, &clearcoat.clearcoat_normal_texture, Usage::Normal),
        (MapKind::SheenColor, &sheen.sheen_color_texture, Usage::Color),
        (MapKind::SheenRoughness, &sheen.sheen_roughness_texture, Usage::Alpha),
        (MapKind::Transmission, &transmission.transmission_texture, Usage::Red),
        (MapKind::Thickness, &volume.thickness_texture, Usage::Green),
        (MapKind::DiffuseTransmission, &diffuse.diffuse_transmission_texture, Usage::Alpha),
        (
            MapKind::DiffuseTransmissionColor,
            &diffuse.diffuse_transmission_color_texture,
            Usage::Color,
        ),
    ]
}

/// Names the maps that a shader has no room for.
fn check_map_count(material: &Material, warnings: &mut Warnings) {
    let kinds = MapKind::BY_IMPORTANCE.iter().filter(|&&it| material.maps[it as usize].is_some());
    let spare = Vec::from_iter(kinds.skip(MapKind::MOST_DRAWN).map(|kind| format!("{kind:?}")));
    if !spare.is_empty() {
        warnings.insert(format!(
            "material {:?} has over {} maps, and is drawn without these: {}",
            material.name,
            MapKind::MOST_DRAWN,
            spare.join(", ")
        ));
    }
}
