//! Folds maps of one colour into their materials' factors, which saves a lookup for each pixel.

use image::RgbaImage;
use nanomesh_format::owned::Material;
use nanomesh_format::{Factors, MapKind};

use super::mips::linear_from_srgb;

/// The texel that all of `image` is within `tolerance` of, if there is one.
pub(super) fn constant(image: &RgbaImage, tolerance: u8) -> Option<[u8; 4]> {
    let (mut low, mut high) = ([u8::MAX; 4], [0; 4]);
    for run in image.as_chunks::<4>().0.chunks(1024) {
        for texel in run {
            low = std::array::from_fn(|c| low[c].min(texel[c]));
            high = std::array::from_fn(|c| high[c].max(texel[c]));
        }
        (0..4).all(|c| high[c] - low[c] <= 2 * tolerance).then_some(())?;
    }
    Some(std::array::from_fn(|c| high[c] - (high[c] - low[c]) / 2))
}

/// Removes those maps of `material` for which `constant` gives a texel, where a factor can stand
/// for it.
pub(super) fn fold(material: &mut Material, constant: impl Fn(usize) -> Option<[u8; 4]>) {
    for (slot, kind) in material.maps.iter_mut().zip(MapKind::ALL) {
        let texel = slot.and_then(|map| constant(map.texture.index()));
        if texel.is_some_and(|texel| absorb(&mut material.factors, kind, texel)) {
            *slot = None;
        }
    }
}

fn absorb(factors: &mut Factors, kind: MapKind, texel @ [r, g, b, a]: [u8; 4]) -> bool {
    let share = |code: u8| f32::from(code) / 255.0;
    let tint = |color: &mut [f32]| (0..3).for_each(|c| color[c] *= linear_from_srgb(texel[c]));
    match kind {
        MapKind::BaseColor => {
            tint(&mut factors.base_color);
            factors.base_color[3] *= share(a);
        }
        MapKind::MetallicRoughness => {
            factors.roughness *= share(g);
            factors.metallic *= share(b);
        }
        MapKind::Emissive => tint(&mut factors.emissive),
        MapKind::Specular => factors.specular *= share(a),
        MapKind::SpecularColor => tint(&mut factors.specular_color),
        MapKind::Clearcoat => factors.clearcoat *= share(r),
        MapKind::ClearcoatRoughness => factors.clearcoat_roughness *= share(g),
        MapKind::SheenColor => tint(&mut factors.sheen_color),
        MapKind::SheenRoughness => factors.sheen_roughness *= share(a),
        MapKind::Transmission => factors.transmission *= share(r),
        MapKind::Thickness => factors.thickness *= share(g),
        MapKind::DiffuseTransmission => factors.diffuse_transmission *= share(a),
        MapKind::DiffuseTransmissionColor => tint(&mut factors.diffuse_transmission_color),
        // These have no factor, so only a map that does nothing can go.
        MapKind::Normal | MapKind::ClearcoatNormal => {
            return [r, g].iter().all(|code| (126..=129).contains(code)) && b > 128;
        }
        MapKind::Occlusion => return r >= 254,
    }
    true
}
