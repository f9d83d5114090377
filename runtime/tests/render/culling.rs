//! Culling must save work and change no pixel, and the two profiles must agree.

use glam::{Affine3A, Vec2, Vec3};
use nanomesh_fixtures::{Gltf, Material, Rng, solids};
use nanomesh_runtime::{InstanceId, Profile, Projection};

use crate::reference::{Caster, all_clusters, assert_closed, placed};
use crate::rig::{PROFILES, ROCK, Rig, cook, covered, differing, open};

/// Rocks of all shapes on a ground, and a wall, which is returned.
fn field(rig: &mut Rig) -> InstanceId {
    let (rock, cube, mut rng) =
        (rig.load(&ROCK), rig.load(&cook(&Gltf::of(&solids::cube(1.0)))), Rng::new(3));
    let first = rig.place(rock, Affine3A::IDENTITY);
    rig.load_everything();
    rig.renderer.scene.remove_instance(first).unwrap();
    for index in 0..16 {
        let scale =
            rng.vec3(0.3..1.2) * Vec3::new(if index % 3 == 0 { -1.0 } else { 1.0 }, 1.0, 1.0);
        let at =
            Vec3::new((index % 4) as f32, 0.5, (index / 4) as f32) * 3.0 - Vec3::new(4.5, 0.5, 4.5);
        let turned = Affine3A::from_scale_rotation_translation(scale, rng.rotation(), at);
        rig.place(rock, turned * Affine3A::from_quat(rng.rotation()));
    }
    rig.place(
        cube,
        Affine3A::from_translation(Vec3::Y * -0.5)
            * Affine3A::from_scale(Vec3::new(40.0, 0.2, 40.0)),
    );
    rig.place(cube, wall_at(0.0))
}

fn wall_at(x: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new(x, 2.0, 6.5))
        * Affine3A::from_scale(Vec3::new(12.0, 6.0, 0.2))
}

#[test]
fn culling_changes_no_pixel_through_cuts_resizes_and_fast_occluders() {
    let (mut rig, mut rng) = (Rig::new(64, 48), Rng::new(4));
    let wall = field(&mut rig);
    let sizes =
        [[333, 217], [1, 1], [97, 61], [97, 61], [97, 61], [2, 129], [64, 64], [64, 64], [64, 64]];
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        for (round, [width, height]) in sizes.into_iter().enumerate() {
            rig.view.resize(width, height);
            rig.look(rng.vec3(-9.0..9.0).with_y(rng.range(0.2..4.0)), rng.vec3(-2.0..2.0));
            match round % 3 {
                1 => {
                    rig.camera.projection =
                        Projection::Orthographic { height: 9.0, near: 0.5, far: 14.0 }
                }
                2 => rig.camera.projection = Projection::Perspective { fov_y: 1.6, near: 2.5 },
                _ => {}
            }
            rig.assert_culling_is_invisible(&format!("{profile:?}, after cut {round}"));
            rig.renderer.scene.set_transform(wall, wall_at(rng.range(-9.0..9.0))).unwrap();
            rig.assert_culling_is_invisible(&format!("{profile:?}, after move {round}"));
        }
    }
}

#[test]
fn a_wall_hides_the_work_behind_it_until_the_frame_in_which_it_goes() {
    let mut rig = Rig::new(96, 64);
    let wall = field(&mut rig);
    rig.look(Vec3::new(0.0, 2.0, 11.0), Vec3::Y * 2.0);
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        rig.renderer.scene.set_visible(wall, true).unwrap();
        (0..3).for_each(|_| rig.frame());
        assert!(
            rig.stats().triangles_rasterized <= 24 && rig.stats().clusters_tested <= 4,
            "{:?}",
            rig.stats()
        );
        rig.renderer.scene.set_visible(wall, false).unwrap();
        rig.assert_culling_is_invisible("the wall is gone");
        assert!(rig.stats().triangles_rasterized > 1000);
    }
}

#[test]
fn both_profiles_draw_the_same_depth() {
    let (mut rig, mut rng) = (Rig::new(320, 200), Rng::new(5));
    field(&mut rig);
    for _ in 0..4 {
        rig.look(rng.vec3(-5.0..5.0).with_y(rng.range(2.5..6.0)), rng.vec3(-2.0..2.0));
        let [mobile, desktop] = PROFILES.map(|profile| {
            rig.renderer.settings.profile = profile;
            rig.frame();
            rig.distances()
        });
        assert!(rig.stats().clusters_in_compute > 0);
        assert!(differing(&mobile, &desktop, 1e-3) <= 6);
    }
}

#[test]
fn the_two_rasterizers_meet_with_no_gap() {
    let (mut rig, mut rng) = (Rig::new(400, 300), Rng::new(6));
    rig.spawn(&cook(&Gltf::of(&solids::plane(Vec2::splat(40.0), 120, 120))));
    (rig.renderer.settings.profile, rig.renderer.settings.pixel_error) = (Profile::Desktop, 0.0);
    for _ in 0..4 {
        let eye = rng.vec3(-2.0..2.0).with_y(4.0);
        rig.look(eye, eye + Vec3::new(rng.range(-1.0..1.0), -4.0, 4.0));
        assert_eq!(covered(&rig.settled_distances()), 400 * 300);
        assert!(
            (1..rig.stats().clusters_drawn).contains(&rig.stats().clusters_in_compute),
            "{:?}",
            rig.stats()
        );
    }
}

#[test]
fn only_one_sided_clusters_are_culled_by_their_cones() {
    let (mesh, mut rig) = (solids::plane(Vec2::splat(2.0), 16, 16), Rig::new(48, 48));
    rig.look(Vec3::new(0.0, -6.0, 1.0), Vec3::ZERO);
    let expected = Caster { camera: rig.camera, size: rig.view.size() }.distances(&placed(
        mesh.triangles(),
        Affine3A::IDENTITY,
        true,
    ));
    for double_sided in [false, true] {
        let mut gltf = Gltf::new();
        gltf.add(&mesh, &Material { double_sided, ..Material::matte([1.0; 3]) });
        rig.spawn(&cook(&gltf));
        for profile in PROFILES {
            rig.renderer.settings.profile = profile;
            let actual = rig.settled_distances();
            assert_eq!(rig.stats().clusters_drawn > 0, double_sided);
            assert_eq!(differing(&actual, &expected, 1e-3) <= 2, double_sided);
        }
    }
    assert!(rig.middle("normals").y < -0.99, "a back face's normal points at the eye");
}

#[test]
fn full_queues_give_a_coarser_closed_picture_and_a_count() {
    let (clusters, mut rig) = (all_clusters(&open(&ROCK)), Rig::new(64, 64));
    let rock = rig.load(&ROCK);
    for x in [-0.8, 0.0, 0.8] {
        rig.place(rock, Affine3A::from_translation(Vec3::new(x, 0.0, x - 1.0)));
    }
    (rig.renderer.settings.pixel_error, rig.renderer.settings.culling) = (0.05, false);
    let full = covered(&rig.settled_distances());
    for (profile, max_clusters) in PROFILES.into_iter().zip([40, 150]) {
        (rig.renderer.settings.profile, rig.renderer.settings.max_clusters) = (profile, 1 << 16);
        rig.settle();
        rig.renderer.settings.max_clusters = max_clusters;
        rig.frame();
        assert!(rig.stats().overflows > 0);
        while rig.stats().overflows > 0 {
            let drawn = rig.drawn();
            assert_closed(&clusters, &drawn);
            assert_eq!(drawn.chunk_by(|a, b| a.instance == b.instance).count(), 3);
            assert!(covered(&rig.distances()) * 10 > full * 8);
            rig.frame();
        }
        assert!(rig.stats().pixel_error > 0.05 && rig.stats().clusters_drawn > 3);
    }
}

#[test]
fn more_clusters_than_a_dispatch_has_workgroups_are_all_drawn() {
    let mut rig = Rig::new(270, 270);
    let tile = rig.load(&cook(&Gltf::of(&solids::plane(Vec2::ONE, 1, 1))));
    for index in 0..270 * 270 {
        rig.place(
            tile,
            Affine3A::from_translation(
                Vec3::new((index % 270) as f32, 0.0, (index / 270) as f32) - 134.5,
            ),
        );
    }
    rig.look(Vec3::ZERO, Vec3::NEG_Y);
    rig.camera.projection = Projection::Orthographic { height: 270.0, near: 1.0, far: 200.0 };
    rig.renderer.settings.profile = Profile::Desktop;
    rig.frame();
    assert_eq!(
        (covered(&rig.distances()), rig.stats().clusters_in_compute),
        (270 * 270, 270 * 270)
    );
}

#[test]
fn frozen_culling_shows_what_was_drawn_from_elsewhere() {
    let mut rig = Rig::new(64, 64);
    rig.spawn(&ROCK);
    rig.renderer.settings.pixel_error = 0.05;
    rig.settle();
    rig.view.frozen = true;
    rig.frame();
    let (front, drawn) = (covered(&rig.distances()), rig.drawn());
    rig.look(Vec3::Z * -3.0, Vec3::ZERO);
    rig.frame();
    assert_eq!(rig.drawn(), drawn);
    assert!(covered(&rig.distances()) * 2 < front);
    rig.view.frozen = false;
    assert!(covered(&rig.settled_distances()) * 10 > front * 7);
}
