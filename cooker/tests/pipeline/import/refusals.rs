//! Wrong files, and files past the limits.

use glam::Vec3;
use nanomesh_fixtures::{Gltf, Node, solids};
use serde_json::json;

use crate::support::*;

#[test]
fn wild_coordinates_are_refused_by_mesh_and_accessor() {
    for wild in [f32::NAN, f32::INFINITY, 1e38] {
        let mut mesh = solids::cube(1.0);
        mesh.positions[3] = Vec3::new(0.0, wild, 0.0);
        let mut gltf = Gltf::new();
        let id = gltf.mesh("Wheel", &[(&mesh, None)]);
        gltf.node(Node::mesh(id));
        let accessor = format!("accessor {}", primitive(&mut gltf)["attributes"]["POSITION"]);
        assert_refused(import(&gltf), &["asset.glb", "Wheel", &accessor]);
    }
}

#[test]
fn broken_references_are_named() {
    for (pointer, value, cause) in [
        ("/nodes/0/mesh", json!(9), "mesh 9 does not exist"),
        ("/nodes/0", json!({ "children": [0] }), "cycle"),
        ("/nodes/0", json!({ "mesh": 0, "scale": [1e39, 1, 1] }), "out of range"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(99), "accessor 99 does not exist"),
        ("/bufferViews/0/byteLength", json!(1u64 << 40), "buffer 0 has only"),
    ] {
        let mut gltf = cube();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_refused(import(&gltf), &[cause]);
    }
    let mut gltf = cube();
    attribute(&mut gltf, "POSITION")["count"] = json!(3);
    assert_refused(import(&gltf), &["past the last of its 3 vertices"]);
}

#[test]
fn a_small_file_cannot_claim_a_huge_mesh() {
    for count in [400_000_000u64, 4_000_000_000, u64::MAX] {
        let mut gltf = cube();
        *attribute(&mut gltf, "POSITION") =
            json!({ "componentType": 5126, "type": "VEC3", "count": count });
        primitive(&mut gltf).as_object_mut().unwrap().remove("indices");
        assert_refused(import(&gltf), &["over the limit"]);
    }
}

#[test]
fn instances_and_nesting_are_limited() {
    let mut gltf = cube();
    let zeros = gltf
        .push("accessors", json!({ "componentType": 5126, "type": "VEC3", "count": 5_000_000 }));
    gltf.json["nodes"][0]["extensions"] =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": zeros } } });
    assert_refused(import(&gltf), &["instances is over the limit"]);

    let mut chain = |length: usize| {
        gltf.json["nodes"] = (1..length)
            .map(|next| json!({ "children": [next] }))
            .chain([json!({ "mesh": 0 })])
            .collect();
        import(&gltf)
    };
    assert_eq!(chain(4096).unwrap().table.graph.scenes[0].bounds.size(), Vec3::ONE);
    assert_refused(chain(4097), &["nested nodes is over the limit of 4096"]);
}

#[test]
fn a_small_image_cannot_claim_a_huge_size() {
    for side in [16_000u16, 60_000] {
        let mut jpeg = image_file(image::ImageFormat::Jpeg, 8, |_, _| [9; 4]);
        let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
        jpeg[frame + 5..frame + 9].copy_from_slice(&[side.to_be_bytes(); 2].concat());
        let project = Project::new();
        project.asset("a.glb", &cube_with_image("big.jpg")).write("big.jpg", jpeg);
        assert_refused(project.import("a.glb"), &["big.jpg", "limit"]);
    }
}
