//! A pack's materials as glTF, with their textures decoded to PNG.

use std::collections::BTreeSet;

use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use nanomesh_format::{
    Factors, Filter, Map, MapKind, MinFilter, Pack, PackError, Texture, TextureInfo, Wrap, texels,
};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::factors::{factors, place};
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
            let (path, name) = place(kind);
            let owner = path.iter().fold(&mut material, |owner, key| &mut owner[key]);
            owner[name] = texture(glb, map);
            let Factors { normal_scale, clearcoat_normal_scale, occlusion_strength, .. } =
                source.factors;
            match kind {
                MapKind::Normal => owner[name]["scale"] = normal_scale.into(),
                MapKind::ClearcoatNormal => owner[name]["scale"] = clearcoat_normal_scale.into(),
                MapKind::Occlusion => owner[name]["strength"] = occlusion_strength.into(),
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

fn texture(glb: &mut Glb, map: &Map) -> Value {
    let wrap = |wrap| match wrap {
        Wrap::Repeat => 10497,
        Wrap::Mirror => 33648,
        Wrap::Clamp => 33071,
    };
    let min = match map.sampler.min {
        MinFilter::Nearest => 9728,
        MinFilter::Linear => 9729,
        MinFilter::NearestMipmapNearest => 9984,
        MinFilter::LinearMipmapNearest => 9985,
        MinFilter::NearestMipmapLinear => 9986,
        MinFilter::LinearMipmapLinear => 9987,
    };
    let sampler = json!({"wrapS": wrap(map.sampler.wrap_u), "wrapT": wrap(map.sampler.wrap_v),
        "magFilter": if map.sampler.mag == Filter::Nearest { 9728 } else { 9729 }, "minFilter": min});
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
