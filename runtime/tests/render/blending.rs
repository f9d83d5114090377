//! Masked and blended materials.

use glam::Vec3;
use nanomesh_fixtures::{Alpha, Gltf, Material, solids};

use crate::materials::card;
use crate::rig::{PROFILES, Rig, assert_near, cook, covered, differing};

fn film(color: Vec3, alpha: Alpha) -> Material {
    Material {
        base_color: color.extend(0.5).into(),
        alpha,
        unlit: true,
        ..Material::matte([1.0; 3])
    }
}

#[test]
fn a_mask_cuts_holes_that_show_what_is_behind() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(32, 32));
    let base_color_texture =
        Some(gltf.texture([64; 2], |x, _| [255, 0, 0, if x < 32 { 255 } else { 100 }]));
    gltf.add(&card(3.0), &Material { base_color_texture, ..film(Vec3::ONE, Alpha::Mask(0.3)) });
    gltf.add(&card(0.8).translated(Vec3::new(0.6, 0.0, -1.0)), &film(Vec3::Y, Alpha::Opaque));
    rig.spawn(&cook(&gltf));
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        let row = &rig.picture("albedo")[16 * 32..];
        [(8, Vec3::X), (22, Vec3::Y), (30, Vec3::ZERO)]
            .iter()
            .for_each(|&(x, color)| assert_near(row[x], color, 0.01));
    }
}

#[test]
fn layers_blend_from_back_to_front_across_materials_and_stop_at_walls() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(16, 16));
    let white = Some(gltf.texture([4; 2], |_, _| [255; 4]));
    let layers = [
        (0.5, Vec3::X, None),
        (-0.5, Vec3::Z, None),
        (0.0, Vec3::Y, white),
        (-1.5, Vec3::ONE, None),
    ];
    for (z, color, base_color_texture) in layers {
        gltf.add(
            &card(2.0).translated(Vec3::Z * z),
            &Material { base_color_texture, double_sided: true, ..film(color, Alpha::Blend) },
        );
    }
    gltf.add(
        &card(2.0).translated(Vec3::NEG_Z),
        &Material { double_sided: true, ..film(Vec3::ZERO, Alpha::Opaque) },
    );
    rig.spawn(&cook(&gltf));
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        rig.look(Vec3::Z * 3.0, Vec3::ZERO);
        assert_near(rig.middle("lit"), Vec3::new(0.5, 0.25, 0.125), 0.002);
        rig.look(Vec3::Z * -0.9, Vec3::ZERO);
        assert_near(rig.middle("lit"), Vec3::new(0.125, 0.25, 0.5), 0.002);
    }
}

#[test]
fn both_walls_of_a_glass_are_drawn_once_and_in_order() {
    let mut rig = Rig::new(48, 48);
    for (segments, rings) in [(6, 4), (48, 24)] {
        let (mut gltf, mut glass) = (Gltf::new(), solids::sphere(1.0, segments, rings));
        glass.colors = Some(
            glass
                .positions
                .iter()
                .map(|at| if at.z > 0.0 { Vec3::X } else { Vec3::Z }.extend(1.0))
                .collect(),
        );
        gltf.add(&glass, &Material { double_sided: true, ..film(Vec3::ONE, Alpha::Blend) });
        rig.renderer.scene.clear();
        rig.spawn(&cook(&gltf));
        rig.renderer.settings.pixel_error = 0.0;
        assert_near(rig.middle("lit"), Vec3::new(0.5, 0.0, 0.25), 0.02);
        assert!(
            rig.pixels()
                .iter()
                .filter(|pixel| pixel.w != 0.0 && (pixel.w - 0.75).abs() > 0.002)
                .count()
                <= 2
        );
    }
}

#[test]
fn a_mask_is_cut_alike_in_compute_and_in_hardware_under_perspective() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(96, 96));
    let stripes =
        |x: u32, y: u32| [255, 255, 255, if (x / 8 + y / 16).is_multiple_of(2) { 255 } else { 0 }];
    let base_color_texture = Some(gltf.texture([64; 2], stripes));
    gltf.add(&card(2.0), &Material { base_color_texture, ..film(Vec3::ONE, Alpha::Mask(0.5)) });
    rig.spawn(&cook(&gltf));
    rig.look(Vec3::new(2.2, 0.7, 2.0), Vec3::ZERO);
    let [hardware, compute] = PROFILES.map(|profile| {
        rig.renderer.settings.profile = profile;
        rig.settled_distances()
    });
    assert_eq!(rig.stats().clusters_in_compute, rig.stats().clusters_drawn);
    assert!((1000..3000).contains(&covered(&hardware)), "{}", covered(&hardware));
    assert!(differing(&hardware, &compute, 1e-3) * 50 < covered(&hardware));
}

#[test]
fn culling_the_triangles_of_glass_changes_no_pixel() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(48, 48));
    for index in 0..6 {
        let ball = solids::sphere(0.5, 96, 48).translated(Vec3::new(0.2, 0.1, -1.1) * index as f32);
        let glass = film(Vec3::AXES[index % 3], Alpha::Blend);
        gltf.add(&ball, &Material { double_sided: index % 2 == 0, ..glass });
    }
    rig.spawn(&cook(&gltf));
    rig.renderer.settings.pixel_error = 0.0;
    let [culled, whole] = [true, false].map(|culling| {
        rig.renderer.settings.culling = culling;
        rig.picture("lit")
    });
    assert!(whole.iter().filter(|pixel| pixel.w > 0.0).count() > 200 && culled == whole);
}
