use glam::{Affine2, Vec2, vec2};
use nanomesh_fixtures::solids;
use nanomesh_format::MapKind;
use serde_json::json;

use crate::support::*;

fn textured() -> nanomesh_fixtures::Gltf {
    painted(&solids::cube(1.0), |gltf| {
        with_base_color(gltf.texture([4, 4], |_, _| [10, 20, 30, 102]))
    })
}

#[test]
fn a_texture_transform_scales_then_rotates_then_moves() {
    let mut gltf = textured();
    gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = json!({
        "KHR_texture_transform": { "offset": [10, 20], "rotation": std::f64::consts::FRAC_PI_2, "scale": [2, 3] },
    });
    let map = import(&gltf).unwrap().table.materials[0].maps[MapKind::BaseColor as usize].unwrap();
    let moved = Affine2::from_cols_array_2d(&map.texture_from_uv).transform_point2(Vec2::ONE);
    assert!(moved.abs_diff_eq(vec2(13.0, 18.0), 1e-5), "{moved}");
}

#[test]
fn any_uv_set_can_be_read() {
    let mut gltf = textured();
    let uvs = vec![vec2(0.25, 0.75); solids::cube(1.0).positions.len()];
    primitive(&mut gltf)["attributes"]["TEXCOORD_3"] = json!(gltf.floats(&uvs));
    gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["texCoord"] = json!(3);
    let source = import(&gltf).unwrap();
    let set = source.table.materials[0].maps[MapKind::BaseColor as usize].unwrap().uv_set;
    assert_eq!(source.geometries[0].primitives[0].uvs[set as usize], uvs);
}

#[test]
fn glossiness_becomes_roughness() {
    let mut gltf = textured();
    gltf.json["materials"][0]["extensions"] = json!({ "KHR_materials_pbrSpecularGlossiness": {
        "specularFactor": [0.5, 0.25, 0.125], "glossinessFactor": 0.5, "specularGlossinessTexture": { "index": 0 },
    }});
    let pack = cook_with(&gltf, |_| {});
    // The image is of one colour, (10, 20, 30), so both maps end in the factors.
    let factors = pack.table().materials[0].factors;
    assert_eq!((factors.metallic, factors.roughness), (0.0, 0.8));
    let tint = glam::vec3(0.5 * 0.003_035, 0.25 * 0.006_995, 0.125 * 0.012_983);
    assert!(tint.abs_diff_eq(factors.specular_color.into(), 1e-6));
}

#[test]
fn extensions_are_read_or_named() {
    let mut gltf = textured();
    gltf.json["materials"][0]["emissiveFactor"] = json!([1, 0.5, 0]);
    gltf.json["materials"][0]["extensions"] = json!({
        "KHR_materials_emissive_strength": { "emissiveStrength": 4 },
        "KHR_materials_ior": { "ior": 1.25 },
        "KHR_materials_iridescence": {},
        "ACME_materials_fur": { "length": 2 },
    });
    gltf.json["extensionsRequired"] = json!(["KHR_materials_iridescence"]);
    let source = import(&gltf).unwrap();
    let factors = source.table.materials[0].factors;
    assert_eq!((factors.emissive, factors.ior), ([4.0, 2.0, 0.0], 1.25));
    assert_eq!(
        source.warnings,
        ["the base material is drawn in place of ACME_materials_fur, KHR_materials_iridescence"]
    );
    gltf.json["extensionsRequired"] = json!(["ACME_materials_fur"]);
    assert_refused(import(&gltf), &["requires", "ACME_materials_fur"]);
}

#[test]
fn each_extension_that_would_show_is_named_once() {
    let mut gltf = textured();
    let declared =
        ["ACME_fog", "EXT_structural_metadata", "KHR_materials_sheen", "KHR_node_visibility"];
    gltf.json["extensionsUsed"] = json!(declared);
    gltf.json["nodes"][0]["extensions"] = json!({ "ACME_fog": {}, "ACME_billboard": {} });
    assert_eq!(
        import(&gltf).unwrap().warnings,
        ["the scene is drawn without ACME_billboard, ACME_fog"]
    );
}
