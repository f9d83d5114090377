//! Small pictures that are kept in the repository. `cargo xtask bless` renews them.

use std::path::Path;

use glam::{Vec2, Vec3};
use nanomesh_fixtures::{Alpha, Gltf, Material, solids};
use nanomesh_runtime::{Exposure, Light, LightingSettings, Sky};

use crate::materials::card;
use crate::rig::{GPU, PROFILES, Rig, cook_fully};

const SIZE: [u32; 2] = [160, 90];

/// A ground, and in a row a metal, a plastic, a glass and a lattice. The texture is only ever
/// magnified, since drivers minify each in their own way.
fn still_life() -> Gltf {
    let mut gltf = Gltf::new();
    let check = |x: u32, y: u32| {
        if (x + y).is_multiple_of(2) { [230; 4] } else { [90, 110, 140, 0] }
    };
    let base_color_texture = Some(gltf.texture([8; 2], check));
    gltf.add(
        &solids::plane(Vec2::new(9.0, 5.0), 1, 1),
        &Material { base_color_texture, ..Material::matte([1.0; 3]) },
    );
    let ball = |x| solids::sphere(0.7, 32, 16).translated(Vec3::new(x, 0.7, 0.0));
    let plastic = Material { roughness: 0.35, specular: 1.0, ..Material::matte([0.7, 0.05, 0.05]) };
    gltf.add(&ball(-2.4), &Material::metal([1.0, 0.7, 0.3], 0.4));
    gltf.add(&ball(-0.8), &plastic);
    gltf.add(
        &ball(0.8),
        &Material { base_color: [0.1, 0.6, 0.3, 0.5], alpha: Alpha::Blend, ..plastic },
    );
    let lattice = Material {
        base_color_texture,
        alpha: Alpha::Mask(0.5),
        ..Material::matte([1.0, 0.8, 0.1])
    };
    gltf.add(&card(1.4).translated(Vec3::new(2.4, 0.7, 0.0)), &lattice);
    gltf
}

/// The mean hides a crack, so the worst pixel counts too. Drivers may round an edge or a mask the
/// other way, so each pixel is held against the nearest value among the golden one's neighbours.
fn assert_golden(name: &str, actual: &[[u8; 3]]) {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/render/golden/{name}.png"));
    if std::env::var_os("NANOMESH_BLESS").is_some() {
        image::save_buffer(&path, actual.as_flattened(), SIZE[0], SIZE[1], image::ColorType::Rgb8)
            .unwrap();
    }
    let golden = image::open(&path).expect("run `cargo xtask bless`").into_rgb8();
    let (mut sum, mut worst) = (0, 0);
    for ((x, y, _), pixel) in golden.enumerate_pixels().zip(actual) {
        let error = |x, y| {
            (0..3)
                .map(|i| Some(golden.get_pixel_checked(x, y)?[i].abs_diff(pixel[i])))
                .max()
                .flatten()
        };
        let around = (0..9)
            .filter_map(|at| error((x + at % 3).wrapping_sub(1), (y + at / 3).wrapping_sub(1)));
        (sum, worst) = (sum + usize::from(error(x, y).unwrap()), worst.max(around.min().unwrap()));
    }
    assert!(sum <= 2 * actual.len() && worst <= 40, "{name}: sum {sum}, worst {worst}");
}

#[test]
fn golden_still_life() {
    let mut rig = Rig::new(SIZE[0], SIZE[1]);
    rig.spawn(&cook_fully(&still_life()));
    rig.look(Vec3::new(0.5, 2.6, 4.6), Vec3::Y * 0.4);
    rig.renderer.scene.add_light(Light::sun(Vec3::new(1.0, -2.0, -1.5), Vec3::splat(1.8)));
    rig.renderer.scene.add_light(Light::point(Vec3::new(2.0, 1.0, 2.0), Vec3::new(0.5, 1.0, 2.0)));
    rig.renderer.scene.set_sky(Sky::color(Vec3::new(0.2, 0.25, 0.35)));
    (rig.renderer.settings.pixel_error, rig.renderer.settings.exposure) =
        (0.0, Exposure { automatic: false, stops: 0.0 });
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        rig.renderer.settings.lighting = LightingSettings::off();
        for mode in ["lit", "albedo", "normals"] {
            rig.picture(mode);
            assert_golden(mode, &GPU.screenshot(&mut rig.renderer, &mut rig.view));
        }
        rig.light_fully();
        rig.picture("lit");
        assert_golden("shadows-gi-taa", &GPU.screenshot(&mut rig.renderer, &mut rig.view));
    }
}
