//! Textured surfaces against a plain forward rendering, and the streaming of mips.

use std::collections::BTreeSet;
use std::f32::consts::PI;

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use nanomesh_cooker::TextureFamily;
use nanomesh_fixtures::{Gltf, Material, Mesh, solids};
use nanomesh_runtime::format::Pack;
use nanomesh_runtime::{Asset, Camera, Headless, Light, LightingSettings, Renderer, Sky, View};

use crate::materials::{card, show};
use crate::reference::{Caster, placed};
use crate::rig::{PROFILES, Rig, assert_near, cook, cook_as, open};

fn waves(x: u32, y: u32) -> [u8; 4] {
    let wave = |at: u32, period: f32| (128.0 + 100.0 * (at as f32 * 2.0 * PI / period).sin()) as u8;
    [wave(x, 32.0), wave(y, 16.0), wave(x + y, 8.0), 255]
}

fn textured(mesh: &Mesh, side: u32) -> Gltf {
    let mut gltf = Gltf::new();
    let base_color_texture = Some(gltf.texture([side; 2], waves));
    gltf.add(mesh, &Material { base_color_texture, ..Material::matte([1.0; 3]) });
    gltf
}

/// Trilinear filtering of a pack's first texture, which must be square, sRGB and uncompressed.
struct Trilinear(Vec<Vec<Vec3>>);

impl Trilinear {
    fn new(pack: &Pack) -> Self {
        let linear = |byte: u8| match f32::from(byte) / 255.0 {
            dark if dark <= 0.04045 => dark / 12.92,
            bright => ((bright + 0.055) / 1.055).powf(2.4),
        };
        let texels = |bytes: Vec<u8>| {
            bytes.chunks(4).map(|t| Vec3::from([t[0], t[1], t[2]].map(linear))).collect()
        };
        Self(
            pack.table().textures[0]
                .mips
                .iter()
                .map(|mip| texels(pack.read_blob(mip).unwrap()))
                .collect(),
        )
    }

    fn sample(&self, uv: Vec2, footprint: f32) -> Vec3 {
        let level = (footprint * self.0[0].len().isqrt() as f32)
            .log2()
            .clamp(0.0, (self.0.len() - 1) as f32);
        self.bilinear(level as usize, uv)
            .lerp(self.bilinear(level.ceil() as usize, uv), level.fract())
    }

    fn bilinear(&self, mip: usize, uv: Vec2) -> Vec3 {
        let side = self.0[mip].len().isqrt() as i32;
        let at = uv * side as f32 - 0.5;
        let (corner, share) = (at.floor().as_ivec2(), at - at.floor());
        let texel =
            |x: i32, y: i32| self.0[mip][(y.rem_euclid(side) * side + x.rem_euclid(side)) as usize];
        let row = |y| texel(corner.x, y).lerp(texel(corner.x + 1, y), share.x);
        row(corner.y).lerp(row(corner.y + 1), share.y)
    }
}

#[test]
fn a_textured_scene_matches_a_forward_rendering_of_its_source() {
    let mesh = solids::surface(96, 96, |at| {
        let (sine, cosine) = (at.x * 2.4 - 1.2).sin_cos();
        (
            Vec3::new(sine * 2.0, 2.0 - at.y * 4.0, cosine - 1.0),
            Vec3::new(sine, 0.0, cosine * 2.0).normalize(),
        )
    });
    let (bytes, mut rig) = (cook(&textured(&mesh, 128)), Rig::new(128, 96));
    let (texture, light) = (Trilinear::new(&open(&bytes)), Vec3::new(0.3, 0.2, 1.0).normalize());
    rig.spawn(&bytes);
    rig.renderer.scene.add_light(Light::sun(-light, Vec3::splat(PI)));
    rig.renderer.settings.pixel_error = 1.0;
    for distance in [2.2, 5.0] {
        rig.look(Vec3::new(0.2, 0.4, distance), Vec3::ZERO);
        let caster = Caster { camera: rig.camera, size: rig.view.size() };
        let triangles = placed(mesh.triangles(), glam::Affine3A::IDENTITY, false);
        let forward = |pixel: Vec2, triangle: usize| {
            let corners = [0, 1, 2].map(|corner| mesh.indices[3 * triangle + corner] as usize);
            let blend = |values: [Vec3; 3], at| {
                Mat3::from_cols(values[0], values[1], values[2])
                    * caster.meet(at, triangles[triangle].corners).1
            };
            let uv = |at| {
                blend(corners.map(|v| mesh.uvs.as_ref().unwrap()[v].extend(0.0)), at).truncate()
            };
            let normal =
                blend(corners.map(|v| mesh.normals.as_ref().unwrap()[v]), pixel).normalize();
            let footprint = uv(pixel + Vec2::X)
                .distance(uv(pixel))
                .max(uv(pixel + Vec2::Y).distance(uv(pixel)));
            texture.sample(uv(pixel), footprint) * normal.dot(light).max(0.0)
        };
        let hits = caster.cast(&triangles);
        for profile in PROFILES {
            rig.renderer.settings.profile = profile;
            let errors = (0..)
                .zip(rig.picture("lit"))
                .filter(|(_, pixel)| pixel.w > 0.0)
                .filter_map(|(at, pixel): (usize, Vec4)| {
                    let expected = forward(
                        Vec2::new((at % 128) as f32, (at / 128) as f32) + 0.5,
                        hits[at]?.triangle,
                    );
                    Some((pixel.truncate() - expected).abs().max_element())
                });
            let errors = Vec::from_iter(errors);
            let (mean, worst) = (
                errors.iter().sum::<f32>() / errors.len() as f32,
                errors.iter().fold(0.0, |a, &b| b.max(a)),
            );
            assert!(
                errors.len() > 3000 && mean < 0.04 && worst < 0.25,
                "mean {mean}, worst {worst}"
            );
        }
    }
}

#[test]
fn gradients_have_no_seam_at_triangle_or_tile_edges() {
    let mut rig = Rig::new(96, 96);
    rig.renderer.settings.pixel_error = 0.0;
    // Nearly from above: anisotropic filters jump at the least change of a slanted footprint.
    rig.look(Vec3::new(0.3, 6.0, 0.8), Vec3::ZERO);
    let [whole, diced] = [1, 37].map(|cells| {
        rig.renderer.scene.clear();
        rig.spawn(&cook(&textured(&solids::plane(Vec2::splat(8.0), cells, cells), 256)));
        rig.picture("albedo")
    });
    let both = whole.iter().zip(&diced).filter(|(a, b)| a.w > 0.0 && b.w > 0.0);
    assert!(both.clone().count() > 4000);
    both.for_each(|(a, b)| assert_near(*a, b.truncate(), 0.02));
}

#[test]
fn every_map_has_its_meaning_on_both_sides_and_in_a_mirror() {
    let mut rig = Rig::new(17, 17);
    let maps = |gltf: &mut Gltf| Material {
        normal_texture: Some(gltf.texture([4; 2], |_, _| [189, 209, 204, 255])),
        occlusion_texture: Some(gltf.texture([4; 2], |_, _| [51, 0, 0, 255])),
        emissive_texture: Some(gltf.texture([4; 2], |_, _| [0, 188, 0, 255])),
        metallic_roughness_texture: Some(gltf.texture([4; 2], |_, _| [0, 255, 0, 255])),
        metallic: 1.0,
        emissive: [1.0; 3],
        double_sided: true,
        ..Material::matte([1.0; 3])
    };
    let mut mesh = card(2.0);
    mesh.uvs = Some(mesh.positions.iter().map(|at| Vec2::new(at.x, -at.y)).collect());
    show(&mut rig, &mesh, maps);
    rig.renderer.scene.set_sky(Sky::color(Vec3::ONE));
    let tilted = Vec3::new(0.48, 0.64, 0.6);
    assert_near(rig.middle("lit"), Vec3::new(0.2, 0.7, 0.2), 0.01);
    assert_near(rig.middle("normals"), tilted, 0.02);
    let instance = rig.renderer.scene.instances().next().unwrap().0;
    let mirror = Vec3::new(-1.0, 1.0, 1.0);
    rig.renderer.scene.set_transform(instance, glam::Affine3A::from_scale(mirror)).unwrap();
    assert_near(rig.middle("normals"), tilted * mirror, 0.02);
    rig.look(Vec3::Z * -3.0, Vec3::ZERO);
    assert_near(rig.middle("normals"), -tilted * mirror, 0.02);
}

#[test]
fn block_formats_that_the_device_lacks_are_decoded() {
    let (gltf, mut rig) = (textured(&card(3.0), 64), Rig::new(64, 64));
    let [plain, rest @ ..] =
        [TextureFamily::Rgba, TextureFamily::Bc, TextureFamily::Astc, TextureFamily::Etc2].map(
            |family| {
                rig.renderer.scene.clear();
                rig.spawn(&cook_as(&gltf, family));
                rig.picture("albedo")
            },
        );
    for picture in rest {
        let error = plain.iter().zip(&picture).map(|(a, b)| a.distance(*b)).sum::<f32>() / 4096.0;
        assert!(error > 0.0 && error < 0.25, "{error}");
    }
}

#[test]
fn textures_come_coarse_first_keep_to_their_budget_and_are_shared() {
    const WHOLE: u64 = 256 * 256 * 4 * 4 / 3;
    let (bytes, mut rig) = (cook(&textured(&card(3.0), 256)), Rig::new(64, 64));
    let first = rig.load(&bytes);
    rig.spawn(&bytes);
    rig.spawn(&cook(&textured(&card(1.0).transformed(Mat4::from_translation(Vec3::Z * 9.0)), 512)));
    rig.renderer.settings.upload_bytes = 100_000;
    rig.frame();
    assert!(rig.stats().texture_bytes < 16_000);
    rig.renderer.scene.remove_pack(first).unwrap();
    let sharp = rig.picture("albedo");
    assert!(
        (WHOLE..WHOLE + 8000).contains(&rig.stats().texture_bytes),
        "one copy, and nothing unseen"
    );
    rig.renderer.settings.texture_bytes = WHOLE / 8;
    assert!(rig.picture("albedo") != sharp);
    assert!((WHOLE / 32..=WHOLE / 8).contains(&rig.stats().texture_bytes));
    rig.renderer.settings.texture_bytes = 2 * WHOLE;
    assert!(rig.picture("albedo") == sharp);
}

#[test]
fn sets_of_textures_that_share_a_dispatch_keep_their_own() {
    const CARDS: u32 = 72;
    let mut gltf = Gltf::new();
    for index in 0..CARDS {
        let mut flat = |color: [u8; 4]| Some(gltf.texture([4; 2], |_, _| color));
        let material = Material {
            base_color_texture: flat([3 * index as u8, 255, 0, 255]),
            emissive_texture: flat([0, 0, 3 * index as u8, 255]).filter(|_| index % 12 == 0),
            emissive: [0.0, 0.0, 1.0],
            ..Material::matte([1.0; 3])
        };
        let place = Vec3::new((index % 9) as f32 - 4.0, (index / 9) as f32 - 3.5, -7.0);
        gltf.add(&card(1.0).translated(place), &material);
    }
    // The shared device has the default limits, which leave no room for a second set.
    let gpu = Headless::open(Renderer::device_descriptor).unwrap();
    let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue).unwrap();
    let pack = renderer.scene.add_pack(Asset::from_source("cards", cook(&gltf)).unwrap()).unwrap();
    renderer.scene.spawn(pack, glam::Affine3A::IDENTITY).unwrap();
    renderer.scene.add_light(Light::sun(Vec3::NEG_Z, Vec3::splat(PI)));
    renderer.settings.lighting = LightingSettings::off();
    let [apart, together] = PROFILES.map(|profile| {
        let (mut view, camera) =
            (View::new(64, 64), Camera::look_at(Vec3::Z * 3.0, Vec3::ZERO, 1.0));
        renderer.settings.profile = profile;
        while !renderer.is_settled(&view) {
            gpu.submit(|encoder| {
                renderer.update(encoder);
                renderer.render(encoder, &mut view, &camera).unwrap();
            });
        }
        gpu.read_linear(view.color().unwrap().texture())
    });
    let reds = BTreeSet::from_iter(together.iter().map(|pixel| pixel[0].to_bits()));
    assert!(reds.len() >= CARDS as usize, "only {} colours", reds.len());
    for (apart, together) in apart.into_iter().zip(together) {
        assert_near(together.into(), Vec4::from(apart).truncate(), 2e-3);
    }
}

#[test]
fn only_the_sets_of_textures_in_view_are_shaded() {
    let (mut gltf, mut rig) = (Gltf::new(), Rig::new(9, 9));
    for index in 0..40 {
        let base_color_texture = Some(gltf.texture([1; 2], |_, _| [255, 6 * index, 0, 255]));
        let material = Material { base_color_texture, ..Material::matte([1.0; 3]) };
        gltf.add(&card(1.0).translated(Vec3::X * 10.0 * f32::from(index)), &material);
    }
    rig.spawn(&cook(&gltf));
    rig.picture("albedo");
    for x in [390.0, 0.0, 200.0] {
        rig.look(Vec3::new(x, 0.0, 3.0), Vec3::X * x);
        rig.frame();
        assert_eq!((rig.pixels()[40].x, rig.stats().texture_sets_drawn), (1.0, 1));
    }
}
