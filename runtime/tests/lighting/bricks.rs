//! Light injection, which both tracers share, and the brick tracer.

use std::f32::consts::PI;
use std::sync::{Arc, Mutex};

use glam::{Affine3A, Vec2, Vec3};
use nanomesh_fixtures::{Alpha, Gltf, Material, Node, character, rooms, solids};
use nanomesh_runtime::lighting::{Bounce, Gi, LightingView};
use nanomesh_runtime::{Camera, Light, Player, Profile, Sky, Task, Threads, View, ViewMode};

use super::{GPU, Rig, assert_near, measure, rig, room};

#[test]
fn a_white_scene_is_as_bright_as_a_uniform_sky_at_any_scale() {
    for (gi, scale) in [(Gi::Bricks, 0.005), (Gi::Bricks, 300.0), (Gi::Cones, 1.0)] {
        let (mut scene, white) = (rooms::ground(4.0 * scale, 1.0), Material::matte([1.0; 3]));
        scene.add(&solids::sphere(0.6 * scale, 64, 32).translated(Vec3::Y * 0.6 * scale), &white);
        scene.add(
            &solids::cuboid(Vec3::new(-1.8, 0.0, -1.5) * scale, Vec3::new(-0.9, 1.5, 1.0) * scale),
            &white,
        );
        scene.node(Node::camera(Vec3::new(1.5, 2.0, 2.0) * scale, Vec3::ZERO, 40.0));
        let mut rig = Rig::new(&GPU, gi, [96, 64]);
        rig.add(&scene);
        rig.renderer.scene.set_sky(Sky::color(Vec3::splat(2.0)));
        let picture = rig.settled();
        assert_near(picture.mean(), 2.0, 0.05);
        picture.pixels.iter().for_each(|pixel| assert_near(pixel.x, 2.0, 0.2));
    }
}

#[test]
fn a_sealed_room_in_sunlight_is_dark_to_its_corners() {
    for (_, turn) in measure::turns() {
        let mut scene = room(&Material::matte([0.8; 3]));
        scene.node(Node::sun(Vec3::new(-1.0, -0.8, 0.4), 20.0));
        let mut rig = Rig::new(&GPU, Gi::Bricks, [96, 64]);
        let model = rig.add(&scene);
        rig.renderer.scene.move_model(model, turn).unwrap();
        rig.camera = rig.renderer.scene.model_camera(model).unwrap();
        rig.renderer.scene.set_sky(Sky::color(Vec3::ONE));
        assert!(rig.settled().pixels.iter().all(|pixel| pixel.max_element() < 1e-3));
    }
}

/// All that a lamp emits in a closed room is reflected again and again, so the mean radiance that
/// arrives after the first bounce is `power · ρ / (1 - ρ) / (π · area)`.
#[test]
fn bounces_conserve_the_power_of_lamps_and_emitters() {
    let (at, albedo, power) = (Vec3::new(0.0, 1.5, 0.0), 0.6, 40.0);
    let bounced = power * albedo / (1.0 - albedo) / (PI * 80.0);
    let cone = 2.0 * PI * (1.0 - 0.9_f32.cos());
    let point = Light::point(at, Vec3::splat(power / (4.0 * PI)));
    let spot = Light::spot(at, Vec3::X, Vec3::splat(power / cone), [0.89, 0.9]);
    for (light, shadows) in [(point, true), (point, false), (spot, true)] {
        let mut rig = rig(Gi::Bricks, &room(&Material::matte([albedo; 3])));
        rig.renderer.scene.add_light(light);
        rig.lighting().shadows.enabled = shadows;
        rig.view.mode = ViewMode::Lighting(LightingView::Indirect);
        assert_near(rig.settled().mean(), bounced, 0.15);
    }
    // A tile far smaller than a voxel in each of 25 places, behind the camera.
    let mut scene = room(&Material::matte([albedo; 3]));
    let tile = |i: u32| {
        solids::plane(Vec2::splat(0.02), 1, 1).translated(Vec3::new(
            i as f32 * 0.1 - 1.25,
            1.45,
            1.75,
        ))
    };
    let tiles = (0..25).map(tile).collect();
    scene.add(&tiles, &Material::emitter([power / (PI * 25.0 * 0.02 * 0.02); 3]));
    let mut rig = rig(Gi::Bricks, &scene);
    rig.view.mode = ViewMode::Lighting(LightingView::Indirect);
    let found = rig.settled().mean();
    assert!((0.5 * bounced..1.2 * bounced / albedo).contains(&found), "{found} against {bounced}");
}

#[test]
fn light_settles_in_thirty_frames_and_then_holds_still() {
    for profile in [Profile::Mobile, Profile::Desktop] {
        let mut rig = Rig::new(&GPU, Gi::Bricks, [96, 64]);
        rig.renderer.settings.profile = profile;
        rig.lighting().voxels.voxel_size = Some(0.15);
        let (frames, flicker) = measure::settling(&mut rig);
        assert!(frames <= 30 && flicker < 0.01, "{profile:?}: {frames} frames, {flicker}");
    }
}

#[test]
fn bounce_light_follows_a_wall_that_moves_changes_colour_and_goes() {
    let mut scene = rooms::ground(8.0, 0.8);
    scene.node(Node::sun(Vec3::new(0.0, -0.2, -1.0), 5.0));
    scene.node(Node::camera(Vec3::new(0.0, 6.0, 4.0), Vec3::ZERO, 50.0));
    let mut rig = rig(Gi::Bricks, &scene);
    let mut wall = Gltf::new();
    wall.add(
        &solids::cuboid(Vec3::new(1.0, 0.0, -0.2), Vec3::new(3.0, 2.0, 0.0)),
        &Material::matte([0.9, 0.0, 0.0]),
    );
    let model = rig.add(&wall);
    let tints = |rig: &mut Rig| {
        rig.settled();
        [-2.0, 2.0].map(|x| rig.at(Vec3::new(x, 0.0, 0.5))).map(|color| color.x - color.y)
    };
    let [left, right] = tints(&mut rig);
    assert!(right > 0.2 && left < 0.02, "{left} {right}");
    rig.renderer.scene.move_model(model, Affine3A::from_translation(Vec3::X * -4.0)).unwrap();
    let [left, right] = tints(&mut rig);
    assert!(left > 0.2 && right < 0.02, "{left} {right}");
    let scene = &mut rig.renderer.scene;
    let pack = scene.instance(scene.model_instances(model)[0]).unwrap().pack;
    let material = scene.pack_material(pack, nanomesh_format::MaterialId(0)).unwrap();
    scene.edit_material(material, |it| it.factors.base_color = [0.0, 0.9, 0.0, 1.0]).unwrap();
    assert!(tints(&mut rig)[0] < -0.2);
    rig.renderer.scene.despawn(model).unwrap();
    assert!(tints(&mut rig)[0].abs() < 0.01);
}

#[test]
fn a_roof_blocks_the_sky_by_its_texture_and_alpha_mode() {
    let light_under = |alpha: Alpha, texel: [u8; 4]| {
        let mut scene = rooms::ground(6.0, 1.0);
        let base_color_texture = Some(scene.texture([4, 4], |_, _| texel));
        let roof =
            Material { alpha, base_color_texture, double_sided: true, ..Material::matte([1.0; 3]) };
        scene.add(&solids::plane(Vec2::splat(6.0), 1, 1).translated(Vec3::Y), &roof);
        scene.node(Node::camera(Vec3::new(0.0, 0.8, 1.0), Vec3::ZERO, 50.0));
        let mut rig = rig(Gi::Bricks, &scene);
        rig.renderer.scene.set_sky(Sky::color(Vec3::ONE));
        rig.settled();
        rig.at(Vec3::ZERO)
    };
    let red = light_under(Alpha::Mask(0.5), [255, 0, 0, 255]);
    assert!(red.y < 0.15 && red.x > 2.0 * red.y, "{red}");
    assert_near(light_under(Alpha::Mask(0.5), [255, 0, 0, 0]).y, 1.0, 0.05);
    assert_near(light_under(Alpha::Blend, [255, 0, 0, 128]).y, 1.0, 0.05);
    assert!(light_under(Alpha::Blend, [255, 0, 0, 255]).y < 0.15, "a solid blend is a cut-out");
}

#[test]
fn the_voxels_of_a_skinned_figure_follow_its_pose() {
    let mut rig = Rig::new(&GPU, Gi::Bricks, [96, 96]);
    let model = rig.add(&character::character(4000, 1));
    rig.camera = Camera::look_at(Vec3::new(1.5, 1.0, 3.0), Vec3::Y * 0.9, 0.7);
    rig.lighting().voxels.voxel_size = Some(0.02);
    let mut masks = |time: f32| {
        rig.renderer.scene.animate(model, &Player::looping(0).at(time)).unwrap();
        [
            ViewMode::Lighting(LightingView::VoxelAlbedo),
            ViewMode::Debug(nanomesh_runtime::DebugView::Albedo),
        ]
        .map(|mode| {
            rig.view.mode = mode;
            Vec::from_iter(rig.settled().pixels.into_iter().map(|pixel| pixel.x > 0.0))
        })
    };
    let ([voxels, drawn], [later_voxels, later]) = (masks(0.0), masks(0.5));
    let uncovered = |drawn: &[bool], voxels: &[bool]| {
        drawn.iter().zip(voxels).filter(|(d, v)| **d && !**v).count()
    };
    assert!(uncovered(&later, &voxels) > 40);
    assert!(uncovered(&drawn, &voxels) + uncovered(&later, &later_voxels) < 8);
}

#[test]
fn half_a_kilometre_at_full_hd_fits_in_thirty_megabytes_with_half_metre_voxels() {
    let mut rig = Rig::new(&GPU, Gi::Off, [32, 32]);
    rig.add(&rooms::plain());
    rig.lighting().bounce = Bounce::None;
    rig.view.mode = ViewMode::Lighting(LightingView::Voxels);
    for eye in [Vec3::new(3.0, 6.0, 3.0), Vec3::new(-150.0, 2.0, 90.0)] {
        rig.camera = Camera::look_at(eye, Vec3::ZERO, 1.0);
        rig.frame();
        let stats = rig.stats().lighting;
        assert!(stats.voxel_micrometres <= 500_000 && stats.voxel_bricks_dropped == 0, "{stats:?}");
    }
    (rig.view, rig.lighting().gi) = (View::new(1920, 1080), Gi::Bricks);
    rig.renderer.settings.profile = Profile::Desktop;
    rig.camera = Camera::look_at(rig.camera.eye(), Vec3::new(0.0, 1e3, 0.0), 0.1);
    rig.frame();
    let stats = rig.stats().lighting;
    assert!(
        stats.view_bytes > 0 && stats.voxel_bytes + stats.view_bytes <= 30_000_000,
        "{stats:?}"
    );
}

#[test]
fn a_material_edit_sends_only_its_users_to_the_voxels_and_only_if_they_would_change() {
    let mut scene = rooms::ground(8.0, 0.8);
    for index in 0..20 {
        let place = Vec3::new(index as f32 * 0.3 - 3.0, 0.5, 0.0);
        scene
            .add(&solids::cube(0.25).translated(place), &Material::matte([index as f32 / 20.0; 3]));
    }
    let mut rig = rig(Gi::Bricks, &scene);
    rig.settled();
    let pack = rig.renderer.scene.instances().next().unwrap().1.pack;
    let key = rig.renderer.scene.pack_material(pack, nanomesh_format::MaterialId(5)).unwrap();
    let mut sent = |edit: fn(&mut nanomesh_runtime::Material)| {
        rig.renderer.scene.edit_material(key, edit).unwrap();
        rig.frame();
        rig.stats().lighting.voxel_instances_sent
    };
    assert_eq!(
        [sent(|it| it.factors.base_color[0] = 1.0), sent(|it| it.factors.roughness = 0.1)],
        [1, 0]
    );
}

#[test]
fn a_box_that_runs_ahead_of_its_voxels_is_not_darkened_by_them() {
    let held = Arc::new(Mutex::new(Vec::<Task>::new()));
    let queue = held.clone();
    let threads = Threads::host(move |task| queue.lock().unwrap().push(task));
    let mut rig = Rig::with_threads(&GPU, Gi::Bricks, [96, 64], threads);
    rig.add(&rooms::ground(8.0, 1.0));
    let mut runner = Gltf::new();
    runner.add(&solids::cube(1.0).translated(Vec3::Y), &Material::matte([1.0; 3]));
    let model = rig.add(&runner);
    rig.renderer.scene.set_sky(Sky::color(Vec3::ONE));
    (rig.lighting().offline, rig.lighting().voxels.voxel_size) = (false, Some(0.1));
    let run_tasks = || std::mem::take(&mut *held.lock().unwrap()).into_iter().for_each(|it| it());
    rig.camera = Camera::look_at(Vec3::new(0.0, 1.0, 4.0), Vec3::Y, 0.8);
    (0..30).for_each(|_| (rig.frame(), run_tasks()).0);
    // Away from the camera, so that its back is inside the voxels of two frames ago.
    for step in 1..=24 {
        let place = Vec3::NEG_Z * 0.08 * step as f32;
        rig.renderer.scene.move_model(model, Affine3A::from_translation(place)).unwrap();
        rig.frame();
        (step % 2 == 0).then(run_tasks);
        assert_near(rig.at(place + Vec3::new(0.0, 1.0, 0.5)).x, 1.0, 0.15);
    }
}
