//! Scenes far from the origin, against their twins at it.

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use nanomesh_fixtures::{Gltf, Material, Node, solids};
use nanomesh_runtime::Light;
use serde_json::json;

use crate::rig::{Rig, cook, covered, differing};

/// In a map's coordinates. No part of it fits in 32 bits.
pub const SITE: DVec3 = DVec3::new(1_661_274.31, 16.07, -8_178_659.23);

/// Posts that each have their own coordinates, under a root that turns Z up into Y up, as
/// surveying tools write them.
pub fn posts(site: DVec3) -> Gltf {
    let mut gltf = Gltf::new();
    let material = gltf.material(&Material::matte([0.8; 3]));
    let post = solids::cuboid(Vec3::splat(-0.1), Vec3::new(0.1, 0.1, 1.0));
    let mesh = gltf.mesh("post", &[(&post, Some(material))]);
    let root = gltf.node(Node::default());
    let z_up = [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1];
    gltf.json["nodes"][root.0] = json!({ "matrix": z_up });
    for step in [0.0, -0.73, 0.37, 0.81] {
        let (node, place) =
            (gltf.node(Node::mesh(mesh).under(root)), site + DVec3::new(step, 0.0, step * 0.3));
        gltf.json["nodes"][node.0]["translation"] = json!([place.x, -place.z, place.y]);
    }
    gltf
}

#[test]
fn a_scene_at_map_coordinates_is_its_twin_once_the_origin_is_there() {
    let (near, far, mut rig) = (cook(&posts(DVec3::ZERO)), cook(&posts(SITE)), Rig::new(64, 64));
    let model = rig.spawn(&near);
    let twin = rig.settled_distances();
    assert!(covered(&twin) > 300);

    rig.renderer.scene.place_model(model, DAffine3::from_translation(SITE)).unwrap();
    rig.renderer.scene.set_origin(SITE);
    assert_eq!(differing(&twin, &rig.settled_distances(), 1e-4), 0);

    rig.renderer.scene.clear();
    rig.spawn(&far);
    assert_eq!(rig.renderer.scene.origin(), DVec3::ZERO);
    rig.renderer.scene.set_origin(SITE);
    assert_eq!(differing(&twin, &rig.settled_distances(), 1e-4), 0);
}

#[test]
fn nothing_loses_a_digit_while_the_origin_is_away() {
    let (near, mut rig) = (cook(&posts(DVec3::ZERO)), Rig::new(8, 8));
    let (model, place) = (rig.spawn(&near), Vec3::new(0.123, 0.456, 0.789));
    let scene = &mut rig.renderer.scene;
    let [moved, part] = [0, 1].map(|index| scene.model_instances(model)[index]);
    let pack = scene.instance(part).unwrap().pack;
    let transform = Affine3A::from_translation(place);
    let loose = scene.add_instance(pack, nanomesh_runtime::format::MeshId(0), transform).unwrap();
    scene.set_transform(moved, transform).unwrap();
    let lamp = scene.add_light(Light::point(place, Vec3::ONE));
    let mut positions = |origin| {
        scene.set_origin(origin);
        let of = |id| Vec3::from(scene.instance(id).unwrap().world_from_mesh.translation);
        [of(part), of(moved), of(loose), scene.light(lamp).unwrap().position]
    };
    let [before, away, _, after] = [DVec3::ZERO, SITE, -SITE, DVec3::ZERO].map(&mut positions);
    assert!(away.iter().all(|point| (point.as_dvec3() + SITE).length() < 2.0));
    assert_eq!(before, after);
}
