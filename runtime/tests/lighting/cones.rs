//! The cone tracer and its volumes.

use glam::{UVec2, Vec2, Vec3};
use nanomesh_fixtures::{Gltf, Material, Node, rooms, solids};
use nanomesh_runtime::lighting::{Bounce, Gi, GiVolume, LightingView};
use nanomesh_runtime::{Sky, ViewMode};

use super::{Rig, assert_near, room};

/// With a volume of 64³ that reaches `half` from `centre`.
fn rig(scene: &Gltf, centre: Vec3, half: f32) -> Rig {
    let mut rig = super::rig(Gi::Cones, scene);
    rig.lighting().volumes =
        vec![GiVolume { resolution: 64, ..GiVolume::new([centre - half, centre + half]) }];
    rig
}

/// The room, with a glowing panel behind the camera.
fn glowing_room() -> Rig {
    let mut scene = room(&Material::matte([0.6; 3]));
    let panel = solids::cuboid(Vec3::new(-1.03, 0.5, 1.9), Vec3::new(1.03, 2.5, 1.99));
    scene.add(&panel, &Material::emitter([5.0; 3]));
    rig(&scene, Vec3::Y * 1.5, 2.4)
}

#[test]
fn an_emitter_behind_the_camera_lights_the_view_with_any_number_of_cones() {
    let mut bricks = glowing_room();
    (bricks.lighting().gi, bricks.lighting().volumes) = (Gi::Bricks, Vec::new());
    let (expected, mut rig) = (bricks.settled().mean(), glowing_room());
    assert!(expected > 0.2);
    for (count, blue_noise) in [(1, true), (2, true), (4, false), (8, true)] {
        (rig.lighting().cones.count, rig.lighting().cones.blue_noise) = (count, blue_noise);
        assert_near(rig.settled().mean(), expected, 0.15);
    }
    let plain = rig.settled().mean();
    rig.lighting().cones.intensity = 2.0;
    assert_near(rig.settled().mean(), 2.0 * plain, 0.01);
}

#[test]
fn a_symmetric_scene_gives_a_symmetric_picture() {
    let mut rig = glowing_room();
    rig.lighting().cones.cone_angle = 40.0;
    (rig.lighting().bounce, rig.lighting().debug_mip) = (Bounce::None, 2);
    let lopsidedness = |rig: &mut Rig| {
        let picture = rig.settled();
        let half = |side: fn(u32) -> u32| {
            (0..48 * 64).map(|i| picture.get(UVec2::new(side(i % 48), i / 48)).x).sum::<f32>()
        };
        (half(|x| x) / half(|x| 95 - x) - 1.0).abs()
    };
    assert!(lopsidedness(&mut rig) < 0.03);
    // Facing the panel, a shift of half a voxel would move a twentieth of its light across.
    rig.camera = nanomesh_runtime::Camera::look_at(Vec3::Y * 1.5, Vec3::new(0.0, 1.5, 2.0), 1.4);
    rig.view.mode = ViewMode::Lighting(LightingView::DirectRadiance);
    assert!(lopsidedness(&mut rig) < 0.005);
}

#[test]
fn outside_the_volume_the_sky_takes_over_with_no_edge() {
    let mut scene = rooms::ground(16.0, 1.0);
    scene.add(
        &solids::cuboid(Vec3::new(-8.0, 1.0, -3.0), Vec3::new(8.0, 1.2, 3.0)),
        &Material::matte([0.0; 3]),
    );
    scene.node(Node::camera(Vec3::new(2.8, 0.9, 0.01), Vec3::X * 2.8, 90.0));
    let mut rig = rig(&scene, Vec3::ZERO, 3.0);
    rig.renderer.scene.set_sky(Sky::color(Vec3::ONE));
    let picture = rig.settled();
    let row = Vec::from_iter((0..96).map(|x| picture.get(UVec2::new(x, 32)).x));
    assert!(row[0] < 0.4, "{row:?}");
    assert_near(row[95], 1.0, 0.01);
    assert!(row.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.15), "{row:?}");

    rig.lighting().volumes[0].clipmap_levels = 2;
    assert!(rig.settled().get(UVec2::new(95, 32)).x < 0.2);
    rig.lighting().volumes[0].influence = Some([Vec3::splat(10.0), Vec3::splat(11.0)]);
    assert_near(rig.settled().mean(), 1.0, 0.01);
}

#[test]
fn a_polished_floor_mirrors_an_emitter_and_a_rough_one_blurs_it() {
    // The mirror image of the emitter's centre, and a point well beside it.
    let (image, beside) = (Vec3::new(0.0, -1.0, -1.5), Vec3::new(1.1, -1.0, -1.5));
    let reflection = |gi: Gi, roughness: f32| {
        let mut scene = Gltf::new();
        scene.add(&solids::plane(Vec2::splat(6.0), 1, 1), &Material::metal([1.0; 3], roughness));
        scene.add(
            &solids::cube(0.8).translated(image * Vec3::new(1.0, -1.0, 1.0)),
            &Material::emitter([4.0; 3]),
        );
        scene.node(Node::camera(Vec3::new(0.0, 1.5, 2.5), Vec3::new(0.0, -0.3, -1.5), 50.0));
        let mut rig = rig(&scene, Vec3::ZERO, 3.2);
        rig.lighting().gi = gi;
        rig.settled();
        [image, beside].map(|point| rig.at(point).x)
    };
    for gi in [Gi::Cones, Gi::Bricks] {
        let [sharp, dark] = reflection(gi, 0.03);
        assert!(sharp > 3.0 && dark < 0.05, "{sharp} {dark}");
    }
    let [dimmer, spread] = reflection(Gi::Cones, 0.4);
    assert!(dimmer < 0.85 * reflection(Gi::Cones, 0.03)[0] && spread > 0.1, "{dimmer} {spread}");
}

/// Walls that emit 1 and reflect ρ reach `1 / (1 - ρ)` after any number of bounces, and no more.
#[test]
fn a_closed_white_room_never_gains_energy() {
    let walls = Material { emissive: [1.0; 3], ..Material::matte([0.8; 3]) };
    let mut rig = rig(&room(&walls), Vec3::Y * 1.5, 2.4);
    let mut with = |bounce: Bounce, steps: u32, angle: f32| {
        let lighting = rig.lighting();
        (lighting.bounce, lighting.cones.propagation_steps, lighting.cones.cone_angle) =
            (bounce, steps, angle);
        lighting.cones.max_steps = steps * 8;
        rig.settled().mean()
    };
    let [once, twice, all] = [1.8, 1.8 + 0.64, 5.0];
    assert_near(with(Bounce::None, 5, 4.0), once, 0.04);
    assert_near(with(Bounce::Second, 5, 4.0), twice, 0.06);
    let (few, many) = (with(Bounce::Propagation, 2, 4.0), with(Bounce::Propagation, 16, 4.0));
    assert!(once < few && few < many && many < twice, "{few} {many}");
    assert!((0.8 * all..1.01 * all).contains(&with(Bounce::Multiple, 5, 4.0)));
    // Wide cones overlap the same voxels many times, which must not count twice.
    for (bounce, most) in [(Bounce::None, once), (Bounce::Second, twice), (Bounce::Multiple, all)] {
        assert!(with(bounce, 32, 60.0) < 1.01 * most);
    }
}

#[test]
fn propagation_stops_at_a_wall() {
    let mut scene = room(&Material::matte([0.9; 3]));
    let lamp = solids::cuboid(Vec3::new(-1.0, 0.5, -2.3), Vec3::new(1.0, 2.5, -2.2));
    scene.add(&lamp, &Material::emitter([50.0; 3]));
    let mut rig = rig(&scene, Vec3::Y * 1.5, 2.6);
    (rig.lighting().bounce, rig.lighting().cones.propagation_steps) = (Bounce::Propagation, 16);
    rig.view.mode = ViewMode::Lighting(LightingView::FaceLight);
    assert_eq!(rig.settled().mean(), 0.0);
}
