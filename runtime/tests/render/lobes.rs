//! Clearcoat, sheen and diffuse transmission, against glTF's formulas.

use std::f32::consts::PI;

use glam::{Vec3, Vec4};
use nanomesh_fixtures::{Gltf, Material, shapes, solids};
use nanomesh_runtime::format::MaterialId;
use nanomesh_runtime::{Light, Sky};
use serde_json::{Value, json};

use crate::materials::{card, show};
use crate::rig::{PROFILES, Rig, assert_near, cook};

fn coated(base: Material, roughness: f32) -> Material {
    base.with("clearcoat", json!({ "clearcoatFactor": 1, "clearcoatRoughnessFactor": roughness }))
}

fn velvet(base: Material, roughness: f32) -> Material {
    base.with("sheen", json!({ "sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": roughness }))
}

fn leaf(base: Material, color: Vec3) -> Material {
    let body =
        json!({ "diffuseTransmissionFactor": 0.75, "diffuseTransmissionColorFactor": color });
    Material { double_sided: true, ..base }.with("diffuse_transmission", body)
}

#[test]
fn no_lobe_gains_or_loses_energy_under_a_white_sky() {
    let (mut rig, white) =
        (Rig::new(32, 32), |roughness| Material { roughness, ..Material::default() });
    let glass = |roughness| Material { roughness, double_sided: true, ..Material::glass([1.0; 3]) };
    for material in [
        coated(white(1.0), 0.0),
        coated(Material::metal([1.0; 3], 0.3), 0.8),
        velvet(white(1.0), 0.0),
        velvet(white(0.5), 1.0),
        leaf(white(0.5), Vec3::ONE),
        glass(0.0),
        glass(0.7).with("volume", json!({ "thicknessFactor": 2 })),
        coated(velvet(leaf(glass(0.3), Vec3::ONE), 0.5), 0.2),
    ] {
        show(&mut rig, &solids::sphere(1.0, 24, 12), |_| material.clone());
        rig.renderer.scene.set_sky(Sky::color(Vec3::splat(2.0)));
        for profile in PROFILES {
            rig.renderer.settings.profile = profile;
            let picture = rig.picture("lit");
            let [least, most] = [f32::min, f32::max]
                .map(|pick| picture.iter().map(|it| it.x).reduce(pick).unwrap());
            assert!(least > 1.94 && most < 2.02, "{least} to {most} on {profile:?}: {material:?}");
            assert!(picture[16 * 32 + 16].w > 0.0);
        }
    }
}

#[test]
fn a_clearcoat_adds_a_highlight_and_takes_that_share_from_the_base_and_its_glow() {
    let (mut rig, albedo) = (Rig::new(33, 33), Vec3::new(0.8, 0.2, 0.0));
    let base = Material { emissive: [0.0, 0.0, 1.0], ..Material::matte(albedo.into()) };
    show(&mut rig, &card(4.0), |_| coated(base, 0.5));
    rig.renderer.scene.add_light(Light::sun(Vec3::NEG_Z, Vec3::ONE));
    let highlight = 1.0 / (4.0 * PI * 0.5f32.powi(4));
    assert_near(rig.middle("lit"), 0.96 * (albedo / PI + Vec3::Z) + 0.04 * highlight, 0.002);
}

/// The values are glTF's formula at a roughness of 0.5, and its integral over the sky.
#[test]
fn sheen_is_the_charlie_lobe() {
    let mut rig = Rig::new(33, 33);
    show(&mut rig, &card(4.0), |_| velvet(Material::matte([0.0; 3]), 0.5));
    let slant = Vec3::new(0.75f32.sqrt(), 0.0, 0.5);
    let sun = rig.renderer.scene.add_light(Light::sun(-slant, Vec3::splat(100.0)));
    assert_near(rig.middle("lit"), Vec3::splat(0.627), 0.01);
    rig.renderer.scene.remove_light(sun).unwrap();
    rig.renderer.scene.set_sky(Sky::color(Vec3::ONE));
    assert_near(rig.middle("lit"), Vec3::splat(0.027), 0.015);
    rig.look(slant * 3.0, Vec3::ZERO);
    assert_near(rig.middle("lit"), Vec3::splat(0.188), 0.015);
}

#[test]
fn a_leaf_glows_with_the_sun_behind_it_though_it_is_in_the_shadow_map() {
    let (mut rig, color) = (Rig::new(33, 33), Vec3::new(0.5, 1.0, 0.0));
    show(&mut rig, &card(4.0), |_| leaf(Material::matte([0.0, 0.0, 1.0]), color));
    rig.light_fully();
    rig.renderer.settings.lighting.gi = nanomesh_runtime::lighting::Gi::Off;
    rig.renderer.scene.add_light(Light::sun(Vec3::new(0.6, 0.0, 0.8), Vec3::splat(PI)));
    assert_near(rig.middle("lit"), color * 0.75 * 0.8, 0.01);
    rig.look(Vec3::Z * -3.0, Vec3::ZERO);
    assert_near(rig.middle("lit"), Vec3::Z * 0.25 * 0.8, 0.01);
}

#[test]
fn a_far_crown_is_as_translucent_as_its_leaves() {
    let mut rig = Rig::new(32, 32);
    show(&mut rig, &shapes::crown(1, 6000), |_| leaf(Material::matte([0.5; 3]), Vec3::splat(0.5)));
    rig.renderer.scene.add_light(Light::sun(Vec3::Z, Vec3::splat(PI)));
    rig.look(Vec3::Z * 8.0, Vec3::ZERO);
    let [leaves, voxels] = [0.0, 1.0].map(|pixel_error| {
        rig.renderer.settings.pixel_error = pixel_error;
        let sum = rig.picture("lit").iter().sum::<Vec4>();
        sum.x / sum.w
    });
    assert!(rig.stats().voxels_rasterized > 0);
    assert!(leaves > 0.1 && (voxels / leaves - 1.0).abs() < 0.2, "{voxels} for {leaves}");
}

/// Every lobe, with `map` on each factor that it would multiply by `texel`.
fn layered(map: &Value, [r, g, b, a]: [f32; 4]) -> Material {
    let base = Material { roughness: 0.6, ..Material::default() };
    base.with("clearcoat", json!({
        "clearcoatFactor": r, "clearcoatTexture": map,
        "clearcoatRoughnessFactor": g, "clearcoatRoughnessTexture": map,
    }))
    .with("sheen", json!({
        "sheenColorFactor": [1, 1, b], "sheenRoughnessFactor": a, "sheenRoughnessTexture": map,
    }))
    .with("transmission", json!({ "transmissionFactor": r, "transmissionTexture": map }))
    .with("volume", json!({
        "thicknessFactor": g, "thicknessTexture": map, "attenuationColor": [1, 0.5, 0.1], "attenuationDistance": 1,
    }))
    .with("diffuse_transmission", json!({ "diffuseTransmissionFactor": a, "diffuseTransmissionTexture": map }))
}

#[test]
fn maps_give_what_their_factors_would() {
    let mut rig = Rig::new(33, 33);
    let mut shade = |material: &dyn Fn(&mut Gltf) -> Material| {
        show(&mut rig, &card(4.0), material);
        rig.renderer.scene.add_light(Light::sun(Vec3::new(0.3, 0.0, -1.0), Vec3::splat(9.0)));
        rig.renderer.scene.add_light(Light::sun(Vec3::new(1.0, 0.0, 1.0), Vec3::splat(5.0)));
        rig.middle("lit")
    };
    let by_factors = shade(&|_| layered(&Value::Null, [0.2, 0.4, 1.0, 0.8]));
    let by_maps = shade(&|gltf| {
        let texture =
            gltf.texture([8; 2], |x, _| if x == 0 { [0; 4] } else { [51, 102, 255, 204] });
        layered(&json!({ "index": texture.0 }), [1.0; 4])
    });
    assert_near(by_maps, by_factors.truncate(), 0.005);
}

#[test]
fn a_material_with_every_map_stays_within_the_default_limits_in_full_light() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(16, 16));
    let texture = gltf.texture([8; 2], |x, _| [128, 128 + x as u8 * 8, 255, 200]);
    let (map, some) = (json!({ "index": texture.0 }), Some(texture));
    let mut material = Material {
        base_color_texture: some,
        metallic_roughness_texture: some,
        normal_texture: some,
        occlusion_texture: some,
        emissive_texture: some,
        emissive: [0.0, 0.0, 2.0],
        ..layered(&map, [1.0; 4])
    };
    material.extensions[0].1["clearcoatNormalTexture"] = map.clone();
    material.extensions[1].1["sheenColorTexture"] = map.clone();
    material.extensions[4].1["diffuseTransmissionColorTexture"] = map;
    gltf.add(&card(4.0), &material);
    rig.spawn(&cook(&gltf));
    rig.light_fully();
    rig.renderer.settings.profile = PROFILES[1];
    assert_near(rig.middle("lit"), Vec3::Z * 1.96, 0.03);
}

#[test]
fn a_host_adds_a_lobe_by_its_factor() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(9, 9));
    gltf.add(&card(4.0), &Material::matte([0.0; 3]));
    let pack = rig.load(&cook(&gltf));
    rig.place(pack, Default::default());
    rig.renderer.scene.set_sky(Sky::color(Vec3::ONE));
    let key = rig.renderer.scene.pack_material(pack, MaterialId(0)).unwrap();
    for clearcoat in [0.0, 1.0, 0.5] {
        rig.renderer.scene.edit_material(key, |it| it.factors.clearcoat = clearcoat).unwrap();
        assert_near(rig.middle("lit"), Vec3::splat(0.04 * clearcoat), 1e-3);
    }
}
