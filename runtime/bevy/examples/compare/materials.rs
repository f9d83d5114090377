//! A pack's materials as Bevy's, with the very same compressed mips.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat};
use nanomesh_bevy::runtime::format::{self, ColorSpace, MapKind, Pack};

pub fn convert(world: &mut World, pack: &Pack) -> Result<Vec<Handle<StandardMaterial>>> {
    let images =
        pack.table().textures.iter().map(|texture| Ok(world.add_asset(image(pack, texture)?)));
    let images = images.collect::<Result<Vec<_>>>()?;
    Ok(pack
        .table()
        .materials
        .iter()
        .map(|source| world.add_asset(material(source, &images)))
        .collect())
}

fn material(source: &format::Material, images: &[Handle<Image>]) -> StandardMaterial {
    let map = |kind| source.map(kind).map(|map| images[map.texture.index()].clone());
    let factors = &source.factors;
    StandardMaterial {
        base_color: LinearRgba::from_f32_array(factors.base_color).into(),
        base_color_texture: map(MapKind::BaseColor),
        emissive: LinearRgba::from_f32_array_no_alpha(factors.emissive),
        emissive_texture: map(MapKind::Emissive),
        metallic: factors.metallic,
        perceptual_roughness: factors.roughness,
        metallic_roughness_texture: map(MapKind::MetallicRoughness),
        normal_map_texture: map(MapKind::Normal),
        occlusion_texture: map(MapKind::Occlusion),
        specular_transmission: factors.transmission,
        clearcoat: factors.clearcoat,
        clearcoat_perceptual_roughness: factors.clearcoat_roughness,
        double_sided: source.double_sided,
        cull_mode: (!source.double_sided).then_some(Face::Back),
        unlit: source.unlit,
        alpha_mode: match source.alpha_mode {
            format::AlphaMode::Mask => AlphaMode::Mask(factors.alpha_cutoff),
            format::AlphaMode::Blend => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        ..default()
    }
}

fn image(pack: &Pack, texture: &format::Texture) -> Result<Image> {
    let info = texture.info;
    let linear = match info.format {
        format::TextureFormat::Rgba8 => TextureFormat::Rgba8Unorm,
        format::TextureFormat::Bc1 => TextureFormat::Bc1RgbaUnorm,
        format::TextureFormat::Bc4 => TextureFormat::Bc4RUnorm,
        format::TextureFormat::Bc5 => TextureFormat::Bc5RgUnorm,
        format::TextureFormat::Bc7 => TextureFormat::Bc7RgbaUnorm,
        _ => return Err(format!("{} was not cooked for the desktop", pack.name()).into()),
    };
    let format =
        if info.color_space == ColorSpace::Srgb { linear.add_srgb_suffix() } else { linear };
    let size = Extent3d { width: info.width, height: info.height, depth_or_array_layers: 1 };
    let mut image =
        Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::default());
    let mips = texture.mips.iter().map(|mip| pack.read_blob(mip));
    image.data = Some(mips.collect::<Result<Vec<_>, _>>()?.concat());
    image.texture_descriptor.mip_level_count = texture.mips.len() as u32;
    let mut sampler = ImageSamplerDescriptor::linear();
    // As the runtime samples.
    sampler.set_address_mode(ImageAddressMode::Repeat).set_anisotropic_filter(8);
    image.sampler = ImageSampler::Descriptor(sampler);
    Ok(image)
}
