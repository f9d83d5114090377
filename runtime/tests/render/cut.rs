//! Which clusters are chosen, and how near the picture comes to the source.

use std::collections::BTreeSet;

use glam::{Affine3A, Mat3, Vec3};
use nanomesh_fixtures::{Rng, shapes};
use nanomesh_runtime::format::{GeometryId, Group};
use nanomesh_runtime::{LodCurve, Projection};

use crate::reference::{Caster, all_clusters, assert_closed, placed};
use crate::rig::{FOV, PROFILES, ROCK, ROCK_TRIANGLES, Rig, covered, differing, open};

#[test]
fn the_gpu_chooses_the_clusters_that_the_cpu_does() {
    let (pack, mut rng) = (open(&ROCK), Rng::new(2));
    let (clusters, mut rig, mut sizes) = (all_clusters(&pack), Rig::new(64, 64), BTreeSet::new());
    let id = rig.load(&ROCK);
    let instance = rig.place(id, Affine3A::IDENTITY);
    rig.renderer.settings.culling = false;
    for round in 0..48 {
        let (scale, threshold) = (rng.range(0.5..3.0), rng.range(0.02..0.6));
        let place = Affine3A::from_scale_rotation_translation(
            Vec3::splat(scale),
            rng.rotation(),
            rng.vec3(-1.0..1.0),
        );
        let curve =
            [LodCurve::flat(), LodCurve::logistic(4.0, 6.0, 1.0).unwrap()][round % 2].clone();
        rig.renderer.scene.set_transform(instance, place).unwrap();
        (rig.renderer.settings.pixel_error, rig.renderer.settings.device_factor) =
            (threshold * 0.5, 2.0);
        rig.renderer.settings.lod_curve = curve.clone();
        rig.look(rng.direction() * rng.range(3.0..12.0), Vec3::ZERO);
        if round % 3 == 2 {
            rig.camera.projection = Projection::Orthographic { height: 8.0, near: 0.01, far: 50.0 };
        }
        rig.settle();
        let excess = |group: &Group| {
            let center = place.transform_point3(group.sphere.center.into());
            let distance = center.distance(rig.camera.eye()) - group.sphere.radius * scale;
            let pixels_per_unit = match rig.camera.projection {
                Projection::Perspective { near, .. } => {
                    32.0 / (FOV * 0.5).tan() / distance.max(near)
                }
                Projection::Orthographic { height, .. } => 64.0 / height,
                other => unreachable!("{other:?}"),
            };
            group.selection_error * scale * pixels_per_unit / (threshold * curve.factor(distance))
        };
        let cut = |limit| {
            let cut = pack.cut(GeometryId(0), |_, group| excess(group) > limit).unwrap();
            BTreeSet::from_iter(cut.iter().map(|member| member.number))
        };
        let allowed = [cut(0.9999), cut(1.0001)];
        let drawn = rig.drawn();
        assert_closed(&clusters, &drawn);
        assert!(
            allowed.contains(&drawn.iter().map(|entry| entry.cluster).collect()),
            "round {round}"
        );
        sizes.insert(drawn.len());
    }
    assert!(sizes.len() > 6, "the cuts hardly differ: {sizes:?}");
}

#[test]
fn depth_is_within_three_pixels_of_the_source() {
    let (source, mut rig) = (shapes::rock(1, ROCK_TRIANGLES), Rig::new(160, 120));
    rig.spawn(&ROCK);
    rig.look(Vec3::new(1.0, 1.5, 2.8), Vec3::ZERO);
    let caster = Caster { camera: rig.camera, size: rig.view.size() };
    let expected = caster.distances(&placed(source.triangles(), Affine3A::IDENTITY, false));
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        let actual = rig.settled_distances();
        let three_pixels = 3.0 * 2.0 * (FOV * 0.5).tan() / 120.0;
        assert!(differing(&actual, &expected, three_pixels) * 50 < covered(&expected));
        assert!((rig.stats().triangles_rasterized as usize) < ROCK_TRIANGLES / 2);
        let inside = |at: &usize| {
            [at - 2, at + 2, at - 320, at + 320].iter().all(|&near| expected[near] > 0.0)
        };
        assert!((320..160 * 118).filter(inside).all(|at| actual[at] > 0.0), "a hole");
    }
}

#[test]
fn mirrored_sheared_and_stretched_instances_show_their_front_and_its_normals() {
    let (source, mut rig) = (shapes::rock(1, ROCK_TRIANGLES), Rig::new(96, 96));
    let pack = rig.load(&ROCK);
    let instance = rig.place(pack, Affine3A::IDENTITY);
    rig.look(Vec3::new(1.0, 1.0, 4.5), Vec3::ZERO);
    rig.renderer.settings.pixel_error = 0.2;
    let shear = Mat3::from_cols(Vec3::X, Vec3::new(0.9, 1.0, 0.0), Vec3::new(-0.5, 0.2, -1.0));
    for matrix in [
        Mat3::from_diagonal(Vec3::new(-1.0, 1.0, 1.0)),
        Mat3::from_diagonal(Vec3::new(1.7, 0.3, 1.0)),
        shear,
    ] {
        rig.renderer.scene.set_transform(instance, Affine3A::from_mat3(matrix)).unwrap();
        let triangles = placed(source.triangles(), Affine3A::from_mat3(matrix), false);
        let caster = Caster { camera: rig.camera, size: rig.view.size() };
        let expected = caster.distances(&triangles);
        for profile in PROFILES {
            rig.renderer.settings.profile = profile;
            assert!(differing(&rig.settled_distances(), &expected, 0.01) * 30 < covered(&expected));
        }
        let agreement = caster.cast(&triangles).into_iter().zip(rig.picture("normals")).filter_map(
            |(hit, normal)| {
                let [a, b, c] = triangles[hit?.triangle].corners;
                Some((b - a).cross(c - a).normalize().dot(normal.truncate()))
            },
        );
        assert!(agreement.sum::<f32>() > 0.95 * covered(&expected) as f32);
    }
}

#[test]
fn a_triangle_budget_is_reached_smoothly_and_left_again() {
    let mut rig = Rig::new(96, 96);
    rig.spawn(&ROCK);
    rig.renderer.settings.pixel_error = 0.1;
    rig.settle();
    let free = rig.stats().triangles_rasterized;
    rig.renderer.settings.triangle_budget = Some(free / 2);
    let mut error = 0.1;
    for _ in 0..200 {
        rig.frame();
        assert!(rig.stats().pixel_error <= error * 1.05);
        error = rig.stats().pixel_error;
        if rig.renderer.is_settled(&rig.view) {
            break;
        }
    }
    assert!((free / 4..=free / 2).contains(&rig.stats().triangles_rasterized));
    rig.renderer.settings.triangle_budget = None;
    rig.settle();
    assert_eq!((rig.stats().triangles_rasterized, rig.stats().pixel_error), (free, 0.1));
}
