//! Temporal anti-aliasing.

use glam::{Affine3A, Mat4, Vec3};
use nanomesh_fixtures::{Gltf, Material, solids};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Camera, ModelId};

use super::{GPU, Rig, assert_near};

/// A tilted square that glows with 1 on black.
fn square() -> (Rig, ModelId) {
    let mut scene = Gltf::new();
    let slab = solids::cuboid(Vec3::new(-0.5, -0.5, 0.0), Vec3::new(0.5, 0.5, 0.001));
    scene.add(&slab.transformed(Mat4::from_rotation_z(0.2)), &Material::emitter([1.0; 3]));
    let mut rig = Rig::new(&GPU, Gi::Off, [96, 64]);
    let model = rig.add(&scene);
    rig.camera = Camera::look_at(Vec3::Z * 3.0, Vec3::ZERO, 0.8);
    rig.lighting().offline = false;
    (rig, model)
}

#[test]
fn edges_get_their_coverage_unless_it_is_turned_off() {
    let (mut rig, _) = square();
    let [smooth, hard] = [true, false].map(|taa| {
        rig.lighting().taa = taa;
        rig.settled()
    });
    let partial =
        |pixels: &[Vec3]| pixels.iter().filter(|pixel| (0.1..0.9).contains(&pixel.x)).count();
    assert!(partial(&smooth.pixels) > 60 && partial(&hard.pixels) == 0);
    assert_near(smooth.mean(), hard.mean(), 0.02);
}

#[test]
fn a_moving_object_leaves_no_trail() {
    let (mut rig, model) = square();
    rig.settled();
    for step in 1..=10 {
        rig.renderer
            .scene
            .move_model(model, Affine3A::from_translation(Vec3::X * 0.1 * step as f32))
            .unwrap();
        rig.frame();
    }
    let (moving, still) = (rig.picture(), rig.settled());
    // An edge may differ by the coverage of a few samples. Nothing else may differ at all.
    let edge = |at: usize| {
        let around = (0..9).map(|i| still.pixels[at + i % 3 + i / 3 * 96 - 97].x);
        around.clone().any(|value| value < 0.99) && around.clone().any(|value| value > 0.01)
    };
    for at in 97..96 * 63 - 1 {
        let difference = (moving.pixels[at].x - still.pixels[at].x).abs();
        assert!(difference <= if edge(at) { 0.4 } else { 0.01 }, "{difference} at {at}");
    }
    assert_near(moving.mean(), still.mean(), 0.02);
}
