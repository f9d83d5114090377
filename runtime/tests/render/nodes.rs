//! Nodes that are hidden, and nodes that are matrices.

use glam::{Affine3A, Mat4, Quat, Vec3};
use nanomesh_fixtures::{Channel, Gltf, Keys, LightKind, Material, Node, NodeId, shapes};
use nanomesh_runtime::Player;
use nanomesh_runtime::format::Pose;
use serde_json::json;

use crate::materials::card;
use crate::rig::{Rig, cook, covered, open};

/// A hidden node over a card, a lamp and a camera, with a clip that shows it from its first second on.
fn add_hidden_card(gltf: &mut Gltf, side: f32) {
    let root = gltf.node(Node { hidden: true, ..Node::default() });
    let (middle, mesh) =
        (gltf.node(Node::default().under(root)), gltf.mesh("card", &[(&card(side), None)]));
    gltf.node(Node::mesh(mesh).under(middle));
    gltf.node(Node::light(LightKind::Point, 1.0).under(middle));
    gltf.node(Node::camera(Vec3::Z, Vec3::ZERO, 40.0).under(middle));
    gltf.clip(
        "appear",
        &[Channel::linear(NodeId(0), vec![0.0, 1.0], Keys::Weights(vec![0.0, 1.0]))],
    );
    gltf.point(0, 0, &format!("/nodes/{}/extensions/KHR_node_visibility/visible", root.0));
}

#[test]
fn a_hidden_node_hides_the_meshes_and_lights_below_it_until_a_clip_shows_it() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(8, 8));
    add_hidden_card(&mut gltf, 9.0);
    let model = rig.spawn(&cook(&gltf));
    let shown = |rig: &mut Rig| {
        (covered(&rig.settled_distances()), rig.renderer.scene.model_lights(model).count())
    };
    assert_eq!(shown(&mut rig), (0, 0));
    assert!(rig.renderer.scene.model_camera(model).is_some());
    rig.renderer.scene.show_model(model, true).unwrap();
    assert_eq!(shown(&mut rig), (0, 0));
    for (time, expected) in [(1.0, (64, 1)), (0.9, (0, 0))] {
        rig.renderer.scene.animate(model, &Player::once(0).at(time)).unwrap();
        assert_eq!(shown(&mut rig), expected);
    }
}

#[test]
fn a_far_field_leaves_hidden_nodes_out_and_gives_way_when_they_show() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(32, 32));
    (0..8).for_each(|seed| _ = gltf.add(&shapes::pile(seed, 100), &Material::default()));
    add_hidden_card(&mut gltf, 200.0);
    let model = rig.spawn(&cook(&gltf));
    rig.look(Vec3::Z * 30.0, Vec3::ZERO);
    assert!(covered(&rig.settled_distances()) < 30 && rig.stats().triangles_rasterized == 0);
    rig.renderer.scene.animate(model, &Player::once(0).at(1.0)).unwrap();
    assert_eq!(covered(&rig.settled_distances()), 32 * 32);
}

#[test]
fn a_matrix_node_is_posed_like_any_other_and_keeps_its_shear() {
    let sheared =
        Mat4::from_cols_slice(&[1., 0., 0., 0., 0.5, 2., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.]);
    for shape in [Mat4::IDENTITY, Mat4::from_scale(Vec3::new(1.0, -2.0, 3.0)), sheared] {
        let (mut gltf, mut rig) = (Gltf::of(&card(1.0)), Rig::new(8, 8));
        let hinge = Mat4::from_translation(Vec3::X * 3.0);
        gltf.json["nodes"][0]["matrix"] = json!(hinge * shape);
        let bytes = cook(&gltf);
        let (model, mut pose) = (rig.spawn(&bytes), Pose::rest(&open(&bytes).table().graph));
        let (door, turn) = (&mut pose.transforms[0], Quat::from_rotation_y(1.0));
        door.rotation = (turn * Quat::from_array(door.rotation)).into();
        let scene = &mut rig.renderer.scene;
        scene.set_pose(model, &pose).unwrap();
        let placed = scene.instance(scene.model_instances(model)[0]).unwrap().world_from_mesh;
        assert!(
            placed.abs_diff_eq(Affine3A::from_mat4(hinge * Mat4::from_quat(turn) * shape), 1e-5)
        );
    }
}
