//! Clearcoat, sheen, the two transmissions, and variants.

use glam::{Vec2, Vec3};
use nanomesh_fixtures::{Gltf, Material, MaterialId, MeshId, shapes, solids};
use nanomesh_format::{Factors, MapKind, Pack};
use serde_json::{Value, json};

use crate::support::*;

fn with_every_lobe(map: &Value) -> Material {
    Material::default()
        .with("clearcoat", json!({
            "clearcoatFactor": 0.5, "clearcoatTexture": map, "clearcoatNormalTexture": map,
            "clearcoatRoughnessFactor": 0.25, "clearcoatRoughnessTexture": map,
        }))
        .with("sheen", json!({
            "sheenColorFactor": [1, 0.5, 0], "sheenColorTexture": map,
            "sheenRoughnessFactor": 0.75, "sheenRoughnessTexture": map,
        }))
        .with("transmission", json!({ "transmissionFactor": 0.125, "transmissionTexture": map }))
        .with("volume", json!({
            "thicknessFactor": 2, "thicknessTexture": map,
            "attenuationColor": [0, 0.5, 1], "attenuationDistance": 3,
        }))
        .with("diffuse_transmission", json!({
            "diffuseTransmissionFactor": 0.375, "diffuseTransmissionTexture": map,
            "diffuseTransmissionColorFactor": [0.5, 1, 0], "diffuseTransmissionColorTexture": map,
        }))
}

fn layered(texel: impl Fn(u32, u32) -> [u8; 4]) -> Gltf {
    painted(&solids::cube(1.0), |gltf| {
        with_every_lobe(&json!({ "index": gltf.texture([8; 2], texel).0 }))
    })
}

fn maps(pack: &Pack) -> Vec<MapKind> {
    MapKind::ALL.into_iter().filter(|&kind| pack.table().materials[0].map(kind).is_some()).collect()
}

#[test]
fn lobes_are_cooked_without_a_warning_and_exported_again() {
    let gltf = layered(|x, y| [x as u8 * 30, y as u8 * 30, 255, x as u8 * 20]);
    assert!(import(&gltf).unwrap().warnings.is_empty());
    let expected = Factors {
        metallic: 0.0,
        clearcoat: 0.5,
        clearcoat_roughness: 0.25,
        sheen_color: [1.0, 0.5, 0.0],
        sheen_roughness: 0.75,
        transmission: 0.125,
        thickness: 2.0,
        attenuation_color: [0.0, 0.5, 1.0],
        attenuation_distance: 3.0,
        diffuse_transmission: 0.375,
        diffuse_transmission_color: [0.5, 1.0, 0.0],
        ..Factors::default()
    };
    let project = Project::new();
    project.asset("first.glb", &gltf).run("cook first.glb -o first.nmpack").ok();
    project.run("export first.nmpack --error 0 -o second.glb").ok();
    project.run("cook second.glb -o second.nmpack").ok();
    for pack in ["first.nmpack", "second.nmpack"].map(|name| project.pack(name)) {
        assert_eq!(pack.table().materials[0].factors, expected);
        assert_eq!(maps(&pack), MapKind::ALL[MapKind::Clearcoat as usize..]);
    }
}

#[test]
fn a_lobes_map_of_one_colour_goes_into_its_factor_by_the_right_channel() {
    let pack = cook_with(&layered(|_, _| [255, 51, 0, 102]), |_| {});
    let it = pack.table().materials[0].factors;
    assert_eq!(maps(&pack), [MapKind::ClearcoatNormal]);
    assert_eq!([it.clearcoat, it.transmission], [0.5, 0.125]);
    assert_eq!([it.clearcoat_roughness, it.thickness], [0.25 * 0.2, 2.0 * 0.2]);
    assert_eq!([it.sheen_roughness, it.diffuse_transmission], [0.75 * 0.4, 0.375 * 0.4]);
}

#[test]
fn maps_that_a_shader_has_no_room_for_are_named() {
    let mut gltf = layered(|x, _| [x as u8; 4]);
    gltf.json["materials"][0]["emissiveTexture"] = json!({ "index": 0 });
    assert_mentions(&import(&gltf).unwrap().warnings.concat(), &["over 9 maps", "SheenRoughness"]);
}

#[test]
fn glass_gets_no_voxels_of_either_kind() {
    let cooked = |material: Material| {
        let pack = cook_with(&painted(&shapes::pile(1, 1000), |_| material), |_| {});
        [pack.table().meshes[0].voxels.len(), pack.table().far_fields.len()].map(|count| count > 0)
    };
    assert_eq!(
        [Material::default(), Material::glass([1.0; 3])].map(cooked),
        [[true; 2], [false; 2]]
    );
}

#[test]
fn a_variant_gets_its_own_slot_and_the_streams_that_it_reads() {
    let (mut gltf, cube) = (Gltf::new(), solids::cube(1.0));
    let plain = Some(gltf.material(&Material::default()));
    let normal_texture = Some(gltf.texture([4; 2], |x, _| [x as u8 * 60, 128, 255, 255]));
    let bumpy = gltf.material(&Material { normal_texture, ..Material::default() });
    gltf.json["materials"][bumpy.0]["normalTexture"]["texCoord"] = json!(1);
    let mesh =
        gltf.mesh("two", &[(&cube, plain), (&cube.clone().translated(Vec3::X * 2.0), plain)]);
    let second_uvs = Vec::from_iter(cube.uvs.iter().flatten().map(|&uv| uv * Vec2::splat(2.0)));
    primitive(&mut gltf)["attributes"]["TEXCOORD_1"] = json!(gltf.floats(&second_uvs));
    gltf.variant("bumpy", &[(mesh, 0, bumpy)]);
    let source = import(&gltf).unwrap();
    let [changed, same] = &source.geometries[0].primitives[..] else { panic!("two primitives") };
    assert_eq!((changed.slot, same.slot, source.table.meshes[0].variants[0].slot), (0, 1, 0));
    assert!(!changed.uvs[1].is_empty() && !changed.tangents.is_empty() && same.tangents.is_empty());
    gltf.variant("wrong", &[(MeshId(0), 1, MaterialId(7))]);
    assert_refused(import(&gltf), &["mesh 0", "primitive 1", "material 7"]);
}
