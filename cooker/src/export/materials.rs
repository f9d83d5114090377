//! A pack's materials as glTF, with their textures decoded to PNG.

use std::collections::BTreeSet;

use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use nanomesh_format::{
    AlphaMode, Factors, Filter, Map, MapKind, Material, Pack, PackError, Texture, TextureInfo,
    Wrap, texels,
};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::glb::Glb;

/// Rows of texels that one thread decodes at a time.
const BAND_ROWS: u32 = 32;

/// Adds every material at its index in the pack, and returns the extensions that they use.
pub(super) fn add(glb: &mut Glb, pack: &Pack) -> Result<BTreeSet<String>, PackError> {
    let images: Vec<_> = pack
        .table()
        .textures
        .as_slice()
        .par_iter()
        .map(|texture| png(pack, texture))
        .collect::<Result<_, _>>()?;
    for image in images {
        let view = glb.view(&image, json!({}));
        glb.push("images", json!({"bufferView": view, "mimeType": "image/png"}));
    }
    let mut extensions = BTreeSet::new();
    for source in pack.table().materials.iter() {
        let mut material = factors(source);
        for (kind, map) in
            MapKind::ALL.into_iter().filter_map(|kind| Some((kind, source.map(kind)?)))
        {
            let (owner, name) = match kind {
                MapKind::BaseColor => (&mut material["pbrMetallicRoughness"], "baseColorTexture"),
                MapKind::MetallicRoughness => {
                    (&mut material["pbrMetallicRoughness"], "metallicRoughnessTexture")
                }
                MapKind::Normal => (&mut material, "normalTexture"),
                MapKind::Occlusion => (&mut material, "occlusionTexture"),
                MapKind::Emissive => (&mut material, "emissiveTexture"),
                MapKind::Specular => {
                    (&mut material["extensions"]["KHR_materials_specular"], "specularTexture")
                }
                MapKind::SpecularColor => {
                    (&mut material["extensions"]["KHR_materials_specular"], "specularColorTexture")
                }
            };
            owner[name] = texture(glb, map);
            match kind {
                MapKind::Normal => owner[name]["scale"] = source.factors.normal_scale.into(),
                MapKind::Occlusion => {
                    owner[name]["strength"] = source.factors.occlusion_strength.into()
                }
                _ => {}
            }
            extensions.extend(extension_names(&owner[name]));
        }
        extensions.extend(extension_names(&material));
        glb.push("materials", material);
    }
    Ok(extensions)
}

fn extension_names(object: &Value) -> impl Iterator<Item = String> {
    object["extensions"].as_object().into_iter().flat_map(|extensions| extensions.keys().cloned())
}

fn png(pack: &Pack, texture: &Texture) -> Result<Vec<u8>, PackError> {
    let (info, blocks) = (texture.info, pack.read_blob(&texture.mips[0])?);
    let band = TextureInfo { height: BAND_ROWS, ..info };
    let mut texels = vec![[0; 4]; info.width as usize * info.height as usize];
    let bands = texels.par_chunks_mut((info.width * BAND_ROWS) as usize);
    bands.zip(blocks.par_chunks(band.mip_bytes(0) as usize)).for_each(|(texels, blocks)| {
        texels.copy_from_slice(&texels::decode(&band, 0, blocks)[..texels.len()]);
    });
    let mut png = Vec::new();
    PngEncoder::new(&mut png)
        .write_image(
            texels.as_flattened(),
            texture.info.width,
            texture.info.height,
            image::ExtendedColorType::Rgba8,
        )
        .expect("the texels have the size given, and memory takes every write");
    Ok(png)
}

fn factors(source: &Material) -> Value {
    let (factors, default) = (source.factors, Factors::default());
    let strength = factors.emissive.into_iter().fold(1.0, f32::max);
    let mut material = json!({
        "name": source.name.as_str(),
        "doubleSided": source.double_sided,
        "emissiveFactor": factors.emissive.map(|channel| channel / strength),
        "pbrMetallicRoughness": {
            "baseColorFactor": factors.base_color, "metallicFactor": factors.metallic, "roughnessFactor": factors.roughness,
        },
    });
    match source.alpha_mode {
        AlphaMode::Opaque => {}
        AlphaMode::Mask => {
            (material["alphaMode"], material["alphaCutoff"]) =
                ("MASK".into(), factors.alpha_cutoff.into())
        }
        AlphaMode::Blend => material["alphaMode"] = "BLEND".into(),
    }
    let specular =
        (factors.specular, factors.specular_color) != (default.specular, default.specular_color);
    let extensions = [
        (source.unlit, "KHR_materials_unlit", json!({})),
        (strength > 1.0, "KHR_materials_emissive_strength", json!({"emissiveStrength": strength})),
        (factors.ior != default.ior, "KHR_materials_ior", json!({"ior": factors.ior})),
        (
            specular,
            "KHR_materials_specular",
            json!({"specularFactor": factors.specular, "specularColorFactor": factors.specular_color}),
        ),
    ];
    for (_, name, value) in extensions.into_iter().filter(|extension| extension.0) {
        material["extensions"][name] = value;
    }
    material
}

fn texture(glb: &mut Glb, map: &Map) -> Value {
    let wrap = |wrap| match wrap {
        Wrap::Repeat => 10497,
        Wrap::Mirror => 33648,
        Wrap::Clamp => 33071,
    };
    let filter = |filter, [nearest, linear]: [u32; 2]| {
        if filter == Filter::Nearest { nearest } else { linear }
    };
    let sampler = json!({"wrapS": wrap(map.sampler.wrap_u), "wrapT": wrap(map.sampler.wrap_v),
        "magFilter": filter(map.sampler.mag, [9728, 9729]), "minFilter": filter(map.sampler.min, [9984, 9987])});
    let texture = json!({"source": map.texture.0, "sampler": glb.push("samplers", sampler)});
    let mut info = json!({"index": glb.push("textures", texture), "texCoord": map.uv_set});
    let transform = glam::Affine2::from_cols_array_2d(&map.texture_from_uv);
    if transform != glam::Affine2::IDENTITY {
        let (scale, angle, offset) = transform.to_scale_angle_translation();
        info["extensions"]["KHR_texture_transform"] =
            json!({"offset": offset, "rotation": -angle, "scale": scale});
    }
    info
}
