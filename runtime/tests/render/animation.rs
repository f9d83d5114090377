//! Skins and morphs, against the CPU's.

use std::sync::LazyLock;

use glam::{Affine3A, Quat, Vec3};
use nanomesh_fixtures::{
    Alpha, Channel, Gltf, Keys, Material, MorphTarget, Rng, character, shapes,
};
use nanomesh_runtime::format::{AlphaMode, MaterialId, Pack, Pose};
use nanomesh_runtime::{Error, Player};

use crate::reference::{Caster, all_clusters, assert_closed, posed};
use crate::rig::{Bytes, GPU, PROFILES, Rig, cook, covered, differing, open};

static FIGURE: LazyLock<Bytes> = LazyLock::new(|| cook(&character::character(40_000, 2)));

fn figure_rig(side: u32) -> (Rig, nanomesh_runtime::ModelId) {
    let mut rig = Rig::new(side, side);
    let model = rig.spawn(&FIGURE);
    rig.look(Vec3::new(0.0, 1.0, 2.8), Vec3::Y * 0.9);
    (rig, model)
}

fn random_pose(pack: &Pack, rng: &mut Rng) -> Pose {
    let mut pose = Pose::rest(&pack.table().graph);
    for transform in &mut pose.transforms {
        transform.rotation = (Quat::from_array(transform.rotation)
            * Quat::from_scaled_axis(rng.vec3(-0.7..0.7)))
        .into();
        transform.scale = rng.vec3(0.9..1.1).into();
    }
    pose
}

/// At full detail, all but a few pixels on edges must be where the CPU puts them.
pub fn assert_matches_cpu(rig: &mut Rig, pack: &Pack, pose: &Pose, what: &str) {
    let expected =
        Caster { camera: rig.camera, size: rig.view.size() }.distances(&posed(pack, pose));
    rig.renderer.settings.pixel_error = 0.0;
    let wrong = differing(&rig.settled_distances(), &expected, 2e-3);
    assert!(wrong <= 2 + covered(&expected) / 50, "{what}: {wrong} of {}", covered(&expected));
}

#[test]
fn clips_blends_and_free_poses_match_skinning_on_the_cpu() {
    let (pack, (mut rig, model)) = (open(&FIGURE), figure_rig(96));
    let mut fading = Player::looping(0).at(0.4);
    fading.cross_fade(1, 1.0);
    fading.advance(0.5);
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        for player in [Player::looping(1).at(2.7), fading.clone()] {
            rig.renderer.scene.animate(model, &player).unwrap();
            assert_matches_cpu(
                &mut rig,
                &pack,
                &player.pose(&pack.table().graph).unwrap(),
                "a clip",
            );
            assert!(covered(&rig.distances()) > 500);
        }
        let pose = random_pose(&pack, &mut Rng::new(8));
        rig.renderer.scene.set_pose(model, &pose).unwrap();
        assert_matches_cpu(&mut rig, &pack, &pose, "a free pose");
    }
}

#[test]
fn shading_sees_the_deformed_surface_masked_or_not() {
    let (pack, (mut rig, model)) = (open(&FIGURE), figure_rig(64));
    let pose = random_pose(&pack, &mut Rng::new(9));
    rig.renderer.scene.set_pose(model, &pose).unwrap();
    rig.renderer.settings.pixel_error = 0.0;
    let (triangles, normals) = (posed(&pack, &pose), rig.picture("normals"));
    let hits = Caster { camera: rig.camera, size: rig.view.size() }.cast(&triangles);
    let cosines = Vec::from_iter(hits.iter().zip(&normals).filter_map(|(hit, normal)| {
        let [a, b, c] = triangles[(*hit)?.triangle].corners;
        Some((b - a).cross(c - a).normalize().dot(normal.truncate()))
    }));
    assert!(cosines.iter().sum::<f32>() > 0.9 * cosines.len() as f32 && cosines.len() > 100);

    let id = rig.renderer.scene.instances().next().unwrap().1.pack;
    let key = rig.renderer.scene.pack_material(id, MaterialId(0)).unwrap();
    rig.renderer
        .scene
        .edit_material(key, |material| material.alpha_mode = AlphaMode::Mask)
        .unwrap();
    assert_matches_cpu(&mut rig, &pack, &pose, "masked");
    rig.renderer.scene.edit_material(key, |material| material.factors.base_color[3] = 0.1).unwrap();
    assert_eq!(covered(&rig.settled_distances()), 0);
}

#[test]
fn culling_changes_no_pixel_and_the_cut_stays_closed_in_any_pose() {
    let (pack, (mut rig, model), mut rng) = (open(&FIGURE), figure_rig(80), Rng::new(10));
    let clusters = all_clusters(&pack);
    rig.load_everything();
    for round in 0..18 {
        let mut player = Player::looping(round % 2).at(rng.range(0.0..2.0));
        if round % 3 == 1 {
            player.cross_fade(1 - round % 2, 1.0);
            player.advance(rng.unit());
        }
        match round % 3 {
            2 => rig.renderer.scene.set_pose(model, &random_pose(&pack, &mut rng)).unwrap(),
            _ => rig.renderer.scene.animate(model, &player).unwrap(),
        }
        (rig.renderer.settings.profile, rig.renderer.settings.pixel_error) =
            (PROFILES[round / 9], rng.range(0.02..0.5));
        rig.look(rng.direction() * rng.range(0.8..2.5) + Vec3::Y, rng.vec3(-0.4..0.4) + Vec3::Y);
        rig.assert_culling_is_invisible(&format!("round {round}"));
    }
    rig.renderer.settings.culling = false;
    rig.frame();
    assert_closed(&clusters, &rig.drawn());
    let bounds = rig.renderer.scene.bounds();
    let pose = random_pose(&pack, &mut rng);
    rig.renderer.scene.set_pose(model, &pose).unwrap();
    let corners = posed(&pack, &pose).into_iter().flat_map(|triangle| triangle.corners);
    assert!(rig.renderer.scene.bounds() != bounds);
    assert!(
        rig.renderer
            .scene
            .bounds()
            .grown(1e-5)
            .contains(&nanomesh_runtime::format::Aabb::around(corners))
    );
}

#[test]
fn main_bone_bounds_cull_three_tenths_of_a_dense_figure_from_the_front() {
    let mut rig = Rig::new(256, 256);
    let model = rig.spawn(&cook(&character::character(300_000, 2)));
    rig.look(Vec3::new(0.0, 1.0, 2.8), Vec3::Y * 0.9);
    rig.renderer.scene.animate(model, &Player::looping(0).at(0.3)).unwrap();
    rig.renderer.settings.pixel_error = 0.0;
    let [selected, drawn] = [false, true].map(|culling| {
        rig.renderer.settings.culling = culling;
        rig.settle();
        rig.stats().clusters_drawn
    });
    assert!(drawn * 10 <= selected * 7, "{drawn} of {selected}");
}

#[test]
fn morph_targets_match_the_cpu_beyond_their_cooked_range_too() {
    let (mut mesh, mut gltf) = (shapes::rock(2, 3000), Gltf::new());
    for axis in [Vec3::X, Vec3::Y] {
        let positions = mesh.positions.iter().map(|at| axis * at.dot(axis).max(0.0)).collect();
        mesh.morph_targets.push(MorphTarget { positions, normals: None });
    }
    let node = gltf.add(&mesh, &Material { alpha: Alpha::Opaque, ..Material::matte([1.0; 3]) });
    gltf.clip(
        "swell",
        &[Channel::linear(node, vec![0.0, 1.0], Keys::Weights(vec![0.0, 0.0, 1.0, 0.4]))],
    );
    let (bytes, mut rig) = (cook(&gltf), Rig::new(64, 64));
    let (pack, model) = (open(&bytes), rig.spawn(&bytes));
    rig.look(Vec3::new(2.2, 0.0, 2.0), Vec3::X * 2.2);
    let mut pose = Player::once(0).at(0.8).pose(&pack.table().graph).unwrap();
    for (profile, weights) in PROFILES.into_iter().zip([pose.weights[0].clone(), vec![2.0, -0.5]]) {
        (rig.renderer.settings.profile, pose.weights[0]) = (profile, weights);
        rig.renderer.scene.set_pose(model, &pose).unwrap();
        assert_matches_cpu(&mut rig, &pack, &pose, "morphed");
        assert!(covered(&rig.distances()) > 100);
    }
}

#[test]
fn motion_vectors_follow_bones_and_come_to_rest() {
    let (mut rig, model) = figure_rig(64);
    rig.renderer.settings.motion_vectors = true;
    let instance = rig.renderer.scene.model_instances(model)[0];
    let bones = rig.renderer.scene.instance(instance).unwrap().bones().to_vec();
    let short = rig.renderer.scene.set_bones(instance, &bones[..1], &[]);
    assert!(matches!(short, Err(Error::PoseMismatch { actual: 1, .. })));
    rig.settle();
    let shifted =
        Vec::from_iter(bones.iter().map(|bone| Affine3A::from_translation(Vec3::X * 0.1) * *bone));
    rig.renderer.scene.set_bones(instance, &shifted, &[]).unwrap();
    for expected in [-0.1 / (2.8 * 2.0 * 0.4f32.tan()), 0.0] {
        rig.frame();
        let (motion, distances) =
            (GPU.read_linear(rig.view.motion().unwrap().texture()), rig.distances());
        let mut on_figure = motion.iter().zip(&distances).filter(|(_, distance)| **distance > 0.0);
        assert!(
            covered(&distances) > 200
                && on_figure.all(|(motion, _)| (motion[0] - expected).abs() < 0.005)
        );
    }
}
