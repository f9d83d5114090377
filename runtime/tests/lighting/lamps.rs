//! Every lamp is occluded, whether or not it has full maps.

use glam::{Affine3A, Vec3};
use nanomesh_fixtures::{Gltf, Material, rooms, solids};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Camera, Light, Profile};

use super::{GPU, Rig, assert_near, measure};

/// Rooms of 4 m in a grid of `count` squared about the origin, with walls of 10 cm.
fn rooms(gi: Gi, count: i32) -> (Rig, Vec<Vec3>) {
    let centres = (0..count * count).map(|i| {
        Vec3::new((i % count - count / 2) as f32, 0.0, (i / count - count / 2) as f32) * 4.0
    });
    let shell = rooms::shell(Vec3::new(-1.95, 0.0, -1.95), Vec3::new(1.95, 3.0, 1.95), 0.05);
    let (mut scene, mut rig) = (Gltf::new(), Rig::new(&GPU, gi, [96, 64]));
    let walls = centres.clone().map(|centre| shell.clone().translated(centre));
    scene.add(&walls.collect(), &Material::matte([0.6; 3]));
    rig.add(&scene);
    (rig, centres.collect())
}

/// The mean of a picture across the room at `centre`, towards its -X wall.
fn brightness(rig: &mut Rig, centre: Vec3) -> f32 {
    let (eye, target) = (Vec3::new(1.5, 1.6, 1.5), Vec3::new(-2.0, 1.2, -1.0));
    rig.camera = Camera::look_at(centre + eye, centre + target, 1.3);
    rig.settled().mean()
}

#[test]
fn a_sealed_room_among_lit_ones_is_black() {
    for (gi, profile) in [(Gi::Off, Profile::Mobile), (Gi::Bricks, Profile::Desktop)] {
        let (mut rig, centres) = rooms(gi, 5);
        rig.renderer.settings.profile = profile;
        // Coarse voxels keep it quick, and are the likelier to leak.
        (rig.lighting().shadows.local_lights, rig.lighting().voxels.voxel_size) = (2, Some(0.4));
        for centre in centres.into_iter().filter(|&centre| centre != Vec3::ZERO) {
            rig.renderer.scene.add_light(Light::point(centre + Vec3::Y * 2.5, Vec3::splat(100.0)));
        }
        let [sealed, lit] = [0.0, 4.0].map(|x| brightness(&mut rig, Vec3::X * x));
        assert!(sealed < 0.003 * lit, "{gi:?}: {sealed} against {lit}");
        assert_eq!(rig.stats().lighting.coarse_shadow_maps, 24);
    }
}

#[test]
fn a_lamp_is_stopped_by_the_wall_that_it_hangs_on_and_not_by_its_bulb() {
    let at = Vec3::new(-2.08, 2.0, 0.0);
    for (gi, local_lights) in [(Gi::Off, 16), (Gi::Off, 0), (Gi::Bricks, 16)] {
        let (mut rig, _) = rooms(gi, 2);
        rig.lighting().shadows.local_lights = local_lights;
        let lamp = rig.renderer.scene.add_light(Light::point(at, Vec3::splat(100.0)));
        let [behind, bare] = [0.0, -4.0].map(|x| brightness(&mut rig, Vec3::X * x));
        assert!(behind < 0.003 * bare, "{gi:?}, {local_lights}: {behind} against {bare}");
        if gi == Gi::Off {
            // As a model of its own, and as a part of a large one.
            for rest in [0.0, 5.0] {
                let mut bulb = Gltf::new();
                let parts =
                    [0.0, rest].map(|y| solids::sphere(0.025, 16, 8).translated(at + Vec3::Y * y));
                bulb.add(&parts.into_iter().collect(), &Material::default());
                rig.add(&bulb);
                assert_near(brightness(&mut rig, Vec3::X * -4.0), bare, 0.01);
            }
            rig.renderer.scene.set_light_casts_shadows(lamp, false).unwrap();
            assert_near(brightness(&mut rig, Vec3::X * -4.0), bare, 0.03);
            assert!(brightness(&mut rig, Vec3::ZERO) > 0.3 * bare);
        }
    }
}

#[test]
fn a_lamp_that_is_flush_with_a_thin_wall_or_sunk_into_it_lights_only_its_own_side() {
    let mut scene = rooms::ground(20.0, 0.6);
    let wall = solids::cuboid(Vec3::new(0.0, 0.0, -9.0), Vec3::new(0.06, 6.0, 9.0));
    scene.add(&wall, &Material::default());
    let mut rig = Rig::new(&GPU, Gi::Off, [96, 64]);
    rig.add(&scene);
    rig.camera = Camera::look_at(Vec3::new(0.0, 9.0, 0.1), Vec3::ZERO, 0.8);
    for x in [0.0, 0.01] {
        let lamp =
            rig.renderer.scene.add_light(Light::point(Vec3::new(x, 1.0, 0.0), Vec3::splat(10.0)));
        rig.settled();
        let [own, other] = [-2.0, 2.0].map(|x| rig.at(Vec3::X * x).x);
        assert!(own > 0.1 && other == 0.0, "{x}: {own} and {other}");
        rig.renderer.scene.remove_light(lamp).unwrap();
    }
}

#[test]
fn a_coarse_map_follows_what_moves_and_what_opts_out() {
    let (mut rig, _) = rooms(Gi::Off, 1);
    (rig.lighting().shadows.local_lights, rig.lighting().offline) = (0, false);
    rig.renderer.scene.add_light(Light::point(Vec3::Y * 2.8, Vec3::splat(20.0)));
    rig.camera = Camera::look_at(Vec3::new(0.0, 1.2, 1.9), Vec3::ZERO, 1.4);
    let mut table = Gltf::new();
    table.add(&solids::cube(0.4).translated(Vec3::Y * 1.6), &Material::default());
    let model = rig.add(&table);
    let is_shadowed = |rig: &mut Rig| (rig.settled(), rig.at(Vec3::ZERO).x < 0.01).1;
    assert!(is_shadowed(&mut rig));
    let instance = rig.renderer.scene.model_instances(model)[0];
    for casts in [false, true] {
        rig.renderer.scene.set_casts_shadows(instance, casts).unwrap();
        assert_eq!(is_shadowed(&mut rig), casts);
    }
    rig.renderer.scene.move_model(model, Affine3A::from_translation(Vec3::X)).unwrap();
    assert!(!is_shadowed(&mut rig));
}

#[test]
fn a_lamp_that_goes_out_leaves_no_glow() {
    for profile in [Profile::Mobile, Profile::Desktop] {
        let mut rig = Rig::new(&GPU, Gi::Bricks, [96, 64]);
        rig.renderer.settings.profile = profile;
        let left = measure::afterglow(&mut rig);
        println!("{profile:?}: {left} is left");
        assert!(left < 0.05);
    }
}
