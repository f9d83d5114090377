//! Vertex hooks and fades.

use glam::{Affine3A, Vec2, Vec3, Vec4};
use nanomesh_fixtures::{Gltf, Material, rooms, shapes, solids};
use nanomesh_runtime::format::{MapKind, MaterialId};
use nanomesh_runtime::{
    Bindings, Displacement, Error, HookError, Light, ModelId, Projection, VertexHookId,
};

use crate::hooks::uniform;
use crate::rig::{GPU, PROFILES, ROCK, Rig, assert_near, cook, covered, differing};

/// Shifts by the first three values for each second, and makes waves as high as the fourth.
const HOOK: &str = "
    import package::hook_inputs::Vertex;
    @group(2) var<uniform> gain: vec4f;
    fn displace(vertex: Vertex) -> vec3f {
        let wave = vertex.values.w * sin(3.0 * (vertex.position.x - vertex.origin.x));
        return (vertex.values.xyz * vertex.time + vec3f(0.0, wave, 0.0)) * gain.x;
    }";
const LIMITS: Displacement = Displacement { largest: 4.0, wavelength: 2.0 };
const SIDE: u32 = 64;

fn gain(value: f32) -> Bindings {
    Bindings::new().with("gain", &uniform([value; 4]))
}

/// One test, since each new set of vertex hooks has all that reads vertices compiled again.
#[test]
fn a_vertex_hook_moves_what_is_drawn_culled_shaded_and_shadowed() {
    let mut rig = Rig::new(SIDE, SIDE);
    let hook = rig.renderer.add_vertex_hook(HOOK, gain(1.0), LIMITS).unwrap();
    for profile in PROFILES {
        for check in [shifts, makes_waves, moves_a_far_field, has_motion_and_a_shadow] {
            rig.renderer.scene.clear();
            rig.renderer.scene.set_time(1.0);
            rig.renderer.settings.profile = profile;
            check(&mut rig, hook);
        }
    }
    rig.renderer.scene.clear();
    rig.look(Vec3::Z * 3.0, Vec3::ZERO);
    let rock = rig.spawn(&ROCK);
    let shown = covered(&rig.settled_distances());
    push(&mut rig, rock, hook, Vec4::X * 4.0);
    assert_eq!(covered(&rig.settled_distances()), 0);
    rig.renderer.rebind_hook(hook, gain(f32::NAN)).unwrap();
    assert!(covered(&rig.settled_distances()).abs_diff(shown) < 20);
    rig.renderer.rebind_hook(hook, gain(1.0)).unwrap();
    rig.renderer.remove_hook(hook).unwrap();
    assert_eq!(covered(&rig.settled_distances()), shown);
}

fn push(rig: &mut Rig, model: ModelId, hook: VertexHookId, values: Vec4) {
    rig.renderer.scene.set_vertex_hook(model, Some(hook)).unwrap();
    rig.renderer.scene.set_hook_values(model, values).unwrap();
}

/// From outside the frustum, and no farther than the limit.
fn shifts(rig: &mut Rig, hook: VertexHookId) {
    rig.look(Vec3::Z * 3.0, Vec3::ZERO);
    rig.renderer.settings.pixel_error = 0.0;
    let rock = rig.spawn(&ROCK);
    let expected = rig.settled_distances();
    rig.renderer.scene.move_model(rock, Affine3A::from_translation(Vec3::X * -4.0)).unwrap();
    assert_eq!(covered(&rig.settled_distances()), 0);
    push(rig, rock, hook, Vec4::X * 9.0);
    assert!(differing(&rig.settled_distances(), &expected, 1e-3) <= 2);
    rig.renderer.settings.pixel_error = 1.0;
    // Four units are under half of a pixel there.
    rig.look(Vec3::Z * 50.0, Vec3::ZERO);
    rig.camera.projection = Projection::Orthographic { height: 600.0, near: 0.0, far: 99.0 };
    rig.renderer.scene.move_model(rock, Affine3A::from_scale(Vec3::splat(40.0))).unwrap();
    let far = rig.settled_distances();
    rig.renderer.scene.set_hook_values(rock, Vec4::ZERO).unwrap();
    assert!(covered(&far) > 20 && far == rig.settled_distances());
}

/// The flat sheet alone would be drawn with a few triangles.
fn makes_waves(rig: &mut Rig, hook: VertexHookId) {
    let sea = rig.spawn(&cook(&Gltf::of(&solids::plane(Vec2::splat(8.0), 128, 128))));
    rig.renderer.scene.move_model(sea, Affine3A::from_translation(Vec3::X)).unwrap();
    push(rig, sea, hook, Vec4::W * 0.3);
    rig.look(Vec3::Y * 5.0, Vec3::ZERO);
    rig.camera.projection = Projection::Orthographic { height: 4.0, near: 0.0, far: 9.0 };
    let (distances, normals) = (rig.settled_distances(), rig.picture("normals"));
    let pixel = 4.0 / SIDE as f32;
    for (index, (distance, normal)) in (0..).zip(distances.iter().zip(normals)) {
        let angle = 3.0 * (((index % SIDE) as f32 + 0.5) * pixel - 3.0);
        assert!((5.0 - distance - 0.3 * angle.sin()).abs() < pixel, "{index}: {distance}");
        let expected = Vec3::new(-0.9 * angle.cos(), 1.0, 0.0).normalize();
        assert!(normal.truncate().dot(expected) > 0.995, "{index}: {normal}");
    }
}

fn moves_a_far_field(rig: &mut Rig, hook: VertexHookId) {
    let crown = rig.spawn(&cook(&Gltf::of(&shapes::crown(1, 4000))));
    rig.look(Vec3::Z * 20.0, Vec3::ZERO);
    let expected = rig.settled_distances();
    rig.renderer.scene.move_model(crown, Affine3A::from_translation(Vec3::Y * -3.0)).unwrap();
    push(rig, crown, hook, Vec4::Y * 3.0);
    rig.renderer.settings.pixel_error = 40.0;
    let moved = rig.settled_distances();
    rig.renderer.settings.pixel_error = 1.0;
    assert!(rig.stats().voxels_rasterized > 0);
    let middle = |picture: &[f32]| {
        let rows = (0..).zip(picture).filter(|(_, it)| **it > 0.0).map(|(index, _)| index / SIDE);
        rows.sum::<u32>() as f32 / covered(picture) as f32
    };
    assert!((middle(&moved) - middle(&expected)).abs() < 1.5);
}

/// A roof over a floor, seen from above, with the sun at 45 degrees.
fn roofed_floor(rig: &mut Rig) -> ModelId {
    rig.spawn(&cook(&rooms::ground(20.0, 1.0)));
    let mut roof = Gltf::new();
    roof.add(
        &solids::plane(Vec2::splat(2.0), 1, 1).translated(Vec3::Y * 2.0),
        &Material::emitter([9.0; 3]),
    );
    rig.renderer.scene.add_light(Light::sun(Vec3::new(0.0, -1.0, 1.0), Vec3::splat(3.0)));
    rig.renderer.settings.lighting.shadows.enabled = true;
    rig.look(Vec3::Y * 9.0, Vec3::ZERO);
    rig.camera.projection = Projection::Orthographic { height: 8.0, near: 0.0, far: 20.0 };
    rig.spawn(&cook(&roof))
}

fn at(picture: &[Vec4], x: f32, z: f32) -> Vec4 {
    let [x, y] = [x, z].map(|it| ((it / 8.0 + 0.5) * SIDE as f32) as u32);
    picture[(y * SIDE + x) as usize]
}

fn has_motion_and_a_shadow(rig: &mut Rig, hook: VertexHookId) {
    let roof = roofed_floor(rig);
    push(rig, roof, hook, Vec4::X);
    let lit = rig.picture("lit");
    assert!(at(&lit, 1.5, 2.0).x < 0.01 && at(&lit, 2.5, 2.0).x > 0.5);
    rig.renderer.settings.motion_vectors = true;
    rig.frame();
    rig.renderer.scene.set_time(3.0);
    rig.frame();
    let motion = GPU.read_linear(rig.view.motion().unwrap().texture());
    let motion = Vec::from_iter(motion.into_iter().map(Vec4::from));
    assert!(at(&motion, 3.0, 0.0).abs_diff_eq(Vec4::X * -0.25, 1e-3), "{}", at(&motion, 3.0, 0.0));
    assert_eq!(at(&motion, 0.0, 0.0), Vec4::ZERO);
    rig.renderer.settings.motion_vectors = false;
    // The clock keeps running, so the maps never catch up whole.
    for frame in 1..=12 {
        rig.renderer.scene.set_time(3.0 - frame as f32 / 6.0);
        rig.frame();
    }
    let lit = rig.pixels();
    assert!(at(&lit, 1.0, 2.0).x < 0.01 && at(&lit, 3.0, 2.0).x > 0.5);
    rig.renderer.scene.set_time(3.0);
    let lit = rig.picture("lit");
    assert!(at(&lit, 1.5, 2.0).x > 0.5 && at(&lit, 2.5, 2.0).x < 0.01);
}

#[test]
fn a_vertex_hook_that_could_not_be_drawn_with_is_refused() {
    let mut rig = Rig::new(1, 1);
    let mut add = |source: &str, limits| rig.renderer.add_vertex_hook(source, gain(1.0), limits);
    assert!(matches!(
        add(HOOK, Displacement { largest: f32::NAN, ..LIMITS }),
        Err(Error::Invalid(_))
    ));
    assert!(matches!(add("", LIMITS), Err(Error::Hook(HookError::Compile(_)))));
    let by_view = HOOK.replace("gain.x", "package::view::view.eye.x");
    assert!(matches!(add(&by_view, LIMITS), Err(Error::Hook(HookError::Private("view")))));
    let added = [(); 3].map(|()| add(HOOK, LIMITS).unwrap());
    assert!(matches!(add(HOOK, LIMITS), Err(Error::Hook(HookError::TooManyResources))));
    added.into_iter().for_each(|hook| rig.renderer.remove_hook(hook).unwrap());
}

#[test]
fn a_faded_model_shows_its_share_of_pixels_and_all_of_its_shadow() {
    let mut rig = Rig::new(SIDE, SIDE);
    let roof = roofed_floor(&mut rig);
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        for fade in [0.0, 0.25, 0.75, 1.0] {
            rig.renderer.scene.set_fade(roof, fade).unwrap();
            let lit = rig.picture("lit");
            let count = |test: fn(f32) -> bool| lit.iter().filter(|it| test(it.x)).count() as f32;
            assert!((count(|it| it > 5.0) / 256.0 - (1.0 - fade)).abs() < 0.03, "{fade}");
            let shadow = [-0.8, 0.0, 0.8].map(|offset| at(&lit, offset, 2.0 + offset).x);
            assert!(shadow.iter().all(|&it| it < 0.01), "{fade}: {shadow:?}");
        }
    }
}

#[test]
fn a_materials_textures_are_swapped_for_another_packs_or_the_hosts() {
    let card = |texel: fn(u32, u32) -> [u8; 4]| {
        let mut gltf = Gltf::new();
        let base_color_texture = Some(gltf.texture([8, 8], texel));
        gltf.add(
            &solids::plane(Vec2::ONE, 1, 1),
            &Material { base_color_texture, ..Default::default() },
        );
        cook(&gltf)
    };
    let mut rig = Rig::new(9, 9);
    rig.look(Vec3::Y, Vec3::ZERO);
    let packs = [card(|x, _| [255, 0, x as u8, 255]), card(|x, _| [0, 255, x as u8, 255])]
        .map(|it| rig.load(&it));
    rig.place(packs[0], Affine3A::IDENTITY);
    let [red, green] =
        packs.map(|pack| rig.renderer.scene.pack_material(pack, MaterialId(0)).unwrap());
    let [own, others] = [red, green].map(|key| rig.renderer.scene.texture(key, MapKind::BaseColor));
    let black = nanomesh_runtime::HostTexture::new(&GPU.target(glam::UVec2::ONE)).unwrap();
    let black = rig.renderer.scene.add_texture(black);
    for (texture, expected) in
        [(Some(black), Vec3::ZERO), (own, Vec3::X), (None, Vec3::ONE), (others, Vec3::Y)]
    {
        rig.renderer.scene.set_texture(red, MapKind::BaseColor, texture).unwrap();
        assert_near(rig.middle("albedo"), expected, 0.01);
    }
    rig.renderer.scene.remove_pack(packs[1]).unwrap();
    assert_near(rig.middle("albedo"), Vec3::ONE, 0.01);
    rig.renderer.scene.remove_texture(black).unwrap();
    assert!(rig.renderer.scene.set_texture(red, MapKind::BaseColor, Some(black)).is_err());
}
