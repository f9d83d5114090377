//! From shading to the display: upscaling, motion, exposure and tone mapping.

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4};
use nanomesh_fixtures::{Gltf, Material, solids};
use nanomesh_runtime::{Exposure, Light, Profile, Sky, View, ViewMode};
use std::time::Duration;

use crate::rig::{GPU, PROFILES, ROCK, Rig, cook};

const SIDE: u32 = 96;

fn anti_aliased() -> Rig {
    let mut rig = Rig::new(SIDE, SIDE);
    (rig.renderer.settings.lighting.taa, rig.view.mode) = (true, ViewMode::Lit);
    rig
}

/// Thin, tilted bars of two colours that fill the view, with black between them.
fn bars(glow: [f32; 3]) -> Gltf {
    let mut gltf = Gltf::new();
    for number in -20..20 {
        let bar = solids::cuboid(Vec3::new(0.0, -3.0, 0.0), Vec3::new(0.06, 3.0, 0.001));
        let place =
            Mat4::from_rotation_z(0.3) * Mat4::from_translation(Vec3::X * 0.13 * number as f32);
        gltf.add(
            &bar.transformed(place),
            &Material::emitter(glow.map(|it| it / (1 + (number & 1)) as f32)),
        );
    }
    gltf
}

fn square(glow: [f32; 3]) -> Gltf {
    let mut gltf = Gltf::new();
    let slab = solids::cuboid(Vec3::new(-0.3, -0.3, 0.3), Vec3::new(0.3, 0.3, 0.301));
    gltf.add(&slab.transformed(Mat4::from_rotation_z(0.2)), &Material::emitter(glow));
    gltf
}

fn distance(a: &[Vec4], b: &[Vec4]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).truncate().abs().element_sum()).sum::<f32>()
        / a.len() as f32
}

fn enlarged(small: &[Vec4], side: u32) -> Vec<Vec4> {
    let pixel = |at: u32| {
        let centre =
            (Vec2::new((at % SIDE) as f32, (at / SIDE) as f32) + 0.5) * side as f32 / SIDE as f32;
        let point = (centre - 0.5).clamp(Vec2::ZERO, Vec2::splat(side as f32 - 1.001));
        let (first, share) = ((point.y as u32 * side + point.x as u32) as usize, point.fract());
        let row = |at: usize| small[at].lerp(small[at + 1], share.x);
        row(first).lerp(row(first + side as usize), share.y)
    };
    (0..SIDE * SIDE).map(pixel).collect()
}

#[test]
fn a_moving_picture_at_two_thirds_scale_beats_a_bilinear_enlargement() {
    let mut rig = anti_aliased();
    rig.spawn(&cook(&bars([1.0, 0.7, 0.2])));
    for profile in PROFILES {
        let [full, upscaled, small] =
            [(SIDE, 1.0), (SIDE, 2.0 / 3.0), (64, 1.0)].map(|(side, scale)| {
                (rig.renderer.settings.profile, rig.renderer.settings.render_scale) =
                    (profile, scale);
                rig.view = View::new(side, side);
                for step in 0..30 {
                    rig.look(
                        Vec3::new(0.013, 0.005, -0.004) * step as f32 + Vec3::Z * 3.0,
                        Vec3::X * 0.01 * step as f32,
                    );
                    rig.frame();
                }
                assert_eq!(
                    rig.view.depth().unwrap().texture().width(),
                    (side as f32 * scale).round() as u32
                );
                rig.pixels()
            });
        let (ours, bilinear) = (distance(&upscaled, &full), distance(&enlarged(&small, 64), &full));
        assert!(ours < 0.85 * bilinear, "{profile:?}: {ours} against {bilinear}");
    }
}

#[test]
fn slow_frames_lower_the_scale_and_picks_still_hit_their_pixel() {
    let mut rig = anti_aliased();
    rig.spawn(&ROCK);
    rig.renderer.settings.frame_budget_ms = Some(16.0);
    let mut hit = |milliseconds| {
        for _ in 0..12 {
            rig.renderer.report_frame_time(Duration::from_millis(milliseconds));
            rig.frame();
        }
        let pending = GPU.submit(|encoder| rig.renderer.pick(encoder, &rig.view, [60, 40]));
        (rig.stats().render_scale, pending.get(&rig.renderer.scene).unwrap().unwrap().position)
    };
    let [(full, before), (lowered, after)] = [10, 100].map(&mut hit);
    assert_eq!((full, lowered), (1.0, 0.5));
    assert!(before.distance(after) < 0.15, "{before} and {after}");
}

/// The bars give every pixel a neighbourhood from black to white, so no clamp hides the grey square.
#[test]
fn a_runner_leaves_no_trail_on_a_busy_background_and_takes_none_of_it() {
    let mut rig = anti_aliased();
    rig.spawn(&cook(&bars([1.0; 3])));
    let runner = rig.spawn(&cook(&square([0.5, 0.0, 0.0])));
    rig.settle();
    for step in 1..=8 {
        rig.renderer
            .scene
            .move_model(runner, Affine3A::from_translation(Vec3::X * 0.09 * step as f32))
            .unwrap();
        rig.frame();
    }
    let (moving, still) = (rig.pixels(), rig.picture("lit"));
    let redness = |pixel: Vec4| pixel.x - pixel.y;
    for at in 2 * SIDE as usize + 2..(SIDE * (SIDE - 2) - 2) as usize {
        let around = (0..9).map(|i| still[at + i % 3 + i / 3 * SIDE as usize - SIDE as usize - 1]);
        let is_edge = around.clone().any(|it| (redness(it) - redness(still[at])).abs() > 0.02);
        assert!(is_edge || (redness(moving[at]) - redness(still[at])).abs() < 0.02, "at {at}");
    }
}

#[test]
fn a_bright_emitter_has_the_smooth_edges_of_a_dim_one() {
    let mut rig = anti_aliased();
    rig.renderer.settings.exposure = Exposure { automatic: false, stops: 0.0 };
    let [dim, bright] = [0.6, 300.0].map(|glow| {
        rig.renderer.scene.clear();
        rig.spawn(&cook(&square([glow; 3])));
        rig.settle();
        let shown = GPU.screenshot(&mut rig.renderer, &mut rig.view);
        let white = shown[(SIDE * SIDE + SIDE) as usize / 2][0];
        shown.iter().filter(|pixel| pixel[0] > 20 && pixel[0] < white - 10).count()
    });
    assert!(dim > 60 && bright * 10 > dim * 8, "{bright} against {dim}");
}

#[test]
fn a_picture_scales_with_its_light_from_starlight_to_far_over_the_sun() {
    let mut rig = anti_aliased();
    rig.spawn(&ROCK);
    let [plain, others @ ..] = [1.0, 1e-6, 227_000.0, 1e9].map(|scale| {
        let sun = rig.renderer.scene.add_light(Light::sun(-Vec3::ONE, Vec3::splat(3.0 * scale)));
        rig.renderer.scene.set_sky(Sky::color(Vec3::splat(0.2 * scale)));
        rig.view = View::new(SIDE, SIDE);
        let stored = rig.picture("lit");
        rig.renderer.scene.remove_light(sun).unwrap();
        let radiance =
            Vec::from_iter(stored.iter().map(|pixel| pixel / rig.view.pre_exposure() / scale));
        (radiance, GPU.screenshot(&mut rig.renderer, &mut rig.view))
    });
    for (radiance, shown) in others {
        assert!(distance(&radiance, &plain.0) < 0.01);
        let apart = shown
            .as_flattened()
            .iter()
            .zip(plain.1.as_flattened())
            .map(|(a, b)| f32::from(a.abs_diff(*b)));
        assert!(apart.sum::<f32>() < 4.0 * (3 * SIDE * SIDE) as f32);
    }
}

#[test]
fn a_still_mobile_frame_is_three_render_passes_and_shows_what_present_does() {
    let mut rig = anti_aliased();
    rig.renderer.settings.profile = Profile::Mobile;
    rig.spawn(&ROCK);
    rig.renderer.scene.add_light(Light::sun(-Vec3::ONE, Vec3::splat(3.0)));
    rig.settle();
    let target = GPU.target(rig.view.size());
    let frame = |rig: &mut Rig| {
        GPU.submit(|encoder| {
            rig.renderer.update(encoder);
            rig.renderer.render_and_present(encoder, &mut rig.view, &rig.camera, &target).unwrap();
        });
        rig.stats().render_passes
    };
    assert_eq!(frame(&mut rig), 3);
    let merged = GPU.read_texture::<[u8; 4]>(target.texture());
    let apart = GPU.screenshot(&mut rig.renderer, &mut rig.view);
    assert!(merged.iter().filter(|pixel| pixel[0] > 100).count() > 1000);
    assert!(merged.iter().zip(apart).filter(|(a, b)| a[0].abs_diff(b[0]) > 3).count() < 30);
    rig.look(Vec3::Z * 3.1, Vec3::ZERO);
    assert_eq!(frame(&mut rig), 4);
}
