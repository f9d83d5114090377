//! A place is lit the same in any world, through any lens and at any brightness.

use glam::{Mat4, Vec3};
use nanomesh_fixtures::{Gltf, Material, Node, Rng, rooms, solids};
use nanomesh_runtime::lighting::{Gi, LightingView};
use nanomesh_runtime::{Camera, Light, Projection, Sky, ViewMode};

use super::measure::{self, hut_in_land};
use super::{GPU, Rig, assert_near};

fn rig(gi: Gi) -> Rig {
    Rig::new(&GPU, gi, [96, 64])
}

#[test]
fn a_room_is_as_bright_in_eight_kilometres_of_land_as_in_a_hundred_metres() {
    for gi in [Gi::Bricks, Gi::Cones] {
        let difference = measure::land_difference(|| rig(gi));
        println!("{gi:?}: they differ by {difference}");
        assert!(difference < 0.1);
    }
}

#[test]
fn a_wall_at_a_hands_width_looks_the_same_beside_a_forest() {
    let (mut forest, mut rng) = (Gltf::new(), Rng::new(4));
    let crown = forest.mesh("crown", &[(&solids::sphere(3.0, 8, 4), None)]);
    let place = |_| {
        let at = rng.vec3(-1.0..1.0) * Vec3::new(400.0, 0.0, 400.0) + Vec3::new(440.0, 6.0, 0.0);
        Mat4::from_translation(at)
    };
    forest.node(Node { instances: (0..6000).map(place).collect(), ..Node::mesh(crown) });
    let [(alone, fine), (beside, as_fine)] = [false, true].map(|has_forest| {
        let mut rig = rig(Gi::Bricks);
        hut_in_land(&mut rig, if has_forest { 2000.0 } else { 40.0 });
        has_forest.then(|| rig.add(&forest));
        rig.camera = Camera::look_at(Vec3::new(-2.4, 1.0, 1.0), Vec3::new(-2.5, 0.8, 0.0), 1.2);
        (rig.settled(), rig.stats().lighting.voxel_micrometres)
    });
    assert!(fine == as_fine && fine < 130_000, "{fine} {as_fine}");
    assert!(beside.distance(&alone) < 0.1 * alone.mean());
}

#[test]
fn voxels_follow_the_camera_out_of_a_room_and_up_into_the_air() {
    let mut rig = Rig::new(&GPU, Gi::Off, [8, 8]);
    hut_in_land(&mut rig, 4000.0);
    rig.lighting().bounce = nanomesh_runtime::lighting::Bounce::None;
    rig.view.mode = ViewMode::Lighting(LightingView::Voxels);
    let widths = [1.5, 12.0, 200.0, 1.5].map(|height| {
        rig.camera = Camera::look_at(Vec3::Y * height, Vec3::X, 1.0);
        rig.frame();
        rig.stats().lighting.voxel_micrometres
    });
    assert!(widths[0] < widths[1] && widths[1] < widths[2] && widths[3] == widths[0], "{widths:?}");
}

#[test]
fn a_long_lens_and_a_parallel_projection_see_the_shadows_of_a_small_scene() {
    let eye = Vec3::new(0.5, 0.5, 0.7).normalize();
    let long = Camera::look_at(eye * 200.0, Vec3::ZERO, 4.0_f32.to_radians());
    let parallel = Camera {
        projection: Projection::Orthographic { height: 14.0, near: 0.1, far: 2000.0 },
        ..Camera::look_at(eye * 400.0, Vec3::ZERO, 1.0)
    };
    let [mut small, mut large] = [60.0, 4000.0].map(|side| {
        let mut scene = rooms::ground(side, 0.6);
        let post = |x: i32| {
            solids::cuboid(Vec3::ZERO, Vec3::new(0.3, 3.0, 0.3)).translated(Vec3::X * x as f32)
        };
        scene.add(&(-5..5).map(post).collect(), &Material::matte([0.6; 3]));
        scene.node(Node::sun(Vec3::new(0.2, -0.6, 0.8), 3.0));
        let mut rig = rig(Gi::Off);
        rig.add(&scene);
        rig
    });
    let long_and_near = Camera::look_at(Vec3::new(0.0, 2.0, 9.0), Vec3::Z, 0.25);
    for camera in [long, parallel, long_and_near] {
        (small.camera, large.camera) = (camera, camera);
        let (expected, found) = (small.settled(), large.settled());
        large.lighting().shadows.enabled = false;
        let unshadowed = large.settled();
        large.lighting().shadows.enabled = true;
        assert!(found.distance(&expected) < 0.25 * unshadowed.distance(&expected), "{camera:?}");
    }
}

#[test]
fn indirect_light_keeps_its_proportions_from_starlight_to_a_million_lux() {
    let mut rig = rig(Gi::Bricks);
    hut_in_land(&mut rig, 20.0);
    let (sun, light) = rig.renderer.scene.lights().map(|(id, it)| (id, *it)).next().unwrap();
    let [usual, dim, bright] = [1.0, 1e-3, 1e6].map(|lux| {
        rig.renderer.scene.set_light(sun, Light::sun(light.direction, Vec3::splat(lux))).unwrap();
        rig.renderer.scene.set_sky(Sky::color(Vec3::splat(lux * 0.1)));
        rig.settled();
        rig.at(Vec3::new(0.0, 1.5, -2.0)).x / lux
    });
    assert_near(dim, usual, 0.03);
    assert_near(bright, usual, 0.03);
}

#[test]
fn a_still_is_what_real_time_converges_to() {
    let [still, live] = [true, false].map(|offline| {
        let mut rig = rig(Gi::Bricks);
        hut_in_land(&mut rig, 20.0);
        // Its coarsest cut shuts out the sun, which the first frames' shadow maps must not pass on.
        let mut blind = Gltf::new();
        let slat = |i: i32| {
            let place = Vec3::new(4.0, 0.2 * i as f32, 0.0);
            solids::sphere(1.0, 48, 24)
                .transformed(Mat4::from_scale(Vec3::new(0.05, 0.03, 3.0)))
                .translated(place)
        };
        blind.add(&(5..25).map(slat).collect(), &Material::matte([0.5; 3]));
        rig.add(&blind);
        rig.lighting().offline = offline;
        rig.settled()
    });
    assert_near(still.mean(), live.mean(), 0.03);
    assert!(still.distance(&live) < 0.05 * live.mean());
}
