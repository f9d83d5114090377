//! Clips are sampled as glTF says.

use glam::{Quat, Vec3};
use nanomesh_format::owned::{Channel, Clip, Node, SceneGraph};
use nanomesh_format::*;

/// Where a child one unit along X of an animated node is at `time`, with keyframes at 1 and 3.
fn child_at(property: Property, interpolation: Interpolation, values: Vec<f32>, time: f32) -> Vec3 {
    let child = Transform { translation: [1.0, 0.0, 0.0], ..Transform::default() };
    let channel =
        Channel { node: NodeId(0), property, interpolation, times: vec![1.0, 3.0], values };
    let graph = SceneGraph {
        nodes: vec![
            Node::default(),
            Node { parent: Some(NodeId(0)), transform: child, ..Node::default() },
        ],
        clips: vec![Clip { channels: vec![channel], ..Clip::default() }],
        ..SceneGraph::default()
    };
    graph.with_in_place(|graph| {
        let mut pose = Pose::rest(graph);
        pose.sample(&graph.clips[0], time);
        pose.world_from_nodes(graph)[1].translation.into()
    })
}

#[test]
fn the_three_interpolations_give_the_values_worked_by_hand() {
    let height = |interpolation, keys: &[f32], time| {
        child_at(
            Property::Translation,
            interpolation,
            keys.iter().flat_map(|&y| [0.0, y, 0.0]).collect(),
            time,
        )
        .y
    };
    assert_eq!(
        [0.0, 2.9, 3.0].map(|time| height(Interpolation::Step, &[2.0, 6.0], time)),
        [2.0, 2.0, 6.0]
    );
    assert_eq!(
        [0.0, 1.5, 9.0].map(|time| height(Interpolation::Linear, &[2.0, 6.0], time)),
        [2.0, 3.0, 6.0]
    );
    // Halfway: the mean of the values, plus an eighth of the span times the tangents' difference.
    assert_eq!(height(Interpolation::CubicSpline, &[9.0, 2.0, 4.0, -8.0, 6.0, 9.0], 2.0), 7.0);
}

#[test]
fn rotations_take_the_short_way_at_an_even_pace() {
    let keys = [Quat::IDENTITY, -Quat::from_rotation_z(2.0)].map(|key| key.to_array()).concat();
    let place = child_at(Property::Rotation, Interpolation::Linear, keys, 1.5);
    assert!(place.distance(Vec3::new(0.5f32.cos(), 0.5f32.sin(), 0.0)) < 1e-4);
}

#[test]
fn any_keyframes_come_back_from_a_pack_as_they_were() {
    let noise =
        |seed: usize| u32::from_le_bytes(*Digest::of(&[seed as u8]).bytes.first_chunk().unwrap());
    let kinds: [&dyn Fn(usize) -> f32; 4] = [
        &|at| (at * at) as f32 / 1024.0 - 3.0,
        &|at| (at as f32).sin(),
        &|at| f32::from_bits(noise(at) & !(1 << 23)),
        &|at| [0.0, 1e-40, -3e38, 2f32.powi(31)][at % 4],
    ];
    let channel = |(keys, value): (usize, &&dyn Fn(usize) -> f32)| Channel {
        node: NodeId(0),
        property: Property::Scale,
        interpolation: Interpolation::Linear,
        times: (0..keys).map(|key| (key / 2) as f32 / 30.0 - 0.1).collect(),
        values: (0..3 * keys).map(value).collect(),
    };
    let channels = [1, 2, 50].into_iter().flat_map(|keys| kinds.iter().map(move |it| (keys, it)));
    let clip = Clip { channels: channels.map(channel).collect(), ..Clip::default() };
    let clips = vec![Clip::default(), clip.clone(), clip];
    let graph = SceneGraph { nodes: vec![Node::default()], clips, ..SceneGraph::default() };
    let table = owned::Table { graph, ..Default::default() };
    let pack = Pack::from_source("clips", PackWriter::default().finish(&table)).unwrap();
    assert_eq!(format!("{:?}", pack.table().graph.copied_out()), format!("{:?}", table.graph));
}
