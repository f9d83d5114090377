//! Draws packs and Bevy's meshes in one headless app, and holds the pictures against ray casts.
//! They are saved in cargo's `target/tmp`.
//!
//! Starting an app compiles its shaders, so one test runs a function for each scene.

#[path = "../../examples/compare/headless.rs"]
mod headless;
mod rig;

use bevy::anti_alias::taa::TemporalAntiAliasing;
use bevy::asset::LoadState;
use bevy::camera::{ScalingMode, Viewport};
use bevy::core_pipeline::prepass::{DepthPrepass, NormalPrepass};
use bevy::post_process::bloom::Bloom;
use bevy::post_process::motion_blur::MotionBlur;
use bevy::prelude::*;
use nanomesh_bevy::runtime::format::{self, Factors};
use nanomesh_bevy::runtime::{self, Player};
use nanomesh_bevy::{Pack, PackPlayer, PackRoot};
use rig::{BACKGROUND, GREEN, RED, Rig, count, difference, partly};

#[test]
fn packs_are_part_of_bevys_picture() {
    let mut rig = Rig::new();
    for scene in [
        occlusion,
        glass,
        refraction,
        entities,
        lights,
        post_processing,
        anti_aliasing,
        reloading,
        animation,
        bad_files,
    ] {
        scene(&mut rig);
        rig.clear();
    }
}

fn occlusion(rig: &mut Rig) {
    rig.red_pack();
    rig.green_wall();
    let viewport = Viewport {
        physical_position: UVec2::new(40, 10),
        physical_size: UVec2::new(100, 90),
        ..default()
    };
    let parallel = OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical { viewport_height: 3.0 },
        ..OrthographicProjection::default_3d()
    };
    rig.assert_as_rays_see("occlusion");
    rig.camera().insert(Msaa::Sample4);
    rig.assert_as_rays_see("occlusion-msaa");
    rig.camera().insert((
        Msaa::Off,
        DepthPrepass,
        NormalPrepass,
        Projection::Orthographic(parallel),
    ));
    rig.assert_as_rays_see("occlusion-parallel");
    rig.camera().insert(Projection::default()).get_mut::<Camera>().unwrap().viewport =
        Some(viewport);
    rig.assert_as_rays_see("occlusion-viewport");
}

/// Half-clear red, before the wall and before nothing, and hidden behind the wall.
fn glass(rig: &mut Rig) {
    let root = rig.red_pack();
    rig.green_wall();
    let opaque = rig.picture("glass-opaque");
    rig.edit_materials(root, |material| {
        (material.alpha_mode, material.factors.base_color[3]) = (format::AlphaMode::Blend, 0.5);
    });
    for (msaa, name) in [(Msaa::Off, "glass"), (Msaa::Sample4, "glass-msaa")] {
        rig.camera().insert(msaa);
        let pairs = || opaque.iter().copied();
        let picture = rig.picture(name);
        let under = |color| {
            Vec::from_iter(pairs().zip(&picture).filter(|it| it.0 == color).map(|it| *it.1))
        };
        let (tinted, wall) = (under(RED), under(GREEN));
        let mixed =
            |channel: usize| tinted.iter().filter(|it| it[0] > 180 && it[channel] > 80).count();
        assert!(mixed(1) > 200 && mixed(2) > 200, "{name}: {} {}", mixed(1), mixed(2));
        assert!((mixed(1) + mixed(2)) * 10 > tinted.len() * 9, "{name}");
        assert!(count(&wall, GREEN) * 10 > wall.len() * 9, "{name}");
    }
}

/// Refraction shows Bevy's wall too, in every sample of a pixel.
fn refraction(rig: &mut Rig) {
    let root = rig.red_pack();
    rig.green_wall();
    rig.camera().insert(Msaa::Sample4);
    let opaque = rig.picture("refraction-opaque");
    rig.edit_materials(root, |material| {
        let (base_color, transmission, thickness) = ([0.0, 0.25, 0.0, 1.0], 1.0, 0.01);
        let factors = Factors {
            base_color,
            transmission,
            thickness,
            metallic: 0.0,
            roughness: 0.0,
            ..default()
        };
        (material.unlit, material.factors) = (false, factors);
    });
    let picture = rig.picture("refraction");
    let tinted =
        opaque.iter().zip(picture).filter(|it| *it.0 == RED && (110..145).contains(&it.1[1]));
    assert!(tinted.count() > 400);
}

fn entities(rig: &mut Rig) {
    let root = rig.red_pack();
    let before = rig.picture("entities");
    let parent = rig
        .world()
        .spawn((Transform::from_xyz(0.5, 0.3, -1.0), Visibility::Visible))
        .add_child(root)
        .id();
    assert!(difference(&before, &rig.assert_as_rays_see("entities-moved")) > 5.0);
    rig.world().entity_mut(parent).insert(Visibility::Hidden);
    assert_eq!(count(&rig.picture("entities-hidden"), BACKGROUND), before.len());
    rig.world().entity_mut(parent).insert((Visibility::Visible, Transform::IDENTITY));
    assert!(difference(&before, &rig.picture("entities-back")) < 0.5);
    rig.world().despawn(parent);
    assert_eq!(count(&rig.picture("entities-gone"), BACKGROUND), before.len());
    assert_eq!(rig.state().renderer.scene.instances().count(), 0);
}

/// Each of Bevy's lights makes a pack as bright as the same triangles are when Bevy draws them.
fn lights(rig: &mut Rig) {
    let root = rig.pack("static");
    rig.edit_materials(root, |material| {
        material.factors = Factors {
            base_color: [0.5, 0.5, 0.5, 1.0],
            metallic: 0.0,
            roughness: 0.5,
            ..default()
        };
    });
    let twin = rig
        .twin(root, StandardMaterial { base_color: Color::linear_rgb(0.5, 0.5, 0.5), ..default() });
    let lamp =
        rig.world().spawn(Transform::from_xyz(1.0, 2.0, 4.0).looking_at(Vec3::ZERO, Vec3::Y)).id();
    let compare = |rig: &mut Rig, name: &str| {
        let [ours, bevys] =
            [(root, twin, "ours"), (twin, root, "bevy")].map(|(shown, hidden, whose)| {
                rig.show_only(shown, hidden);
                let picture = rig.picture(&format!("lights-{name}-{whose}"));
                picture.iter().map(|pixel| f32::from(pixel[0])).sum::<f32>() / picture.len() as f32
            });
        assert!(bevys > 3.0 && (ours / bevys - 1.0).abs() < 0.1, "{name}: {ours} and {bevys}");
    };
    rig.world().entity_mut(lamp).insert(DirectionalLight { illuminance: 3000.0, ..default() });
    compare(rig, "sun");
    rig.world()
        .entity_mut(lamp)
        .remove::<DirectionalLight>()
        .insert(PointLight { range: 8.0, ..default() });
    compare(rig, "point");
    rig.world().entity_mut(lamp).remove::<PointLight>().insert(SpotLight {
        outer_angle: 0.2,
        inner_angle: 0.15,
        ..default()
    });
    rig.camera().insert(bevy::camera::Exposure { ev100: 9.0 });
    compare(rig, "spot");
}

fn post_processing(rig: &mut Rig) {
    let root = rig.red_pack();
    let plain = rig.picture("post-plain");
    assert_eq!(partly(&plain), 0);
    rig.camera().insert(Bloom { intensity: 0.5, ..Bloom::NATURAL });
    assert!(partly(&rig.picture("post-bloom")) > 2000);

    rig.clear_camera();
    rig.camera().insert(MotionBlur { shutter_angle: 1.0, samples: 4 });
    assert_eq!(partly(&rig.picture("post-still")), 0);
    rig.world().entity_mut(root).insert(rig::Shaking);
    assert!(partly(&rig.picture("post-motion")) > 200);
}

/// A pack that drifts across the picture comes out as Bevy's own mesh does, which takes the same
/// jitter, depth and motion vectors.
fn anti_aliasing(rig: &mut Rig) {
    let root = rig.red_pack();
    let twin =
        rig.twin(root, StandardMaterial { unlit: true, ..Color::from(LinearRgba::RED).into() });
    let [ours, bevys] =
        [(root, twin, "taa-ours"), (twin, root, "taa-bevy")].map(|(shown, hidden, name)| {
            rig.show_only(shown, hidden);
            rig.camera().insert(TemporalAntiAliasing::default());
            rig.picture(name);
            rig.world().insert_resource(bevy::diagnostic::FrameCount(0));
            for _ in 0..16 {
                rig.app.update();
                rig.world().get_mut::<Transform>(shown).unwrap().translation +=
                    Vec3::new(0.02, 0.01, 0.0);
            }
            rig.next_picture(name)
        });
    assert!(
        partly(&bevys) > 200 && difference(&ours, &bevys) < 0.1,
        "{}",
        difference(&ours, &bevys)
    );
}

/// A changed asset takes the place of the old one, and a removed one leaves nothing.
fn reloading(rig: &mut Rig) {
    let root = rig.pack("static");
    let pack = rig.world().get::<PackRoot>(root).unwrap().id();
    let other = Pack(runtime::Asset::open(rig::assets().join("skinned.nmpack")).unwrap());
    rig.world().resource_mut::<Assets<Pack>>().insert(pack, other).unwrap();
    rig.app.update();
    assert!(rig.state().renderer.scene.instances().all(|(_, it)| it.is_deformed()));
    assert!(rig.state().model(root).is_some());
    rig.world().resource_mut::<Assets<Pack>>().remove(pack);
    rig.app.update();
    assert_eq!(rig.state().model(root), None);
    assert_eq!(rig.state().renderer.scene.instances().count(), 0);
}

fn animation(rig: &mut Rig) {
    let root = rig.pack("skinned");
    rig.paint_red(root);
    let rest = rig.assert_as_rays_see("animation-rest");
    let mut player = Player::looping(0).at(0.5);
    player.speed = 0.0;
    rig.world().entity_mut(root).insert(PackPlayer(player));
    assert!(difference(&rest, &rig.assert_as_rays_see("animation-posed")) > 1.0);
}

/// Bevy's source of assets in memory has no files, so these are read whole.
fn bad_files(rig: &mut Rig) {
    let whole = std::fs::read(rig::assets().join("static.nmpack")).unwrap();
    for (name, bytes, message) in [
        ("whole", &whole[..], ""),
        ("cut", &whole[..1000], "truncated"),
        ("empty", &[], "not a nanomesh pack"),
    ] {
        let (path, world) = (format!("{name}.nmpack"), rig.world());
        world.resource::<bevy::asset::io::embedded::EmbeddedAssetRegistry>().insert_asset(
            default(),
            path.as_ref(),
            bytes.to_vec(),
        );
        let pack: Handle<Pack> = world.load_asset(format!("embedded://{path}"));
        let root = world.spawn(PackRoot(pack.clone())).id();
        match rig.loaded(&pack) {
            LoadState::Failed(error) => assert!(
                error.to_string().contains(&path) && error.to_string().contains(message),
                "{error}"
            ),
            _ => assert_eq!(message, ""),
        }
        assert_eq!(rig.state().model(root).is_some(), message.is_empty());
    }
}
