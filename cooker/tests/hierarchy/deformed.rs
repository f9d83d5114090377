//! Skinned and morphed meshes: errors and bounds that hold in motion.

use glam::{Affine3A, Mat4, Quat, Vec2, Vec3};
use nanomesh_cooker::internals::TriangleSoup;
use nanomesh_fixtures::{
    Channel, Gltf, Influences, Interpolation, Keys, MorphTarget, Node, Rng, character, solids,
};
use nanomesh_format::page::Cluster;
use nanomesh_format::{Aabb, PageId, Pose};

use crate::support::*;

/// A straight tube whose upper half a clip of one second turns by a right angle and swells.
fn elbow(interpolation: Interpolation) -> Gltf {
    let mut tube = solids::cylinder(0.1, 2.0, 24, 200);
    let weights = tube
        .positions
        .iter()
        .map(|p| (p.y * 2.0 - 1.5).clamp(0.0, 1.0))
        .map(|w| [1.0 - w, w, 0.0, 0.0])
        .collect();
    tube.influences.push(Influences { joints: vec![[0, 1, 0, 0]; tube.positions.len()], weights });
    let swell = tube
        .positions
        .iter()
        .map(|p| p.with_y(0.0) * (1.0 - (p.y - 1.6).abs() * 5.0).max(0.0))
        .collect();
    tube.morph_targets.push(MorphTarget { positions: swell, normals: None });

    let mut gltf = Gltf::new();
    let shoulder = gltf.node(Node::default());
    let elbow = gltf.node(Node::default().at(Vec3::Y).under(shoulder));
    let skin =
        gltf.skin(&[shoulder, elbow], &[Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Y)]);
    let mesh = gltf.mesh("arm", &[(&tube, None)]);
    let arm = gltf.node(Node { skin: Some(skin), ..Node::mesh(mesh) });
    let (mut turns, tangent) =
        (vec![Quat::IDENTITY, Quat::from_rotation_z(1.57)], Quat::from_xyzw(0.8, 0.0, 0.0, 0.0));
    if matches!(interpolation, Interpolation::CubicSpline) {
        turns = turns.into_iter().flat_map(|turn| [tangent, turn, tangent]).collect();
    }
    let bend =
        Channel { interpolation, ..Channel::linear(elbow, vec![0.0, 1.0], Keys::Rotation(turns)) };
    gltf.clip("bend", &[bend, Channel::linear(arm, vec![0.0, 1.0], Keys::Weights(vec![0.0, 1.0]))]);
    gltf
}

/// The morph weights and skinning matrices at a time of a clip.
fn pose(cooked: &Cooked, clip: usize, time: f32) -> (Vec<f32>, Vec<Affine3A>) {
    let graph = &cooked.pack.table().graph;
    let mut pose = Pose::rest(graph);
    pose.sample(&graph.clips[clip], time);
    (pose.weights.concat(), graph.skins[0].world_from_mesh(&pose.world_from_nodes(graph)).collect())
}

fn deformed(
    mut clusters: Vec<Cluster>,
    (weights, joints): &(Vec<f32>, Vec<Affine3A>),
) -> Vec<Triangle> {
    clusters.iter_mut().for_each(|cluster| cluster.deform(weights, joints));
    triangles(&clusters)
}

#[test]
fn coarse_cuts_still_bend_and_stay_closed() {
    for gltf in [elbow(Interpolation::Linear), character::character(12_000, 4)] {
        let cooked = cook_with(&gltf, |_| {});
        let last = cooked.pack.table().graph.clips.len() - 1;
        for pose in [pose(&cooked, 0, 0.4), pose(&cooked, last, 1.0)] {
            let source = TriangleSoup::new(deformed(cooked.clusters(0, 0.0), &pose));
            for threshold in cooked.thresholds(5).into_iter().filter(|&threshold| threshold > 0.0) {
                assert!(threshold < 0.15);
                let cut = deformed(cooked.clusters(0, threshold), &pose);
                assert_eq!(open_edges(&cut).len(), 0);
                let distance = source.hausdorff(&TriangleSoup::new(cut));
                assert!(distance <= 1.5 * threshold, "{distance} at error {threshold}");
            }
        }
    }
}

#[test]
fn main_bone_bounds_hold_between_keyframes() {
    let elbows =
        [Interpolation::Step, Interpolation::Linear, Interpolation::CubicSpline].map(elbow);
    for gltf in elbows.into_iter().chain([character::character(8000, 3)]) {
        let (cooked, mut rng) = (cook_with(&gltf, |_| {}), Rng::new(1));
        let table = cooked.pack.table();
        assert!(table.skin_bounds[0].tightness.median < 1.5);
        let pages: Vec<_> = (0..table.pages.len() as u32)
            .map(|id| cooked.pack.read_page(PageId(id)).unwrap())
            .collect();
        for _ in 0..12 {
            let (weights, joints) =
                pose(&cooked, rng.below(table.graph.clips.len()), rng.range(0.0..1.2));
            for group in cooked.geometry().groups.iter() {
                for (bounds, at) in table.skin_bounds[0].clusters[group.first_cluster as usize..]
                    .iter()
                    .zip(group.in_page())
                {
                    let mut cluster = pages[group.page.index()].cluster(at);
                    let main_from_world = joints[bounds.joint as usize].inverse();
                    cluster.deform(
                        &weights,
                        &joints.iter().map(|&joint| main_from_world * joint).collect::<Vec<_>>(),
                    );
                    assert!(
                        bounds.bounds.contains(&Aabb::around(cluster.positions.iter().copied()))
                    );
                    assert!(cluster.face_normals().all(|normal| bounds.cone.holds(normal.into())));
                }
            }
        }
    }
}

#[test]
fn touching_parts_that_move_apart_are_not_welded() {
    let mut halves = [-0.5, 0.5].map(|x| solids::plane(Vec2::ONE, 16, 16).translated(Vec3::X * x));
    for (half, lift) in halves.iter_mut().zip([0.0, 1.0]) {
        half.morph_targets.push(MorphTarget {
            positions: vec![Vec3::Y * lift; half.positions.len()],
            normals: None,
        });
    }
    let cooked = cook(&halves.into_iter().collect());
    for threshold in cooked.thresholds(3) {
        let lifted = deformed(cooked.clusters(0, threshold), &(vec![1.0], Vec::new()));
        assert!(lifted.iter().all(|[a, b, c]| a.y == b.y && b.y == c.y));
    }
}
