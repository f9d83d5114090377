//! Transmission and volumes.

use std::f32::consts::PI;

use glam::{Mat4, Vec3, Vec4};
use nanomesh_fixtures::{Alpha, Gltf, Material, Mesh, shapes, solids};
use nanomesh_runtime::{Light, Profile};
use serde_json::json;

use crate::materials::card;
use crate::rig::{PROFILES, Rig, assert_near, cook};

/// It reflects nothing, which keeps the sums simple.
fn pane(color: [f32; 3]) -> Material {
    Material { specular: 0.0, ..Material::glass(color) }
}

fn unlit(color: Vec4, alpha: Alpha) -> Material {
    Material { base_color: color.into(), alpha, unlit: true, ..Material::default() }
}

fn at(z: f32) -> Mesh {
    card(9.0).translated(Vec3::Z * z)
}

fn show(rig: &mut Rig, parts: &[(Mesh, Material)]) {
    let mut gltf = Gltf::new();
    parts.iter().for_each(|(mesh, material)| _ = gltf.add(mesh, material));
    rig.renderer.scene.clear();
    rig.spawn(&cook(&gltf));
}

#[test]
fn glass_tints_each_channel_of_all_that_is_behind_it_and_nothing_before_it() {
    let (mut rig, wall) = (Rig::new(17, 17), (at(-2.0), unlit(Vec4::ONE, Alpha::Opaque)));
    let film = unlit(Vec4::new(0.0, 0.0, 1.0, 0.5), Alpha::Blend);
    let amber = || (at(0.0), pane([1.0, 0.5, 0.25]));
    let absorbing = json!({ "thicknessFactor": 1, "attenuationColor": [1, 0.5, 0], "attenuationDistance": 0.5 });
    let with_alpha = |alpha| Material { base_color: [1.0, 0.5, 0.0, 0.4], alpha, ..pane([1.0; 3]) };
    let cases = [
        (vec![amber()], [1.0, 0.5, 0.25]),
        (vec![amber(), (at(-1.0), pane([0.5, 0.5, 1.0]))], [0.5, 0.25, 0.25]),
        (vec![amber(), (at(-1.0), film.clone())], [0.5, 0.25, 0.25]),
        (vec![amber(), (at(1.0), film)], [0.5, 0.25, 0.625]),
        (vec![(at(-3.0), pane([0.0; 3]))], [1.0; 3]),
        (vec![(at(0.0), pane([1.0; 3]).with("volume", absorbing))], [1.0, 0.25, 0.0]),
        (vec![(at(0.0), with_alpha(Alpha::Opaque))], [1.0, 0.5, 0.0]),
        (vec![(at(0.0), with_alpha(Alpha::Mask(0.5)))], [1.0; 3]),
        (vec![(at(0.0), with_alpha(Alpha::Blend))], [1.0, 0.8, 0.6]),
    ];
    for (mut parts, expected) in cases {
        parts.push(wall.clone());
        show(&mut rig, &parts);
        for profile in PROFILES {
            rig.renderer.settings.profile = profile;
            assert_near(rig.middle("lit"), expected.into(), 0.004);
        }
    }
}

/// Looks through `glass` at a wall that is white right of the middle. Returns where its edge seems to
/// be and how wide it is, in pixels.
fn edge_through(rig: &mut Rig, glass: (Mesh, Material)) -> (f32, usize) {
    let wall = at(-2.0).translated(Vec3::X * 4.5);
    show(rig, &[glass, (wall, unlit(Vec4::ONE, Alpha::Opaque))]);
    let row = Vec::from_iter(rig.picture("lit")[64 * 128..][..128].iter().map(|pixel| pixel.x));
    (64.0 - row.iter().sum::<f32>(), row.iter().filter(|it| (0.05..0.95).contains(*it)).count())
}

#[test]
fn a_volume_bends_rays_by_snells_law_and_roughness_blurs_them() {
    let mut rig = Rig::new(128, 128);
    rig.renderer.settings.profile = Profile::Desktop;
    rig.camera = nanomesh_runtime::Camera::look_at(Vec3::Z * 30.0, Vec3::ZERO, 0.08);
    let slanted = || card(4.0).transformed(Mat4::from_rotation_y(0.6));
    assert_eq!(edge_through(&mut rig, (slanted(), pane([1.0; 3]))), (0.0, 0));

    let slab = pane([1.0; 3]).with("volume", json!({ "thicknessFactor": 1 }));
    let (place, width) = edge_through(&mut rig, (slanted(), slab));
    let shift = (0.6 - (0.6f32.sin() / 1.5).asin()).sin() * 64.0 / (30.0 * 0.04f32.tan());
    assert!((place - shift).abs() < 0.5 && width <= 1, "{place} for {shift}");

    let frosted = |roughness| (slanted(), Material { roughness, ..pane([1.0; 3]) });
    let [(place, narrow), (_, wide)] = [0.5, 0.7].map(|it| edge_through(&mut rig, frosted(it)));
    assert!(place.abs() < 0.5 && narrow >= 3 && wide > 3 * narrow, "{place} {narrow} {wide}");
}

#[test]
fn the_sun_shines_through_clear_glass_and_not_through_milky_plastic() {
    let mut rig = Rig::new(17, 17);
    rig.light_fully();
    for (transmission, expected) in [(1.0, 0.6), (0.2, 0.0)] {
        let material = Material::matte([0.0; 3])
            .with("transmission", json!({ "transmissionFactor": transmission }));
        let roof = card(2.0).translated(Vec3::new(2.0, 0.0, 1.5));
        show(&mut rig, &[(at(0.0), Material::matte([1.0; 3])), (roof, material)]);
        rig.renderer.scene.add_light(Light::sun(Vec3::new(-0.8, 0.0, -0.6), Vec3::splat(PI)));
        assert_near(rig.middle("lit"), Vec3::splat(expected), 0.03);
    }
}

#[test]
fn a_far_field_shows_what_is_behind_a_window() {
    let mut rig = Rig::new(33, 33);
    let mut parts = Vec::from_iter(
        (0..20).map(|seed| (shapes::pile(seed, 100), Material::matte([1.0, 0.0, 0.0]))),
    );
    parts.push((
        solids::cuboid(Vec3::new(-0.7, -0.7, 1.2), Vec3::new(0.7, 0.7, 1.25)),
        Material::glass([1.0; 3]),
    ));
    show(&mut rig, &parts);
    rig.look(Vec3::Z * 15.0, Vec3::ZERO);
    assert_near(rig.middle("albedo"), Vec3::X, 0.02);
    assert!(rig.stats().voxels_rasterized > 0 && rig.stats().triangles_rasterized == 0);
}
