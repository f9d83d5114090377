//! Files that say the same thing in two ways must give the same picture.

use glam::{Mat4, Quat, Vec2, Vec3, Vec4};
use nanomesh_fixtures::{Gltf, Influences, Material, Mesh, MorphTarget, Node, solids};
use nanomesh_runtime::Camera;
use serde_json::{Value, json};

use crate::materials::card;
use crate::rig::{PROFILES, Rig, cook, cook_as};

/// Every `mode` picture of `gltf`, one for each profile.
fn pictures(rig: &mut Rig, gltf: &Gltf, mode: &str) -> Vec<Vec4> {
    rig.renderer.scene.clear();
    rig.spawn(&cook(gltf));
    rig.renderer.settings.pixel_error = 0.0;
    let both = PROFILES.map(|profile| {
        rig.renderer.settings.profile = profile;
        rig.picture(mode)
    });
    both.concat()
}

/// But for a few pixels on edges.
#[track_caller]
fn assert_twins(mode: &str, twins: [Gltf; 2]) {
    let mut rig = Rig::new(48, 48);
    let [a, b] = twins.map(|gltf| pictures(&mut rig, &gltf, mode));
    let differing = a.iter().zip(&b).filter(|(a, b)| !a.abs_diff_eq(**b, 0.02)).count();
    let covered = b.iter().filter(|pixel| pixel.w > 0.0).count();
    assert!(covered > 1000 && differing * 200 < covered, "{differing} of {covered}");
}

/// Its normal map leans along both axes, unequally.
fn bumpy(mesh: &Mesh) -> Gltf {
    let mut gltf = Gltf::new();
    let normal_texture = Some(gltf.texture([4; 2], |_, _| [200, 160, 225, 255]));
    gltf.add(mesh, &Material { normal_texture, ..Material::default() });
    gltf
}

fn primitive(gltf: &mut Gltf) -> &mut Value {
    &mut gltf.json["meshes"][0]["primitives"][0]
}

/// With a target at weight one that moves it by `map`, and turns any normals.
fn morphed(mesh: &Mesh, map: Mat4) -> Gltf {
    let deltas = |from: &Vec<Vec3>| from.iter().map(|&it| map.transform_vector3(it) - it).collect();
    let target = MorphTarget {
        positions: deltas(&mesh.positions),
        normals: mesh.normals.as_ref().map(deltas),
    };
    let mut gltf = bumpy(&Mesh { morph_targets: vec![target], ..mesh.clone() });
    gltf.json["nodes"][0]["weights"] = json!([1]);
    gltf
}

#[test]
fn a_mirrored_skin_is_a_mirrored_mesh() {
    let (ball, mirror) = (solids::sphere(1.0, 48, 24), Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0)));
    let count = ball.positions.len();
    let halves = Influences {
        joints: vec![[0, 1, 0, 0]; count],
        weights: vec![[0.5, 0.5, 0.0, 0.0]; count],
    };
    let mut skinned = bumpy(&Mesh { influences: vec![halves], ..ball.clone() });
    let root = skinned.node(Node::default().placed(Mat4::from_translation(Vec3::X * 0.2) * mirror));
    let joints = [root, skinned.node(Node::default().under(root))];
    skinned.json["nodes"][0]["skin"] = json!(skinned.skin(&joints, &[Mat4::IDENTITY; 2]).0);
    let mut rigid = bumpy(&ball);
    (rigid.json["nodes"][0]["scale"], rigid.json["nodes"][0]["translation"]) =
        (json!([-1, 1, 1]), json!([0.2, 0, 0]));
    assert_twins("normals", [skinned, rigid]);
}

#[test]
fn flat_normals_and_every_kind_of_tangent_follow_a_morph() {
    let turn = Quat::from_rotation_y(0.5) * Quat::from_rotation_z(1.2);
    let (smooth, map) = (card(2.0), Mat4::from_quat(turn));
    let turned = || bumpy(&card(2.0).transformed(map));
    assert_twins("normals", [morphed(&Mesh { normals: None, ..card(2.0) }, map), turned()]);
    assert_twins("normals", [morphed(&smooth, map), turned()]);
    let mut given = morphed(&smooth, map);
    primitive(&mut given)["attributes"]["TANGENT"] = json!(given.floats(&[Vec3::X.extend(1.0); 4]));
    primitive(&mut given)["targets"][0]["TANGENT"] =
        json!(given.floats(&[turn * Vec3::X - Vec3::X; 4]));
    assert_twins("normals", [given, turned()]);
}

#[test]
fn morphs_change_colours_and_uvs() {
    let painted = |color: Vec4, shift: Vec2| {
        let (mut gltf, mut mesh) = (Gltf::new(), card(2.0));
        mesh.uvs.iter_mut().flatten().for_each(|uv| *uv += shift);
        let ramp = gltf.texture([16; 2], |x, y| [x as u8 * 16, y as u8 * 16, 255, 255]);
        let material = Material { base_color_texture: Some(ramp), ..Material::default() };
        gltf.add(&Mesh { colors: Some(vec![color; 4]), ..mesh }, &material);
        gltf
    };
    let mut gltf = painted(Vec4::new(1.0, 0.0, 1.0, 1.0), Vec2::ZERO);
    let targets = json!([
        { "COLOR_0": gltf.floats(&[Vec3::new(-1.0, 2.0, -2.0); 4]) },
        { "TEXCOORD_0": gltf.floats(&[Vec2::new(0.25, 0.5); 4]) },
    ]);
    (primitive(&mut gltf)["targets"], gltf.json["nodes"][0]["weights"]) =
        (targets, json!([0.5, 1]));
    assert_twins("albedo", [gltf, painted(Vec4::new(0.5, 1.0, 0.0, 1.0), Vec2::new(0.25, 0.5))]);
}

#[test]
fn generated_tangents_follow_a_texture_transform() {
    for (scale, rotation) in [(Vec2::new(1.0, -1.0), 0.0), (Vec2::new(2.0, 3.0), 1.0f32)] {
        let (mut transformed, mut baked) = (bumpy(&card(2.0)), card(2.0));
        transformed.json["materials"][0]["normalTexture"]["extensions"] =
            json!({ "KHR_texture_transform": { "scale": scale, "rotation": rotation } });
        baked
            .uvs
            .iter_mut()
            .flatten()
            .for_each(|uv| *uv = Vec2::from_angle(-rotation).rotate(*uv * scale));
        assert_twins("normals", [transformed, bumpy(&baked)]);
    }
}

/// A card whose texels are red or green by turns, behind a sampler with these filters.
fn chequered(mesh: &Mesh, side: u32, [mag, min]: [u32; 2]) -> Gltf {
    let mut gltf = Gltf::new();
    let texel = |x: u32, y: u32| {
        if (x + y).is_multiple_of(2) { [255, 0, 0, 255] } else { [0, 255, 0, 255] }
    };
    let texture = gltf.texture([side; 2], texel);
    gltf.filter(texture, mag, min);
    gltf.add(mesh, &Material { base_color_texture: Some(texture), ..Material::default() });
    gltf
}

const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;

#[test]
fn uvs_keep_their_precision_under_an_enlarging_transform() {
    const SCALE: f32 = 1000.0;
    let mut small = card(2.0);
    small.uvs.iter_mut().flatten().for_each(|uv| *uv /= SCALE);
    let mut transformed = chequered(&small, 16, [NEAREST; 2]);
    transformed.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({ "KHR_texture_transform": { "scale": [SCALE, SCALE] } });
    assert_twins("albedo", [transformed, chequered(&card(2.0), 16, [NEAREST; 2])]);
}

#[test]
fn samplers_blend_only_what_they_are_told_to() {
    let mut rig = Rig::new(32, 32);
    rig.camera = Camera::look_at(Vec3::new(0.1, 0.2, 1.5), Vec3::ZERO, 0.8);
    let mut reds = |side, filters| {
        rig.renderer.scene.clear();
        rig.spawn(&cook_as(
            &chequered(&card(2.0), side, filters),
            nanomesh_cooker::TextureFamily::Bc,
        ));
        Vec::from_iter(rig.picture("albedo").iter().map(|pixel| pixel.x))
    };
    let count = |reds: &[f32], range: std::ops::Range<f32>| {
        reds.iter().filter(|it| range.contains(it)).count()
    };
    for (side, min) in [(70, NEAREST), (256, NEAREST), (10, 9984), (10, 9986)] {
        let reds = reds(side, [NEAREST, min]);
        assert!(
            count(&reds, 0.001..0.999) == 0 && (300..724).contains(&count(&reds, 0.5..2.0)),
            "{side}"
        );
    }
    // Mips are the mean of the two colours.
    assert!(count(&reds(256, [LINEAR, LINEAR]), 0.45..0.55) < 512);
    assert_eq!(count(&reds(256, [LINEAR, 9987]), 0.45..0.55), 1024);
}
