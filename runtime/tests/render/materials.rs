//! Shading, against closed forms.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Mat4, Vec2, Vec3};
use nanomesh_fixtures::{Gltf, Material, Mesh, solids};
use nanomesh_runtime::{Exposure, Light, Sky};

use crate::rig::{GPU, PROFILES, Rig, assert_near, cook};

/// A square that faces +Z.
pub fn card(side: f32) -> Mesh {
    solids::plane(Vec2::splat(side), 1, 1).transformed(Mat4::from_rotation_x(FRAC_PI_2))
}

pub fn show(rig: &mut Rig, mesh: &Mesh, material: impl FnOnce(&mut Gltf) -> Material) {
    let mut gltf = Gltf::new();
    let material = material(&mut gltf);
    gltf.add(mesh, &material);
    rig.renderer.scene.clear();
    rig.spawn(&cook(&gltf));
}

#[test]
fn punctual_lights_follow_gltf() {
    let (albedo, mut rig) = (Vec3::new(0.8, 0.4, 0.2), Rig::new(33, 33));
    show(&mut rig, &card(4.0), |_| Material::matte(albedo.into()));
    let (at, strength) = (Vec3::Z * 2.0, Vec3::splat(8.0));
    let mut limited = Light::point(at, strength);
    limited.emitter.range = 4.0;
    let edge = (0.4f32.cos() - 0.6f32.cos()) / (0.2f32.cos() - 0.6f32.cos());
    let cases = [
        (Light::sun(Vec3::new(0.0, -0.6, -0.8), strength), 8.0 * 0.8),
        (Light::sun(Vec3::Z, strength), 0.0),
        (Light::point(at, strength), 2.0),
        (limited, 2.0 * 15.0 / 16.0),
        (
            Light::spot(at, Vec3::new(0.4f32.sin(), 0.0, -0.4f32.cos()), strength, [0.2, 0.6]),
            2.0 * edge * edge,
        ),
        (Light::spot(at, Vec3::X, strength, [0.2, 0.6]), 0.0),
    ];
    for (light, irradiance) in cases {
        let id = rig.renderer.scene.add_light(light);
        for profile in PROFILES {
            rig.renderer.settings.profile = profile;
            assert_near(rig.middle("lit"), albedo / PI * irradiance, 0.005);
        }
        rig.renderer.scene.remove_light(id).unwrap();
    }
}

#[test]
fn a_metal_has_the_highlight_of_ggx() {
    let mut rig = Rig::new(33, 33);
    show(&mut rig, &card(4.0), |_| Material::metal([1.0, 0.5, 0.25], 0.5));
    rig.renderer.scene.add_light(Light::sun(Vec3::NEG_Z, Vec3::ONE));
    assert_near(rig.middle("lit"), Vec3::new(1.0, 0.5, 0.25) / (4.0 * PI * 0.5f32.powi(4)), 0.01);
}

#[test]
fn white_things_vanish_under_a_white_sky() {
    let mut rig = Rig::new(32, 32);
    for (metallic, roughness) in [(0.0, 0.3), (0.0, 1.0), (1.0, 0.1), (1.0, 0.9)] {
        show(&mut rig, &solids::sphere(1.0, 24, 12), |_| Material {
            metallic,
            specular: 1.0,
            ..Material::metal([1.0; 3], roughness)
        });
        rig.renderer.scene.set_sky(Sky::color(Vec3::splat(2.0)));
        rig.picture("lit").into_iter().for_each(|pixel| assert_near(pixel, Vec3::splat(2.0), 0.06));
    }
}

#[test]
fn unlit_and_emissive_surfaces_need_no_light() {
    let mut rig = Rig::new(9, 9);
    show(&mut rig, &card(1.0), |_| Material { unlit: true, ..Material::matte([0.5, 0.25, 1.0]) });
    assert_near(rig.middle("lit"), Vec3::new(0.5, 0.25, 1.0), 1e-3);
    show(&mut rig, &card(1.0), |_| Material::emitter([40.0, 2.0, 0.0]));
    assert_near(rig.middle("lit"), Vec3::new(40.0, 2.0, 0.0), 0.05);
}

#[test]
fn a_sky_image_is_the_background_the_reflection_and_the_diffuse_light() {
    // Red is the half towards +Z, and green the upper half.
    let texel = |at: usize| [f32::from(at % 64 >= 32), f32::from(at / 64 < 16), 0.25];
    let (sky, mut rig) =
        (Sky::image(64, 32, &Vec::from_iter((0..64 * 32).map(texel))).unwrap(), Rig::new(33, 33));
    for material in
        [Material::matte([1.0; 3]), Material::metal([1.0; 3], 0.0), Material::metal([1.0; 3], 0.4)]
    {
        show(&mut rig, &card(1.0), |_| material);
        rig.renderer.scene.set_sky(sky.clone().scaled(2.0));
        for profile in PROFILES {
            rig.renderer.settings.profile = profile;
            assert_near(rig.middle("lit"), Vec3::new(2.0, 1.0, 0.5), 0.12);
            assert_near(rig.pixels()[0], Vec3::new(0.0, 2.0, 0.5), 0.01);
            assert_near(rig.pixels()[33 * 33 - 1], Vec3::new(0.0, 0.0, 0.5), 0.01);
        }
    }
    assert!(Sky::image(4, 4, &[[0.0; 3]; 15]).is_err());
}

#[test]
fn a_still_has_one_exposure_whatever_was_shown_before_it() {
    let mut rig = Rig::new(16, 16);
    rig.light_fully();
    let [dim, bright] = [0.1, 10.0].map(|radiance| {
        rig.renderer.scene.set_sky(Sky::color(Vec3::splat(radiance)));
        rig.picture("lit");
        GPU.screenshot(&mut rig.renderer, &mut rig.view)[0][0]
    });
    assert!(dim > 100 && dim.abs_diff(bright) <= 5, "{dim} {bright}");
}

#[test]
fn exposure_copes_with_a_candle_and_with_noon() {
    let mut rig = Rig::new(32, 32);
    show(&mut rig, &card(1.5), |_| Material::matte([0.6; 3]));
    let mut shade = |lux: f32, exposure| {
        let id = rig.renderer.scene.add_light(Light::sun(Vec3::NEG_Z, Vec3::splat(lux)));
        rig.renderer.settings.exposure = exposure;
        rig.view.cut();
        rig.picture("lit");
        rig.renderer.scene.remove_light(id).unwrap();
        GPU.screenshot(&mut rig.renderer, &mut rig.view)[16 * 32 + 16][0]
    };
    for lux in [0.01, 3.0, 100_000.0] {
        assert!((174..=188).contains(&shade(lux, Exposure::default())), "at {lux} lux");
    }
    // A radiance of 0.5, which sRGB encodes as 188.
    assert!(shade(0.25 * PI / 0.6, Exposure { automatic: false, stops: 1.0 }).abs_diff(188) <= 1);
}
