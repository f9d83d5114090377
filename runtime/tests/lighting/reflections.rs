//! Glossy surfaces mirror the scene with default settings.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Mat4, Vec2, Vec3};
use nanomesh_fixtures::{Gltf, Material, Node, solids};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Profile, Sky};

use super::{GPU, Rig};

#[test]
fn a_polished_floor_mirrors_the_texture_of_what_stands_on_it() {
    for profile in [Profile::Mobile, Profile::Desktop] {
        let mut scene = Gltf::new();
        // As in most assets, a map makes it smooth and its factor is 1.
        let metallic_roughness_texture = Some(scene.texture([4; 2], |_, _| [0, 10, 255, 255]));
        let floor = Material { metallic_roughness_texture, ..Material::metal([1.0; 3], 1.0) };
        scene.add(&solids::plane(Vec2::splat(8.0), 1, 1), &floor);
        // An unlit surface is dark in the voxels, so only the screen can give these colours.
        let halves =
            scene.texture([64; 2], |x, _| if x < 32 { [255, 0, 0, 255] } else { [0, 255, 0, 255] });
        let sign =
            Material { base_color_texture: Some(halves), unlit: true, ..Material::default() };
        let upright = Mat4::from_translation(Vec3::Y) * Mat4::from_rotation_x(FRAC_PI_2);
        scene.add(&solids::plane(Vec2::splat(2.0), 1, 1).transformed(upright), &sign);
        scene.node(Node::camera(Vec3::new(0.0, 1.2, 4.5), Vec3::ZERO, 60.0));
        let mut rig = Rig::new(&GPU, Gi::Bricks, [128, 96]);
        rig.renderer.settings.profile = profile;
        rig.add(&scene);
        rig.settled();
        for x in [-0.5, 0.5, 1.8] {
            let [seen, mirrored] = [1.0, -1.0].map(|y| rig.at(Vec3::new(x, y, 0.0)));
            assert!(mirrored.abs_diff_eq(seen, 0.15), "{profile:?}: {mirrored} for {seen}");
        }
    }
}

#[test]
fn a_chrome_ball_mirrors_the_wall_behind_the_camera_unless_that_opts_out() {
    let mut scene = Gltf::new();
    scene.add(&solids::sphere(0.5, 64, 32), &Material::metal([1.0; 3], 0.05));
    scene.node(Node::camera(Vec3::Z * 2.0, Vec3::ZERO, 40.0));
    scene.node(Node::sun(Vec3::new(0.8, 0.0, 0.6), 5.0));
    let mut wall = Gltf::new();
    let slab = solids::cuboid(Vec3::new(-2.0, -2.0, 3.0), Vec3::new(2.0, 2.0, 3.2));
    wall.add(&slab, &Material::matte([0.8, 0.0, 0.0]));
    let mut rig = Rig::new(&GPU, Gi::Bricks, [96, 96]);
    let wall = rig.add(&wall);
    rig.add(&scene);
    rig.renderer.scene.set_sky(Sky::color(Vec3::Z));
    rig.settled();
    let (middle, rim) = (Vec3::Z * 0.5, Vec3::new(0.35, 0.0, 0.35));
    let sunlit_red = Vec3::X * 0.8 * 5.0 * 0.6 / PI;
    assert!(rig.at(middle).abs_diff_eq(sunlit_red, 0.1), "{}", rig.at(middle));
    assert!(rig.at(rim).abs_diff_eq(Vec3::Z, 0.1), "{}", rig.at(rim));
    let instance = rig.renderer.scene.model_instances(wall)[0];
    rig.renderer.scene.set_affects_gi(instance, false).unwrap();
    rig.settled();
    assert!(rig.at(middle).abs_diff_eq(Vec3::Z, 0.1), "{}", rig.at(middle));
}
