//! Shadow maps and their cache.

use glam::{Affine3A, Vec2, Vec3};
use nanomesh_fixtures::{Alpha, Gltf, Material, Node, character, rooms, shapes, solids};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Camera, Light, ModelId, Player};

use super::{GPU, Rig, assert_near, measure, rig};

/// A white ground, seen from the side and above, with no light yet.
fn yard() -> Rig {
    let mut scene = rooms::ground(40.0, 1.0);
    scene.node(Node::camera(Vec3::new(0.0, 4.0, 6.0), Vec3::ZERO, 50.0));
    let mut rig = rig(Gi::Off, &scene);
    rig.lighting().taa = false;
    rig
}

/// A level square of side 2 that floats at height 2.
fn add_awning(rig: &mut Rig, material: impl FnOnce(&mut Gltf) -> Material) -> ModelId {
    let mut awning = Gltf::new();
    let material = material(&mut awning);
    awning.add(&solids::plane(Vec2::splat(2.0), 1, 1).translated(Vec3::Y * 2.0), &material);
    rig.add(&awning)
}

fn lights() -> [Light; 3] {
    let (above, candela) = (Vec3::new(0.2, 8.0, 0.1), Vec3::splat(200.0));
    let spot = Light::spot(above, Vec3::NEG_Y, candela, [0.6, 0.7]);
    [Light::sun(Vec3::new(0.01, -1.0, 0.02), Vec3::splat(3.0)), Light::point(above, candela), spot]
}

#[test]
fn every_kind_of_light_casts_the_solid_half_of_a_mask() {
    for light in lights() {
        let mut rig = yard();
        rig.renderer.scene.add_light(light);
        let points = [-0.6, 0.6, 2.5].map(|x| Vec3::X * x);
        rig.settled();
        let open = points.map(|point| rig.at(point).x);
        add_awning(&mut rig, |gltf| {
            let half = gltf.texture([64, 64], |x, _| [255, 255, 255, if x < 32 { 255 } else { 0 }]);
            Material {
                alpha: Alpha::Mask(0.5),
                base_color_texture: Some(half),
                ..Material::default()
            }
        });
        rig.settled();
        assert!(open[0] > 0.5 && rig.at(points[0]).x < 0.01, "{light:?}");
        (1..3).for_each(|i| assert_near(rig.at(points[i]).x, open[i], 0.01));
    }
}

#[test]
fn a_point_light_shadows_in_all_six_directions() {
    let mut scene = super::room(&Material::matte([1.0; 3]));
    let (lamp, sides) = (Vec3::Y * 1.5, Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]));
    let blockers = sides.clone().map(|side| solids::cube(0.15).translated(lamp + side * 0.5));
    scene.add(&blockers.collect(), &Material::default());
    let mut rig = rig(Gi::Off, &scene);
    rig.renderer.scene.add_light(Light::point(lamp, Vec3::splat(10.0)));
    for side in sides {
        let (wall, across) =
            (lamp + side * Vec3::new(2.0, 1.5, 2.0), side.any_orthonormal_vector());
        rig.camera = Camera::look_at(lamp + across * 0.4, wall, 1.4);
        rig.settled();
        assert!(rig.at(wall).x < 0.01 && rig.at(wall + across * 0.8).x > 0.3, "{side}");
    }
}

#[test]
fn a_still_scene_redraws_nothing_and_a_move_only_what_it_touches() {
    for light in lights() {
        let mut rig = yard();
        let lamp = rig.renderer.scene.add_light(light);
        let awning = add_awning(&mut rig, |_| Material::default());
        rig.settled();
        rig.camera = Camera::look_at(rig.camera.eye(), Vec3::X, 0.9);
        rig.frame();
        assert_eq!(rig.stats().lighting.shadow_maps_redrawn, 0);

        rig.renderer.scene.move_model(awning, Affine3A::from_translation(Vec3::X * 0.7)).unwrap();
        rig.frame();
        let (patched, touched) = (rig.picture(), rig.stats().lighting.shadow_texels_redrawn);
        rig.renderer.scene.remove_light(lamp).unwrap();
        rig.renderer.scene.add_light(light);
        rig.frame();
        assert!(
            touched > 0 && touched * 5 < rig.stats().lighting.shadow_texels_redrawn,
            "{light:?}"
        );
        assert!(patched.share_differing(&rig.picture(), 0.02) < 0.001);
    }
}

#[test]
fn the_shadow_of_a_skinned_figure_follows_its_pose() {
    let mut rig = yard();
    rig.renderer.scene.add_light(Light::sun(Vec3::new(0.3, -0.3, 1.0), Vec3::splat(9.0)));
    let bare = rig.settled();
    let figure = rig.add(&character::character(4000, 1));
    // Behind the camera's picture, so that only its shadow shows.
    let place = Affine3A::from_translation(Vec3::new(-5.0, 0.0, -16.0))
        * Affine3A::from_scale(Vec3::splat(3.5));
    rig.renderer.scene.move_model(figure, place).unwrap();
    rig.camera = Camera::look_at(Vec3::new(0.0, 9.0, -3.0), Vec3::new(0.0, 0.0, -3.1), 1.2);
    let [first, second] = [0.0, 0.5].map(|time| {
        rig.renderer.scene.animate(figure, &Player::looping(0).at(time)).unwrap();
        rig.settled()
    });
    assert!(first.mean() < 0.97 * bare.pixels.last().unwrap().x);
    assert!(first.share_differing(&second, 0.2) > 0.02);
}

#[test]
fn coarse_casters_leave_no_blotches_on_a_fine_receiver() {
    let mut scene = Gltf::new();
    scene.add(&shapes::terrain(1, [0, 0], 256, 0.02), &Material::matte([1.0; 3]));
    scene.node(Node::sun(Vec3::new(1.0, -1.0, 0.3), 4.0));
    scene.node(Node::camera(Vec3::new(0.5, 0.15, 0.7), Vec3::new(0.5, 0.0, 0.5), 50.0));
    let mut rig = rig(Gi::Off, &scene);
    let shadowed = rig.settled();
    rig.lighting().shadows.enabled = false;
    assert_eq!(shadowed.share_differing(&rig.settled(), 0.02), 0.0);
}

#[test]
fn coarse_shadows_take_a_quarter_of_the_triangles_and_look_the_same() {
    let (triangles, pixels) =
        measure::coarse_shadows(&mut Rig::new(&GPU, Gi::Off, [192, 108]), 50_000);
    println!("{triangles} of the triangles, {pixels} of the pixels");
    assert!(triangles <= 0.25 && pixels < 0.01);
}
