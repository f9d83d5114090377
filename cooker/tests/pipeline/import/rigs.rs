//! Skins, morph targets and clips.

use glam::{Mat4, Vec3};
use nanomesh_fixtures::{Channel, Gltf, Influences, Keys, Mesh, MorphTarget, Node, NodeId, solids};
use nanomesh_format::page::Influence;
use serde_json::json;

use crate::support::*;

/// A cube on the joints "hip" and "knee", each vertex with the same influences.
pub fn rigged(sets: &[([u16; 4], [f32; 4])]) -> Gltf {
    let cube = solids::cube(1.0);
    let count = cube.positions.len();
    let influences = sets.iter().map(|&(joints, weights)| Influences {
        joints: vec![joints; count],
        weights: vec![weights; count],
    });
    let morph_targets = vec![MorphTarget { positions: vec![Vec3::Y; count], normals: None }];
    let mesh = Mesh { influences: influences.collect(), morph_targets, ..cube };
    let mut gltf = Gltf::new();
    let hip = gltf.node(Node::default().named("hip"));
    let knee = gltf.node(Node::default().named("knee").under(hip).at(Vec3::X * 4.0));
    let skin = Some(gltf.skin(&[hip, knee], &[Mat4::IDENTITY; 2]));
    let mesh = gltf.mesh("body", &[(&mesh, None)]);
    gltf.node(Node { skin, ..Node::mesh(mesh).at(Vec3::splat(100.0)) });
    gltf.clip("kick", &[slide(knee)]);
    gltf
}

fn slide(node: NodeId) -> Channel {
    Channel::linear(node, vec![0.0, 1.0], Keys::Translation(vec![Vec3::ZERO, Vec3::Z]))
}

#[test]
fn weights_are_merged_sorted_and_normalized() {
    let gltf =
        rigged(&[([0, 1, 9, 0], [0.125, 0.25, 0.0, 0.0]), ([1, 0, 0, 0], [0.125, 0.0, -1.0, 0.0])]);
    let influences = import(&gltf).unwrap().geometries[0].primitives[0].influences[0];
    let expected =
        [(1, 49152), (0, 16383), (0, 0)].map(|(joint, weight)| Influence { joint, weight });
    assert_eq!(influences[..3], expected);
}

#[test]
fn the_default_pose_is_morphed_and_skinned_and_ignores_the_node() {
    let mut gltf = rigged(&[([0, 1, 0, 0], [0.5, 0.5, 0.0, 0.0])]);
    gltf.json["meshes"][0]["weights"] = json!([3]);
    let center = import(&gltf).unwrap().table.graph.scenes[0].bounds.center();
    assert!(center.abs_diff_eq(Vec3::new(2.0, 3.0, 0.0), 1e-3), "{center}");
}

#[test]
fn a_weighted_joint_must_be_in_the_skin() {
    assert_refused(
        import(&rigged(&[([2, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])])),
        &["joint 2", "skin 0"],
    );
}

#[test]
fn clips_from_other_files_are_matched_by_name() {
    let mut library = Gltf::new();
    let [tail, knee] = ["tail", "knee"].map(|name| library.node(Node::default().named(name)));
    library.clip("kick", &[slide(tail), slide(knee)]);
    let project = Project::new();
    project
        .asset("hero.glb", &rigged(&[([1, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])]))
        .asset("walk.glb", &library);
    project
        .run("cook hero.glb -o out --animations walk.glb")
        .exits(0, &["1 of the 2 animation channels in walk.glb"]);
    let pack = project.pack("out/hero.nmpack");
    let graph = &pack.table().graph;
    assert_eq!(Vec::from_iter(graph.clips.iter().map(|clip| clip.name.as_str())), ["kick", "walk"]);
    assert_eq!(
        Vec::from_iter(graph.clips[1].channels.iter().map(|channel| channel.node)),
        [graph.find_node("knee").unwrap()]
    );

    library.clip("run", &[slide(knee)]);
    assert_eq!(
        project.asset("walk.glb", &library).cook("hero.glb -o out --animations walk.glb"),
        "cooked"
    );
}
