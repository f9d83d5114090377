use glam::{Mat4, Vec3};
use nanomesh_fixtures::{Gltf, Node, Rng, solids};
use nanomesh_format::{Aabb, NodeId};
use serde_json::json;

use crate::support::*;

#[test]
fn bounds_are_tight_around_turned_and_mirrored_instances() {
    let mesh = solids::cylinder(0.3, 2.0, 64, 32);
    for seed in 0..8 {
        let mut random = Rng::new(seed);
        let mut place = || {
            Mat4::from_scale_rotation_translation(
                random.vec3(-2.0..2.0),
                random.rotation(),
                random.vec3(-3.0..3.0),
            )
        };
        let (parent, instances) = (place(), Vec::from_iter((0..20).map(|_| place())));
        let placed = instances.iter().flat_map(|local| {
            mesh.positions.iter().map(move |p| (parent * *local).transform_point3(*p))
        });
        let expected = Aabb::around(placed).corners();
        let mut gltf = Gltf::new();
        let id = gltf.mesh("rod", &[(&mesh, None)]);
        gltf.node(Node { instances, ..Node::mesh(id).placed(parent) });
        let found = import(&gltf).unwrap().table.graph.scenes[0].bounds.corners();
        assert!(
            (0..2).all(|end| found[end].abs_diff_eq(expected[end], 1e-3)),
            "{found:?} {expected:?}"
        );
    }
}

#[test]
fn parents_and_the_default_scene_come_first() {
    let mut gltf = cube();
    gltf.json["nodes"] = json!([
        { "name": "child", "mesh": 0, "extras": { "health": 3 } },
        { "name": "parent", "children": [0], "translation": [10, 0, 0] },
    ]);
    gltf.json["scenes"] = json!([{ "name": "empty" }, { "name": "main", "nodes": [1] }]);
    gltf.json["scene"] = json!(1);
    let graph = import(&gltf).unwrap().table.graph;
    assert_eq!((&*graph.nodes[1].name, graph.nodes[1].parent), ("child", Some(NodeId(0))));
    assert_eq!(graph.nodes[1].extras, r#"{"health":3}"#);
    assert_eq!((&*graph.scenes[0].name, graph.scenes[0].bounds.center()), ("main", Vec3::X * 10.0));
    assert!(graph.scenes[1].bounds.is_empty());
}

#[test]
fn a_file_without_scenes_shows_its_nodes() {
    let mut gltf = cube();
    gltf.json.as_object_mut().unwrap().retain(|key, _| !key.starts_with("scene"));
    assert_eq!(import(&gltf).unwrap().table.graph.scenes[0].bounds.size(), Vec3::ONE);
}
