//! Shadows cost what has changed, and look the same for it.

use glam::{Affine3A, Mat4, Quat, Vec2, Vec3};
use nanomesh_fixtures::{Gltf, Material, Node, rooms, shapes, solids};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Light, LightId, Profile};

use super::{GPU, Rig};

const SUN: Vec3 = Vec3::new(0.4, -1.0, 0.3);

/// Dense rocks on a ground of `side`, under a sun.
fn rocks(profile: Profile, side: f32) -> (Rig, LightId) {
    let mut scene = rooms::ground(side, 0.8);
    let rock = scene.mesh("rock", &[(&shapes::rock(1, 20_000), None)]);
    let place = |i: i32| {
        Mat4::from_translation(Vec3::new((i % 3 - 1) as f32, 0.4, (i / 3 - 1) as f32) * 2.2)
    };
    scene.node(Node { instances: (0..9).map(place).collect(), ..Node::mesh(rock) });
    scene.node(Node::camera(Vec3::new(0.0, 3.0, 5.0), Vec3::ZERO, 50.0));
    let mut rig = Rig::new(&GPU, Gi::Off, [96, 64]);
    (rig.renderer.settings.profile, rig.lighting().taa) = (profile, false);
    rig.lighting().shadows.resolution = Some(512);
    rig.add(&scene);
    let sun = rig.renderer.scene.add_light(Light::sun(SUN, Vec3::splat(3.0)));
    (rig, sun)
}

/// Those of the next frame that draws any, once their count has arrived.
fn triangles(rig: &mut Rig) -> u64 {
    (0..3).for_each(|_| rig.frame());
    rig.stats().lighting.shadow_triangles
}

#[test]
fn both_rasterizers_cast_the_same_shadows_from_either_side_of_a_sheet() {
    let [hardware, compute] = [Profile::Mobile, Profile::Desktop].map(|profile| {
        let (mut rig, _) = rocks(profile, 60.0);
        let mut sheet = Gltf::new();
        let facing_down =
            solids::plane(Vec2::ONE, 4, 4).flipped().translated(Vec3::new(-2.6, 4.0, 0.0));
        sheet.add(&facing_down, &Material::default());
        rig.add(&sheet);
        rig.settled()
    });
    assert!(hardware.share_differing(&compute, 0.05) < 0.002);
}

#[test]
fn casters_under_a_roof_are_culled_and_come_back_when_it_goes() {
    for profile in [Profile::Mobile, Profile::Desktop] {
        let (mut rig, sun) = rocks(profile, 40.0);
        let (open, mut roof) = (rig.settled(), Gltf::new());
        let all = rig.stats().lighting.shadow_triangles;
        roof.add(
            &solids::plane(Vec2::splat(30.0), 1, 1).translated(Vec3::Y * 3.5),
            &Material::default(),
        );
        let roof = rig.add(&roof);
        for direction in [SUN + 0.01, SUN - 0.01] {
            rig.settled();
            rig.renderer.scene.set_light(sun, Light::sun(direction, Vec3::splat(3.0))).unwrap();
        }
        let few = triangles(&mut rig);
        assert!(few * 10 < all, "{few} of {all}");
        rig.renderer.scene.despawn(roof).unwrap();
        rig.renderer.scene.set_light(sun, Light::sun(SUN, Vec3::splat(3.0))).unwrap();
        rig.frame();
        assert!(rig.picture().share_differing(&open, 0.1) < 0.01);
    }
}

#[test]
fn a_mover_redraws_no_still_caster_and_becomes_one_when_it_rests() {
    for profile in [Profile::Mobile, Profile::Desktop] {
        let (mut rig, sun) = rocks(profile, 20.0);
        let mut bar = Gltf::new();
        bar.add(
            &solids::cuboid(Vec3::new(-3.0, 2.0, -0.2), Vec3::new(3.0, 2.1, 0.2)),
            &Material::default(),
        );
        let [first, second] = [(); 2].map(|()| rig.add(&bar));
        rig.settled();
        let slide = |rig: &mut Rig, model, steps: u32| {
            for step in 0..steps {
                let place = Affine3A::from_translation(Vec3::Z * (step as f32).sin());
                rig.renderer.scene.move_model(model, place).unwrap();
                rig.frame();
            }
        };
        slide(&mut rig, first, 12);
        let maps = rig.stats().lighting.shadow_maps;
        assert!(triangles(&mut rig) <= 12 * maps);
        slide(&mut rig, second, if profile == Profile::Mobile { 250 } else { 5 });
        assert!(triangles(&mut rig) <= if profile == Profile::Mobile { 12 } else { 24 } * maps);
        let patched = rig.picture();
        rig.renderer.scene.remove_light(sun).unwrap();
        rig.renderer.scene.add_light(Light::sun(SUN, Vec3::splat(3.0)));
        assert!(patched.share_differing(&rig.settled(), 0.02) < 0.001);
    }
}

#[test]
fn a_slow_sun_takes_turns_with_no_step_and_a_jump_does_not() {
    for (profile, turns) in [(Profile::Mobile, 1), (Profile::Desktop, 2)] {
        let (mut rig, sun) = rocks(profile, 3000.0);
        rig.lighting().offline = false;
        let mut last = rig.settled();
        let turn = |rig: &mut Rig, angle: f32| {
            let turned = Light::sun(Quat::from_rotation_y(angle) * SUN, Vec3::splat(3.0));
            rig.renderer.scene.set_light(sun, turned).unwrap();
            rig.frame();
            rig.stats().lighting.shadow_maps_redrawn
        };
        for step in 1..40 {
            assert!((1..=turns).contains(&turn(&mut rig, step as f32 * 0.002)));
            let picture = rig.picture();
            assert!(picture.share_differing(&last, 0.3) < 0.002, "{profile:?}, step {step}");
            last = picture;
        }
        assert_eq!((turn(&mut rig, 1.0), rig.stats().lighting.shadow_maps), (6, 6));
    }
}

#[test]
fn a_sun_never_waits_behind_lamps() {
    let (mut rig, _) = rocks(Profile::Mobile, 40.0);
    rig.lighting().offline = false;
    let mut frames = 0;
    for i in 0..40 {
        let faint = Light::point(Vec3::new(i as f32 * 0.2 - 4.0, 2.5, 0.0), Vec3::splat(1e-4));
        rig.renderer.scene.add_light(faint);
    }
    // How soon pages arrive is up to the threads, so the frames count from the last one.
    let mut loaded = u64::MAX;
    while frames < 12 {
        rig.frame();
        let stats = rig.stats();
        let is_quiet =
            std::mem::replace(&mut loaded, stats.pages_loaded) == loaded && stats.loading == 0;
        frames = if is_quiet { frames + 1 } else { 0 };
    }
    let early = rig.picture();
    assert!(early.share_differing(&rig.settled(), 0.02) < 0.001);
}

#[test]
fn an_instance_that_opts_out_casts_nothing_and_still_receives() {
    let (mut rig, _) = rocks(Profile::Desktop, 20.0);
    let shadowed = rig.settled();
    let all = Vec::from_iter(rig.renderer.scene.instances().map(|(id, _)| id));
    let mut with = |ids: &[_], casts| {
        ids.iter().for_each(|&id| rig.renderer.scene.set_casts_shadows(id, casts).unwrap());
        rig.settled()
    };
    assert!(with(&all[..1], false).share_differing(&shadowed, 0.02) < 0.001, "the ground");
    let (none, again) = (with(&all, false), with(&all, true));
    rig.lighting().shadows.enabled = false;
    assert_eq!(none.share_differing(&rig.settled(), 0.02), 0.0);
    assert!(
        again.share_differing(&shadowed, 0.02) < 0.001 && none.share_differing(&again, 0.2) > 0.02
    );
}
