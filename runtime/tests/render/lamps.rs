//! Light culling, against the sum over every lamp.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use nanomesh_fixtures::{Gltf, Material, Rng, solids};
use nanomesh_runtime::{Light, Projection};

use crate::rig::{PROFILES, Rig, cook};

/// What a lamp gives a floor, by glTF's falloff.
fn irradiance(light: &Light, point: Vec3) -> f32 {
    let (offset, emitter) = (light.position - point, light.emitter);
    let [inner, outer] = [emitter.inner_angle, emitter.outer_angle].map(f32::cos);
    let cosine = -offset.normalize().dot(light.direction.normalize());
    let cone = if outer < 1.0 { ((cosine - outer) / (inner - outer)).clamp(0.0, 1.0) } else { 1.0 };
    let window = (1.0 - (offset.length() / emitter.range).powi(4)).max(0.0);
    emitter.color[0] * window * cone * cone * offset.y / offset.length().powi(3)
}

#[test]
fn every_one_of_thousands_of_lamps_lights_all_that_it_reaches() {
    let mut floor = Gltf::new();
    floor.add(&solids::plane(Vec2::splat(60.0), 1, 1), &Material::matte([1.0; 3]));
    let (floor, mut rig, mut rng) = (cook(&floor), Rig::new(96, 64), Rng::new(7));
    rig.spawn(&floor);
    let lamp = |number: u32| {
        let mut around = |reach: f32| rng.range(-reach..reach);
        let position = Vec3::new(around(30.0), 0.7 + around(0.3), around(30.0));
        let (direction, outer) = (Vec3::new(around(1.5), -1.0, around(1.5)), 0.9 + around(0.65));
        let mut light = match number % 2 {
            0 => Light::point(position, Vec3::ONE),
            _ => Light::spot(position, direction, Vec3::ONE, [outer / 2.0, outer]),
        };
        light.emitter.range = if number % 1000 < 2 { f32::INFINITY } else { 2.0 + around(1.2) };
        light
    };
    let lamps = Vec::from_iter((0..2500).map(lamp));
    lamps.iter().for_each(|&light| _ = rig.renderer.scene.add_light(light));
    rig.look(Vec3::new(3.0, 2.0, 25.0), Vec3::new(0.0, 0.0, 18.0));
    let parallel = Projection::Orthographic { height: 12.0, near: -30.0, far: 60.0 };
    for (profile, projection) in PROFILES.into_iter().zip([rig.camera.projection, parallel]) {
        (rig.renderer.settings.profile, rig.camera.projection) = (profile, projection);
        let (picture, world_from_clip) = (rig.picture("lit"), rig.view.clip_from_world().inverse());
        let covered = Vec::from_iter((0..).zip(picture).filter(|(_, pixel)| pixel.w > 0.0));
        assert!(covered.len() > 3000);
        for (at, pixel) in covered {
            let ndc = (Vec2::new((at % 96) as f32, (at / 96) as f32) + 0.5)
                / Vec2::new(48.0, -32.0)
                + Vec2::new(-1.0, 1.0);
            let [a, b] = [0.5, 1e-3].map(|z| world_from_clip.project_point3(ndc.extend(z)));
            let point = a.lerp(b, a.y / (a.y - b.y));
            let expected = lamps.iter().map(|light| irradiance(light, point)).sum::<f32>() / PI;
            assert!(
                (pixel.x - expected).abs() < 0.003 + 0.02 * expected,
                "{pixel} for {expected} at {point}"
            );
        }
    }
}
