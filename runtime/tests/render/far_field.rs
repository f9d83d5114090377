//! The far field: what it costs, that it looks like the source, and when it gives way to the parts.

use std::sync::LazyLock;

use glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4};
use nanomesh_fixtures::{
    Alpha, Channel, Gltf, Keys, Material, Node, character, rooms, shapes, solids,
};
use nanomesh_runtime::format::{MaterialId, Pose};
use nanomesh_runtime::{Camera, Light, ModelId, Player, Scene};

use crate::rig::{Bytes, GPU, PROFILES, Rig, assert_near, cook, covered, differing};

const RED: [f32; 3] = [0.8, 0.1, 0.1];
const BLUE: [f32; 3] = [0.1, 0.1, 0.8];

/// Two balls of small cubes, red on the left and blue on the right, of 20 meshes each. A clip
/// lifts the blue ones by 3 in a second.
static BALLS: LazyLock<Bytes> = LazyLock::new(|| {
    let mut gltf = Gltf::new();
    let pivots = [-1.2, 1.2].map(|x| gltf.node(Node::default().at(Vec3::X * x)));
    for (pivot, color) in pivots.into_iter().zip([RED, BLUE]) {
        let material = gltf.material(&Material::matte(color));
        for seed in 0..20 {
            let mesh = gltf.mesh("cubes", &[(&shapes::pile(seed, 100), Some(material))]);
            gltf.node(Node::mesh(mesh).under(pivot));
        }
    }
    let keys = Keys::Translation(vec![Vec3::X * 1.2, Vec3::new(1.2, 3.0, 0.0)]);
    gltf.clip("lift", &[Channel::linear(pivots[1], vec![0.0, 1.0], keys)]);
    cook(&gltf)
});

impl Rig {
    /// Looks along -Z at `target`, from so far that a unit spans `pixels`.
    fn look_from_afar(&mut self, target: Vec3, pixels: f32) {
        let distance = self.view.size().y as f32 / pixels * 10.0;
        self.camera = Camera::look_at(target + Vec3::Z * distance, target, 2.0 * 0.05f32.atan());
    }

    /// The mean of a mode's picture at a pixel error, over camera shifts of less than a pixel.
    fn mean(&mut self, mode: &str, target: Vec3, pixels: f32, pixel_error: f32) -> Vec4 {
        self.renderer.settings.pixel_error = pixel_error;
        let shifted = |step: u32| {
            let shift = (Vec2::new(0.755, 0.570) * step as f32).fract() / pixels;
            self.look_from_afar(target + shift.extend(0.0), pixels);
            let picture = self.picture(mode);
            picture.iter().sum::<Vec4>() / picture.len() as f32
        };
        (0..12).map(shifted).sum::<Vec4>() / 12.0
    }

    /// The area that is covered at a pixel error, in units squared.
    fn cover(&mut self, pixels: f32, pixel_error: f32) -> f32 {
        self.mean("albedo", Vec3::ZERO, pixels, pixel_error).w
            * self.view.size().element_product() as f32
            / (pixels * pixels)
    }

    fn draws_only_voxels(&mut self) -> bool {
        self.settle();
        let stats = self.stats();
        assert!((stats.voxels_rasterized == 0) != (stats.triangles_rasterized == 0), "{stats:?}");
        stats.voxels_rasterized > 0
    }
}

fn balls_from_afar() -> (Rig, ModelId) {
    let mut rig = Rig::new(64, 64);
    let model = rig.spawn(&BALLS);
    rig.look_from_afar(Vec3::ZERO, 6.0);
    (rig, model)
}

#[test]
fn a_model_is_one_cheap_instance_far_away() {
    let (mut rig, _) = balls_from_afar();
    let pictures = PROFILES.map(|profile| {
        rig.renderer.settings.profile = profile;
        // Every instance has its turn to prefetch.
        (0..16).for_each(|_| rig.settle());
        let (distances, stats) = (rig.settled_distances(), rig.stats());
        assert_eq!(
            (stats.instances, stats.visible_instances, stats.triangles_rasterized),
            (40, 1, 0)
        );
        assert!(stats.voxels_rasterized as usize <= 12 * covered(&distances), "{stats:?}");
        rig.assert_culling_is_invisible("voxels");
        distances
    });
    assert!(differing(&pictures[0], &pictures[1], 1e-3) <= covered(&pictures[0]) / 20);
    assert_eq!(rig.renderer.scene.instances().count(), 40);
    rig.look(Vec3::Z * 0.5, Vec3::X);
    assert!(!rig.draws_only_voxels());
}

#[test]
fn the_hand_over_is_gradual_and_keeps_the_cover() {
    let (mut rig, _) = balls_from_afar();
    let mut pixels = 6.0;
    while rig.stats().triangles_rasterized == 0 {
        pixels *= 1.02;
        rig.look_from_afar(Vec3::ZERO, pixels);
        rig.settle();
    }
    // From here on, a finer threshold moves the hand-over and leaves the picture's size alone.
    for profile in PROFILES {
        rig.renderer.settings.profile = profile;
        let frames = [1.03, 0.97, 0.94, 0.91, 0.84].map(|error| {
            rig.renderer.settings.pixel_error = error;
            rig.settled_distances()
        });
        // The pixels that the triangles have taken from the voxels.
        let taken = frames.each_ref().map(|frame| differing(&frames[0], frame, 1e-6));
        assert!(
            taken
                .windows(2)
                .all(|pair| (taken[4] / 10..taken[4] / 2).contains(&(pair[1] - pair[0]))),
            "{taken:?}"
        );
        let covers = frames.each_ref().map(|frame| covered(frame));
        let between = covers[0].min(covers[4]) * 97 / 100..=covers[0].max(covers[4]) * 103 / 100;
        assert!(covers.iter().all(|cover| between.contains(cover)), "{covers:?}");
    }
}

#[test]
fn brightness_and_colour_stay_under_any_sun() {
    let (mut rig, _) = balls_from_afar();
    for direction in [Vec3::NEG_Z, Vec3::NEG_Y, Vec3::new(1.0, -0.5, -0.5)] {
        let sun = rig.renderer.scene.add_light(Light::sun(direction, Vec3::splat(3.0)));
        let [source, far] = [0.0, 1.0].map(|error| rig.mean("lit", Vec3::ZERO, 6.0, error));
        assert!(rig.draws_only_voxels());
        // As displayed, where a gamma of 2.2 applies.
        let share = (far / source).truncate().powf(1.0 / 2.2);
        assert!((share - 1.0).abs().max_element() < 0.1, "{direction}: {far} against {source}");
        rig.renderer.scene.remove_light(sun).unwrap();
    }
}

#[test]
fn an_edited_model_falls_back_to_its_parts_until_the_edit_is_undone() {
    let (mut rig, model) = balls_from_afar();
    let part = rig.renderer.scene.model_instances(model)[7];
    let (pack, home) =
        rig.renderer.scene.instance(part).map(|it| (it.pack, it.world_from_mesh)).unwrap();
    let [red, blue] =
        [0, 1].map(|id| rig.renderer.scene.pack_material(pack, MaterialId(id)).unwrap());
    let rest = Pose::rest(&rig.renderer.scene.pack(pack).unwrap().table().graph);
    type Edit<'a> = &'a dyn Fn(&mut Scene, bool) -> Result<(), nanomesh_runtime::Error>;
    let edits: [Edit; 5] = [
        &|scene, on| scene.set_visible(part, !on),
        &|scene, on| scene.set_transform(part, if on { Affine3A::IDENTITY } else { home }),
        &|scene, on| scene.set_material(part, None, on.then_some(blue)),
        &|scene, on| scene.edit_material(red, |material| material.unlit = on),
        &|scene, on| {
            let (mut pose, node) = (rest.clone(), scene.instance(part).unwrap().node.unwrap().1);
            pose.transforms[node.index()].translation[1] += f32::from(on);
            scene.set_pose(model, &pose)
        },
    ];
    for (number, edit) in edits.iter().enumerate() {
        for on in [true, false] {
            edit(&mut rig.renderer.scene, on).unwrap();
            assert_eq!(rig.draws_only_voxels(), !on, "edit {number}");
        }
    }
    rig.renderer.scene.show_model(model, false).unwrap();
    assert_eq!(covered(&rig.settled_distances()), 0);
    rig.renderer.scene.show_model(model, true).unwrap();
    assert!(rig.draws_only_voxels());
    rig.renderer.scene.remove_instance(part).unwrap();
    assert!(!rig.draws_only_voxels());
    rig.renderer.scene.despawn(model).unwrap();
    assert_eq!(covered(&rig.settled_distances()), 0);
}

#[test]
fn voxels_follow_their_nodes_and_are_picked() {
    let (mut rig, model) = balls_from_afar();
    rig.renderer.scene.animate(model, &Player::once(0).at(0.5)).unwrap();
    rig.renderer
        .scene
        .move_model(model, Affine3A::from_rotation_z(std::f32::consts::FRAC_PI_2))
        .unwrap();
    for (target, color, parts) in
        [(Vec3::new(-1.5, 1.2, 0.0), BLUE, 20..40), (Vec3::Y * -1.2, RED, 0..20)]
    {
        rig.look_from_afar(target, 4.0);
        assert_near(rig.middle("albedo"), color.into(), 0.02);
        assert!(rig.draws_only_voxels());
        let pending = GPU.submit(|encoder| rig.renderer.pick(encoder, &rig.view, [32, 32]));
        let hit = pending.get(&rig.renderer.scene).unwrap().unwrap();
        assert!(hit.far_field && hit.position.distance(target) < 1.4, "{hit:?}");
        assert!(rig.renderer.scene.model_instances(model)[parts].contains(&hit.instance));
    }
}

#[test]
fn voxels_have_motion_vectors() {
    let (mut rig, model) = balls_from_afar();
    rig.renderer.settings.motion_vectors = true;
    rig.look_from_afar(Vec3::X * 1.2, 6.0);
    assert!(rig.draws_only_voxels());
    rig.renderer.scene.move_model(model, Affine3A::from_translation(Vec3::X / 3.0)).unwrap();
    rig.frame();
    let motion = GPU.read_linear(rig.view.motion().unwrap().texture())[32 * 64 + 32];
    assert!((motion[0] * 64.0 + 2.0).abs() < 0.05 && motion[1].abs() < 1e-4, "{motion:?}");
}

#[test]
fn a_skinned_model_is_cheap_and_keeps_its_pose() {
    let mut gltf = character::character(4000, 1);
    gltf.add(
        &shapes::pile(1, 400).transformed(Mat4::from_scale(Vec3::splat(0.1))),
        &Material::default(),
    );
    let mut rig = Rig::new(32, 32);
    let model = rig.spawn(&cook(&gltf));
    rig.renderer.scene.animate(model, &Player::once(0).at(0.5)).unwrap();
    rig.look_from_afar(Vec3::Y * 0.9, 8.0);
    let far = rig.settled_distances();
    assert!(rig.draws_only_voxels() && rig.stats().voxels_rasterized <= 256);
    rig.renderer.settings.pixel_error = 0.0;
    let source = rig.settled_distances();
    let apart = far.iter().zip(&source).filter(|(a, b)| (**a > 0.0) != (**b > 0.0)).count();
    assert!(apart <= covered(&source) / 2, "{apart} of {}", covered(&source));
}

#[test]
fn grilles_and_crowns_keep_their_cover() {
    for mesh in [shapes::grille(40, 0.06), shapes::crown(1, 5000)] {
        let mut gltf = Gltf::new();
        gltf.add(&mesh, &Material { double_sided: true, ..Material::default() });
        let mut rig = Rig::new(96, 96);
        let pack = rig.load(&cook(&gltf));
        rig.place(pack, Affine3A::from_rotation_z(0.3));
        let source = rig.cover(36.0, 0.0);
        for pixels in [36.0, 18.0, 9.0, 4.0] {
            let share = rig.cover(pixels, 1.0) / source;
            assert!((share - 1.0).abs() < 0.15, "{share} at {pixels} pixels a unit");
        }
        assert!(rig.draws_only_voxels());
    }
}

#[test]
fn a_mask_keeps_its_cover_at_full_detail() {
    let mut gltf = Gltf::new();
    let leaf =
        |x: u32, y: u32| shapes::noise(1, Vec3::new(x as f32, y as f32, 0.0) / 12.0, 1) > 0.15;
    let texture = gltf.texture([256; 2], |x, y| [255, 255, 255, 255 * u8::from(leaf(x, y))]);
    let material = Material {
        base_color_texture: Some(texture),
        alpha: Alpha::Mask(0.5),
        double_sided: true,
        ..Material::default()
    };
    let place = |at: u32| {
        Mat4::from_rotation_translation(
            Quat::from_rotation_x(1.5),
            Vec3::new((at % 8) as f32 * 0.257 - 0.9, (at / 8) as f32 * 0.261 - 0.9, 0.0),
        )
    };
    gltf.add(
        &(0..64).map(|at| solids::plane(Vec2::splat(0.25), 1, 1).transformed(place(at))).collect(),
        &material,
    );
    let mut rig = Rig::new(512, 512);
    rig.spawn(&cook(&gltf));
    let near = rig.cover(230.0, 0.0);
    for profile in PROFILES {
        (rig.renderer.settings.profile, rig.view) = (profile, nanomesh_runtime::View::new(64, 64));
        for pixels in [28.0, 7.0] {
            let share = rig.cover(pixels, 0.0) / near;
            assert!((share - 1.0).abs() < 0.1, "{share} at {pixels} pixels a unit");
        }
    }
}

#[test]
fn a_window_shows_the_room_behind_it() {
    let mut gltf = Gltf::new();
    let wall = |min: [f32; 2], max: [f32; 2]| {
        solids::cuboid(Vec2::from(min).extend(1.0), Vec2::from(max).extend(1.02))
    };
    let front = [
        ([-1.0, -1.0], [-0.2, 1.0]),
        ([0.2, -1.0], [1.0, 1.0]),
        ([-0.2, -1.0], [0.2, -0.2]),
        ([-0.2, 0.2], [0.2, 1.0]),
    ];
    let mut house: nanomesh_fixtures::Mesh =
        front.into_iter().map(|(min, max)| wall(min, max)).collect();
    let sides = [
        ([-1.02, -1.0, -1.0], [-1.0, 1.0, 1.0]),
        ([1.0, -1.0, -1.0], [1.02, 1.0, 1.0]),
        ([-1.0, -1.02, -1.0], [1.0, -1.0, 1.0]),
        ([-1.0, 1.0, -1.0], [1.0, 1.02, 1.0]),
        ([-1.0, -1.0, -1.02], [1.0, 1.0, -1.0]),
    ];
    sides.into_iter().for_each(|(min, max)| house.append(&solids::cuboid(min.into(), max.into())));
    gltf.add(&house, &Material::matte(RED));
    gltf.add(
        &solids::cuboid(Vec3::new(-0.9, -0.9, -0.6), Vec3::new(0.9, 0.9, -0.5)),
        &Material::matte(BLUE),
    );
    // Enough detail, out of sight, for voxels to pay.
    gltf.add(
        &shapes::pile(1, 4000)
            .transformed(Mat4::from_scale(Vec3::splat(0.15)))
            .translated(Vec3::Z * -0.8),
        &Material::default(),
    );
    for at in 0..120 {
        gltf.add(
            &shapes::rock(at, 120)
                .transformed(Mat4::from_scale(Vec3::splat(0.05)))
                .translated(Vec3::Z * -0.8),
            &Material::default(),
        );
    }
    let mut rig = Rig::new(33, 33);
    let model = rig.spawn(&cook(&gltf));
    let window = Affine3A::from_translation(Vec3::NEG_Z);
    rig.look_from_afar(Vec3::ZERO, 12.0);
    for turn in 0..12 {
        let axis = Quat::from_rotation_z(turn as f32) * Vec3::X;
        rig.renderer
            .scene
            .move_model(model, Affine3A::from_axis_angle(axis, 0.04 * turn as f32) * window)
            .unwrap();
        assert_near(rig.middle("albedo"), BLUE.into(), 0.05);
        assert!(rig.draws_only_voxels());
    }
}

#[test]
fn voxels_cast_shadows() {
    let (mut rig, model) = balls_from_afar();
    rig.renderer.scene.move_model(model, Affine3A::from_translation(Vec3::Y * 4.0)).unwrap();
    rig.spawn(&cook(&rooms::ground(60.0, 0.5)));
    rig.renderer.scene.add_light(Light::sun(Vec3::NEG_Y, Vec3::splat(3.0)));
    rig.renderer.settings.lighting.shadows.enabled = true;
    rig.renderer.settings.lighting.shadows.texel_error = 8.0;
    rig.renderer.settings.lighting.shadows.cascades = 1;
    let [under, beside] = [1.2, 6.0].map(|x| {
        rig.look(Vec3::new(x, 1.0, 2.0), Vec3::X * x);
        rig.middle("lit").x
    });
    assert!(under < 0.2 * beside, "{under} against {beside}");
    // The parts' roots alone have 4,000 triangles.
    let drawn = rig.stats().lighting.shadow_triangles;
    assert!((3..2000).contains(&drawn), "{drawn}");
}

/// Stylized foliage: its cards face any way, and their normals are those of the ball that they fill.
#[test]
fn a_crown_with_borrowed_normals_keeps_its_light() {
    let mut crown = shapes::crown(1, 6000);
    let middle = crown.positions.iter().sum::<Vec3>() / crown.positions.len() as f32;
    crown.normals =
        Some(crown.positions.iter().map(|&point| (point - middle).normalize()).collect());
    let mut gltf = Gltf::new();
    gltf.add(&crown, &Material { double_sided: true, ..Material::matte([0.8; 3]) });
    let mut rig = Rig::new(48, 48);
    rig.spawn(&cook(&gltf));
    let pixels = 24.0 / rig.renderer.scene.bounds().size().length();
    for direction in [Vec3::NEG_Z, Vec3::NEG_Y, Vec3::new(1.0, -0.5, 0.5)] {
        let sun = rig.renderer.scene.add_light(Light::sun(direction, Vec3::splat(3.0)));
        let [source, far] = [0.0, 1.0].map(|error| rig.mean("lit", middle, pixels, error));
        assert!(rig.draws_only_voxels());
        assert!(
            (far.x / far.w * source.w / source.x - 1.0).abs() < 0.15,
            "{direction}: {far} against {source}"
        );
        rig.renderer.scene.remove_light(sun).unwrap();
    }
}
