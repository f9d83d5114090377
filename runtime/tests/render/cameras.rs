//! Projections of the host's own, and far planes.

use glam::{Affine3A, Mat4, Vec3, Vec4};
use nanomesh_fixtures::{Gltf, Material, Node, solids};
use nanomesh_runtime::Projection;

use crate::rig::{FOV, PROFILES, ROCK, Rig, cook, covered, differing};

const SIDE: usize = 48;

#[test]
fn any_matrix_draws_what_it_says() {
    let mut rig = Rig::new(SIDE as u32, SIDE as u32);
    rig.spawn(&ROCK);
    rig.renderer.settings.pixel_error = 0.0;
    let (camera, reversed) = (rig.camera, rig.camera.clip_from_view(1.0));
    let moved = |picture: &[f32], from: &dyn Fn(usize) -> Option<usize>| {
        let at = |index: usize| Some(picture[index - index % SIDE + from(index % SIDE)?]);
        Vec::from_iter((0..SIDE * SIDE).map(|index| at(index).unwrap_or(0.0)))
    };
    for profile in PROFILES {
        (rig.renderer.settings.profile, rig.camera) = (profile, camera);
        let plain = rig.settled_distances();
        assert!(covered(&plain) > 500);
        let flipped = moved(&plain, &|x| Some(SIDE - 1 - x));
        let mirror = Vec3::new(-1.0, 1.0, 1.0);
        for (matrix, expected) in [
            (glam::camera::rh::proj::directx::perspective(FOV, 1.0, 0.5, 10.0), &plain),
            (
                Mat4::from_translation(Vec3::X * 0.5) * reversed,
                &moved(&plain, &|x| x.checked_sub(SIDE / 4)),
            ),
            (Mat4::from_scale(mirror) * reversed, &flipped),
        ] {
            rig.camera.projection = Projection::Custom(matrix);
            assert!(differing(&rig.settled_distances(), expected, 1e-3) <= 2, "{matrix}");
        }
        rig.camera = camera;
        rig.camera.world_from_view *= Affine3A::from_scale(mirror);
        assert!(differing(&rig.settled_distances(), &flipped, 1e-3) <= 2);
    }
}

#[test]
fn a_mirrored_camera_keeps_the_sides_of_a_leaf() {
    let mut gltf = Gltf::new();
    let leaf = solids::plane(glam::Vec2::ONE, 1, 1);
    gltf.add(&leaf, &Material { double_sided: true, ..Material::matte([1.0; 3]) });
    let mut rig = Rig::new(9, 9);
    rig.spawn(&cook(&gltf));
    rig.look(Vec3::new(0.0, 2.0, 1.0), Vec3::ZERO);
    rig.camera.world_from_view *= Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    assert!(rig.middle("normals").abs_diff_eq(Vec4::Y + Vec4::W, 1e-2));
}

#[test]
fn a_packs_camera_clips_at_its_far_plane() {
    let mut gltf = Gltf::of(&nanomesh_fixtures::shapes::rock(1, 4000));
    gltf.node(Node::camera(Vec3::Z * 3.0, Vec3::ZERO, 50.0));
    let mut rig = Rig::new(SIDE as u32, SIDE as u32);
    rig.renderer.settings.pixel_error = 0.0;
    gltf.json["cameras"][0]["perspective"]["zfar"] = 2.3.into();
    let model = rig.spawn(&cook(&gltf));
    let clipping = rig.renderer.scene.model_camera(model).unwrap();
    for profile in PROFILES {
        (rig.renderer.settings.profile, rig.camera) = (profile, clipping);
        let clipped = rig.settled_distances();
        rig.camera.projection = Projection::Perspective { fov_y: 50f32.to_radians(), near: 0.1 };
        let whole = rig.settled_distances();
        let caster = crate::reference::Caster { camera: rig.camera, size: rig.view.size() };
        let expected = Vec::from_iter(whole.iter().enumerate().map(|(index, &distance)| {
            let pixel = glam::Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) + 0.5;
            if -caster.ray(pixel).1.z * distance < 2.3 { distance } else { 0.0 }
        }));
        assert!((50..covered(&whole) - 50).contains(&covered(&expected)));
        assert!(differing(&clipped, &expected, 1e-3) <= 2);
    }
}
