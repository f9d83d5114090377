//! `KHR_animation_pointer`.

use glam::{Quat, Vec3};
use nanomesh_fixtures::{Channel, Gltf, Interpolation, Keys, Mesh, MorphTarget, NodeId, solids};
use nanomesh_format::Pose;

use crate::support::*;

/// A cube with three morph targets, and a clip whose channels have these pointers.
fn animated(channels: Vec<(&str, Channel)>) -> Gltf {
    let cube = solids::cube(1.0);
    let target = MorphTarget { positions: vec![Vec3::Y; cube.positions.len()], normals: None };
    let mut gltf = Gltf::of(&Mesh { morph_targets: vec![target; 3], ..cube });
    gltf.json["meshes"][0]["weights"] = serde_json::json!([0, 0, 0.75]);
    let (pointers, channels): (Vec<_>, Vec<_>) = channels.into_iter().unzip();
    gltf.clip("clip", &channels);
    pointers.iter().enumerate().for_each(|(channel, pointer)| gltf.point(0, channel, pointer));
    gltf
}

fn second(keys: Keys) -> Channel {
    Channel::linear(NodeId(0), vec![0.0, 1.0], keys)
}

fn pose(gltf: &Gltf, time: f32) -> Pose {
    let pack = cook_with(gltf, |_| {});
    let mut pose = Pose::rest(&pack.table().graph);
    pose.sample(&pack.table().graph.clips[0], time);
    pose
}

#[test]
fn pointers_move_nodes_as_paths_do() {
    for weights in ["/nodes/0/weights", "/meshes/0/weights"] {
        let gltf = animated(vec![
            ("/nodes/0/translation", second(Keys::Translation(vec![Vec3::ZERO, Vec3::X]))),
            (
                "/nodes/0/rotation",
                second(Keys::Rotation(vec![Quat::IDENTITY, Quat::from_rotation_y(1.0)])),
            ),
            ("/nodes/0/scale", second(Keys::Scale(vec![Vec3::ONE, Vec3::splat(3.0)]))),
            (weights, second(Keys::Weights(vec![0.0, 0.0, 0.0, 1.0, 0.5, 0.0]))),
        ]);
        assert!(import(&gltf).unwrap().warnings.is_empty());
        let Pose { transforms, weights, .. } = pose(&gltf, 0.5);
        assert_eq!((transforms[0].translation, transforms[0].scale), ([0.5, 0.0, 0.0], [2.0; 3]));
        assert!(
            Quat::from_array(transforms[0].rotation).abs_diff_eq(Quat::from_rotation_y(0.5), 1e-3)
        );
        assert_eq!(weights[0], [0.5, 0.25, 0.0]);
    }
}

#[test]
fn single_weights_keep_their_own_times_and_interpolations() {
    let steps = Channel {
        interpolation: Interpolation::Step,
        ..Channel::linear(NodeId(0), vec![0.25, 0.5], Keys::Weights(vec![0.5, 1.0]))
    };
    // From rest at 0 to 1 at a slope of 3, which is the cube of the time.
    let cubic = Channel {
        interpolation: Interpolation::CubicSpline,
        ..second(Keys::Weights(vec![0.0, 0.0, 0.0, 3.0, 1.0, 0.0]))
    };
    let gltf = animated(vec![("/nodes/0/weights/0", steps), ("/nodes/0/weights/1", cubic)]);
    for (time, step) in [(0.1f32, 0.5), (0.49, 0.5), (0.5, 1.0), (0.8, 1.0), (1.0, 1.0)] {
        let weights = Vec3::from_slice(&pose(&gltf, time).weights[0]);
        assert!(
            weights.abs_diff_eq(Vec3::new(step, time.powi(3), 0.75), 1e-3),
            "{time}: {weights}"
        );
    }
    let beyond = animated(vec![("/nodes/0/weights/3", second(Keys::Weights(vec![0.0, 1.0])))]);
    assert_refused(import(&beyond), &["animation 0", "morph target 3"]);
}

#[test]
fn what_cannot_be_animated_is_named_once() {
    let fade = || second(Keys::Weights(vec![0.0, 1.0]));
    let gltf =
        animated(vec![("/materials/0/alphaCutoff", fade()), ("/materials/1/alphaCutoff", fade())]);
    assert_eq!(
        import(&gltf).unwrap().warnings,
        ["animation of /materials/*/alphaCutoff is left out"]
    );
}
