//! Where glTF keeps each number and map of a material.

use nanomesh_format::{AlphaMode, Factors, MapKind, Material};
use serde_json::{Value, json};

const SPECULAR: &str = "KHR_materials_specular";
const CLEARCOAT: &str = "KHR_materials_clearcoat";
const SHEEN: &str = "KHR_materials_sheen";
const TRANSMISSION: &str = "KHR_materials_transmission";
const VOLUME: &str = "KHR_materials_volume";
const DIFFUSE_TRANSMISSION: &str = "KHR_materials_diffuse_transmission";

/// The keys down to the object that holds a map, and its key there.
pub(super) fn place(kind: MapKind) -> (&'static [&'static str], &'static str) {
    match kind {
        MapKind::BaseColor => (&["pbrMetallicRoughness"], "baseColorTexture"),
        MapKind::MetallicRoughness => (&["pbrMetallicRoughness"], "metallicRoughnessTexture"),
        MapKind::Normal => (&[], "normalTexture"),
        MapKind::Occlusion => (&[], "occlusionTexture"),
        MapKind::Emissive => (&[], "emissiveTexture"),
        MapKind::Specular => (&["extensions", SPECULAR], "specularTexture"),
        MapKind::SpecularColor => (&["extensions", SPECULAR], "specularColorTexture"),
        MapKind::Clearcoat => (&["extensions", CLEARCOAT], "clearcoatTexture"),
        MapKind::ClearcoatRoughness => (&["extensions", CLEARCOAT], "clearcoatRoughnessTexture"),
        MapKind::ClearcoatNormal => (&["extensions", CLEARCOAT], "clearcoatNormalTexture"),
        MapKind::SheenColor => (&["extensions", SHEEN], "sheenColorTexture"),
        MapKind::SheenRoughness => (&["extensions", SHEEN], "sheenRoughnessTexture"),
        MapKind::Transmission => (&["extensions", TRANSMISSION], "transmissionTexture"),
        MapKind::Thickness => (&["extensions", VOLUME], "thicknessTexture"),
        MapKind::DiffuseTransmission => {
            (&["extensions", DIFFUSE_TRANSMISSION], "diffuseTransmissionTexture")
        }
        MapKind::DiffuseTransmissionColor => {
            (&["extensions", DIFFUSE_TRANSMISSION], "diffuseTransmissionColorTexture")
        }
    }
}

/// The material without its maps.
pub(super) fn factors(source: &Material) -> Value {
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
            SPECULAR,
            json!({"specularFactor": factors.specular, "specularColorFactor": factors.specular_color}),
        ),
    ];
    for (_, name, value) in
        extensions.into_iter().chain(lobes(&factors)).filter(|extension| extension.0)
    {
        material["extensions"][name] = value;
    }
    material
}

/// Whether each is used, its extension and that one's object.
fn lobes(it: &Factors) -> [(bool, &'static str, Value); 5] {
    let clearcoat = json!({"clearcoatFactor": it.clearcoat, "clearcoatRoughnessFactor": it.clearcoat_roughness});
    let sheen =
        json!({"sheenColorFactor": it.sheen_color, "sheenRoughnessFactor": it.sheen_roughness});
    let mut volume =
        json!({"thicknessFactor": it.thickness, "attenuationColor": it.attenuation_color});
    if it.attenuation_distance.is_finite() {
        volume["attenuationDistance"] = it.attenuation_distance.into();
    }
    let diffuse = json!({
        "diffuseTransmissionFactor": it.diffuse_transmission,
        "diffuseTransmissionColorFactor": it.diffuse_transmission_color,
    });
    [
        (it.clearcoat > 0.0, CLEARCOAT, clearcoat),
        (it.sheen_color != [0.0; 3], SHEEN, sheen),
        (it.transmission > 0.0, TRANSMISSION, json!({"transmissionFactor": it.transmission})),
        (it.thickness > 0.0, VOLUME, volume),
        (it.diffuse_transmission > 0.0, DIFFUSE_TRANSMISSION, diffuse),
    ]
}
