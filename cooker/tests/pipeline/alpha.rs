//! Cut-outs are told from glass, and keep their cover.

use glam::Vec2;
use nanomesh_cooker::AlphaSetting;
use nanomesh_fixtures::{Alpha, Gltf, Material, Rng, solids};
use nanomesh_format::{AlphaMode, texels};

use crate::support::*;

/// Round leaves with soft edges, which cover a fifth of the image.
fn leaves(x: u32, y: u32) -> u8 {
    let cell = (x / 32 * 5 + y / 32 * 3) as f32;
    let center = 16.0 + 5.0 * Vec2::new(cell.sin(), cell.cos());
    let inside = 8.0 - center.distance(Vec2::new((x % 32) as f32, (y % 32) as f32));
    ((0.5 + inside / 2.0) * 255.0) as u8
}

/// A blended square that shows the left `share` of an image.
fn card(share: f32, factor: f32, alpha: impl Fn(u32, u32) -> u8) -> Gltf {
    let mut mesh = solids::plane(Vec2::ONE, 1, 1);
    mesh.uvs.iter_mut().flatten().for_each(|uv| uv.x *= share);
    painted(&mesh, |gltf| Material {
        name: Some("Oak leaves".into()),
        alpha: Alpha::Blend,
        base_color: [1.0, 1.0, 1.0, factor],
        ..with_base_color(
            gltf.texture([256, 256], |x, y| [40, 120, 30 + x as u8 / 16, alpha(x, y)]),
        )
    })
}

#[test]
fn blended_cutouts_become_masked_and_glass_stays_blended() {
    let with_pane = |x, y| if x > 224 { 90 } else { leaves(x, y) };
    let smoke =
        |x: u32, y: u32| 255u32.saturating_sub(2 * (x.abs_diff(128) + y.abs_diff(128))) as u8;
    let cases = [
        (card(1.0, 1.0, leaves), AlphaMode::Mask),
        (card(0.75, 1.0, with_pane), AlphaMode::Mask),
        (card(1.0, 1.0, with_pane), AlphaMode::Blend),
        (card(1.0, 0.5, leaves), AlphaMode::Blend),
        (card(1.0, 1.0, smoke), AlphaMode::Blend),
        (card(1.0, 1.0, |x, _| if x < 64 { 255 } else { 15 }), AlphaMode::Blend),
        (card(1.0, 1.0, |_, _| 255), AlphaMode::Opaque),
    ];
    for (index, (gltf, mode)) in cases.into_iter().enumerate() {
        let pack = cook_with(&gltf, |_| {});
        assert_eq!(pack.table().materials[0].alpha_mode, mode, "case {index}");
        assert_eq!(pack.table().textures.len(), 1);
    }
}

#[test]
fn settings_override_the_mode_either_way() {
    let project = Project::new();
    project
        .asset("leaves.glb", &card(1.0, 1.0, leaves))
        .asset("glass.glb", &card(1.0, 0.5, leaves));
    let mode = |file: &str, settings: &str| {
        project.write("nanomesh.toml", settings).run(&format!("cook {file}.glb -o a.nmpack")).ok();
        project.pack("a.nmpack").table().materials[0].alpha_mode
    };
    assert_eq!(mode("leaves", "find_cutouts = false"), AlphaMode::Blend);
    assert_eq!(
        mode("leaves", "alpha_modes = { '*' = 'opaque', 'Oak*' = 'blend' }"),
        AlphaMode::Blend
    );
    assert_eq!(mode("glass", "alpha_modes.'Oak leaves' = 'mask'"), AlphaMode::Mask);
    assert_eq!(mode("glass", "alpha_modes.0 = 'opaque'"), AlphaMode::Opaque);
}

#[test]
fn every_mip_passes_the_alpha_test_as_often_as_the_first() {
    let pack = cook_with(&card(1.0, 1.0, leaves), |settings| {
        settings.alpha_modes.insert("*".into(), AlphaSetting::Mask);
    });
    let texture = &pack.table().textures[0];
    let cover = |mip: usize| {
        let blocks = pack.read_blob(&texture.mips[mip]).unwrap();
        let (texels, side) = (texels::decode(&texture.info, mip as u32, &blocks), 256 >> mip);
        let mut rng = Rng::new(1);
        let passes = |_: &u32| {
            let at = Vec2::new(rng.unit(), rng.unit()) * side as f32;
            let alpha = |x: usize, y: usize| {
                f32::from(texels[(at.y as usize + y) % side * side + (at.x as usize + x) % side][3])
            };
            let row = |y| alpha(0, y) + (alpha(1, y) - alpha(0, y)) * at.x.fract();
            row(0) + (row(1) - row(0)) * at.y.fract() >= 127.5
        };
        (0..20_000).filter(passes).count() as f32
    };
    for mip in 1..texture.mips.len() {
        assert!((cover(mip) / cover(0) - 1.0).abs() < 0.1, "mip {mip}");
    }
}
