//! Clips are small, and move every vertex as the source's do.

use glam::{Mat4, Quat, Vec3};
use nanomesh_cooker::internals::{Source, import};
use nanomesh_fixtures::{Channel, Gltf, Interpolation, Keys, Node, Rng, character, solids};
use nanomesh_format::page::Influence;
use nanomesh_format::{Pose, SceneGraph};

use crate::support::*;

/// Some of the source's vertices, as `graph` poses them.
fn posed(source: &Source, graph: &SceneGraph, clip: usize, time: f32) -> Vec<Vec3> {
    let (mut pose, mut places) = (Pose::rest(graph), Vec::new());
    pose.sample(&graph.clips[clip], time);
    let nodes = pose.world_from_nodes(graph);
    for placement in graph.placements(0, &nodes) {
        let skin = placement.skin.iter().map(|skin| &graph.skins[skin.index()]);
        let joints = Vec::from_iter(skin.flat_map(|skin| skin.world_from_mesh(&nodes)));
        let geometry = source.table.meshes[placement.mesh.index()].geometry;
        for part in &source.geometries[geometry.index()].primitives {
            places.extend((0..part.positions.len()).step_by(3).map(|at| {
                let skin = part.influences.get(at).filter(|_| !joints.is_empty());
                let map =
                    skin.map_or(placement.world_from_mesh, |it| Influence::blend(it, &joints));
                map.transform_point3(part.positions[at])
            }));
        }
    }
    places
}

/// The largest error over the scene's diagonal, and the bytes over those of the source's floats.
fn error_and_share(cooked: &Cooked) -> (f32, f32) {
    let (source, graph) =
        (import(&cooked.source, &Default::default()).unwrap(), &cooked.pack.table().graph);
    let (mut worst, mut rng) = (0.0f32, Rng::new(1));
    source.table.graph.with_in_place(|exact| {
        for clip in (0..graph.clips.len()).cycle().take(200) {
            assert_eq!(graph.clips[clip].duration(), exact.clips[clip].duration());
            let time = rng.unit() * exact.clips[clip].duration();
            let pairs = posed(&source, graph, clip, time)
                .into_iter()
                .zip(posed(&source, exact, clip, time));
            worst = pairs.map(|(a, b)| a.distance(b)).fold(worst, f32::max);
        }
    });
    let channels = source.table.graph.clips.iter().flat_map(|clip| &clip.channels);
    let floats: usize = channels.map(|channel| channel.times.len() + channel.values.len()).sum();
    let size = graph.scenes[0].bounds.size().length();
    (worst / size, cooked.pack.keyframes_size() as f32 / (4 * floats) as f32)
}

#[test]
fn a_character_is_within_a_ten_thousandth_of_its_size_in_a_fifth_of_the_bytes() {
    let cooked = cook_with(&character::character(2000, 8), |_| {});
    let (error, share) = error_and_share(&cooked);
    assert!(error <= 1e-4 && share <= 0.2, "off by {error} in {share} of the bytes");
}

#[test]
fn every_kind_of_channel_holds_down_a_scaled_chain() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::new(2));
    let mesh = gltf.mesh("link", &[(&solids::cube(1.0), None)]);
    let (times, mut parent) = (Vec::from_iter((0..90).map(|key| key as f32 / 30.0)), None);
    let mut channels = Vec::new();
    for interpolation in
        [Interpolation::Linear, Interpolation::Step, Interpolation::CubicSpline].repeat(3)
    {
        let node = gltf.node(Node {
            parent,
            transform: Mat4::from_translation(Vec3::X),
            ..Node::mesh(mesh)
        });
        let (axis, parts) = (
            rng.direction(),
            if matches!(interpolation, Interpolation::CubicSpline) { 3 } else { 1 },
        );
        // It moves evenly, rests, and then shakes.
        let wave = |key: usize| {
            (key / parts).min(30) as f32 / 30.0
                + f32::from(key / parts > 60) * (key as f32).sin() * 0.1
        };
        let waves = || (0..90 * parts).map(wave);
        let keys = [
            Keys::Translation(waves().map(|it| Vec3::X + axis * it).collect()),
            Keys::Rotation(waves().map(|it| Quat::from_axis_angle(axis, it)).collect()),
            Keys::Scale(waves().map(|it| Vec3::splat(1.0 + 0.2 * it)).collect()),
        ];
        channels.extend(
            keys.map(|keys| Channel {
                interpolation,
                ..Channel::linear(node, times.clone(), keys)
            }),
        );
        parent = Some(node);
    }
    gltf.clip("whip", &channels);
    let cooked = cook_with(&gltf, |_| {});
    assert!(error_and_share(&cooked).0 <= 1e-4);
    assert!(cooked.pack.table().graph.clips[0].channels[0].times.len() < 40);
}
