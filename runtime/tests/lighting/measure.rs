//! The quality measures of lighting. `cargo xtask bench lighting` prints them; tests bound them.

use std::path::Path;
use std::time::{Duration, Instant};

use glam::{Affine3A, Quat, UVec2, Vec3};
use nanomesh_fixtures::{Material, Node, rooms, shapes, solids};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Camera, Headless, Light, Profile, Sky};

use super::rig::{Picture, Rig};

/// The path-traced scenes, with their skies.
pub const REFERENCES: [(&str, [f32; 3]); 3] =
    [("box", [0.0; 3]), ("sunroom", [0.0; 3]), ("courtyard", [0.3, 0.4, 0.6])];
/// The real level, with its sky.
pub const LEVEL: (&str, [f32; 3]) = ("level", [0.4, 0.5, 0.8]);
/// The mean of the path-traced sunroom, which leaks are measured against.
pub const SUNROOM_MEAN: f32 = 0.168;

/// No turn, and one that leaves no wall along a voxel axis.
pub fn turns() -> [(&'static str, Affine3A); 2] {
    let turned = Quat::from_euler(glam::EulerRot::YXZ, 0.6, 0.45, 0.3);
    [("aligned", Affine3A::IDENTITY), ("turned", Affine3A::from_quat(turned))]
}

pub fn render_reference(
    gpu: &Headless,
    gi: Gi,
    file: &Path,
    sky: [f32; 3],
    turn: Affine3A,
) -> Picture {
    let mut rig = Rig::new(gpu, gi, [320, 180]);
    rig.renderer.scene.set_sky(Sky::color(sky.into()));
    rig.load(file, turn);
    rig.settled()
}

/// The 60th frame in real time, from a camera that comes this many metres from behind.
pub fn render_live(
    gpu: &Headless,
    profile: Profile,
    (file, sky): (&Path, [f32; 3]),
    metres: f32,
) -> Picture {
    let mut rig = Rig::new(gpu, Gi::Bricks, [320, 180]);
    rig.renderer.settings = nanomesh_runtime::Settings { profile, ..Default::default() };
    rig.renderer.scene.set_sky(Sky::color(sky.into()));
    rig.load(file, Affine3A::IDENTITY);
    let end = rig.camera.world_from_view;
    for left in (0..60).rev() {
        let start = Instant::now();
        rig.camera.world_from_view =
            end * Affine3A::from_translation(Vec3::Z * metres * left as f32 / 60.0);
        rig.frame();
        // The work beside the frames gets the time that it has at 60 Hz.
        std::thread::sleep(Duration::from_micros(16_667).saturating_sub(start.elapsed()));
    }
    rig.picture()
}

/// Adds a room with one window, a sun that shines in, a sky, and a ground of `side` with a few
/// houses. Looks from inside.
pub fn hut_in_land(rig: &mut Rig, side: f32) {
    let (mut scene, pale) = (rooms::ground(side, 0.4), Material::matte([0.7; 3]));
    let slabs = [
        [[-2.7, 2.8, -2.2], [2.7, 3.0, 2.2]],
        [[-2.7, 0.0, -2.2], [-2.5, 2.8, 2.2]],
        [[-2.5, 0.0, -2.2], [2.7, 2.8, -2.0]],
        [[-2.5, 0.0, 2.0], [2.7, 2.8, 2.2]],
        [[2.5, 0.0, -2.0], [2.7, 0.9, 2.0]],
        [[2.5, 2.3, -2.0], [2.7, 2.8, 2.0]],
        [[2.5, 0.9, -2.0], [2.7, 2.3, -0.9]],
        [[2.5, 0.9, 0.9], [2.7, 2.3, 2.0]],
    ];
    scene.add(
        &slabs.into_iter().map(|[min, max]| solids::cuboid(min.into(), max.into())).collect(),
        &pale,
    );
    for corner in [-0.45, 0.45] {
        scene.add(
            &solids::cube(side / 20.0).translated(Vec3::new(-0.45, 0.0, corner) * side),
            &pale,
        );
    }
    scene.node(Node::sun(Vec3::new(-0.8, -0.6, -0.2), 5.0));
    rig.add(&scene);
    rig.renderer.scene.set_sky(Sky::color(Vec3::new(0.3, 0.4, 0.6)));
    rig.camera = Camera::look_at(Vec3::new(-2.2, 1.6, 1.7), Vec3::new(0.5, 1.0, -2.0), 1.2);
}

/// How far a room in 8 km of land is from the same in 100 m, over its mean.
pub fn land_difference(new: impl Fn() -> Rig) -> f32 {
    let [small, large] = [100.0, 8000.0].map(|side| {
        let mut rig = new();
        hut_in_land(&mut rig, side);
        rig.settled()
    });
    large.distance(&small) / small.mean()
}

/// The share of a pale room's light that is left ten frames after its lamp has gone out.
pub fn afterglow(rig: &mut Rig) -> f32 {
    pale_room(rig);
    // It stays outside, and keeps the lamp's going from being a blackout, which is the easy case.
    rig.renderer.scene.add_light(Light::sun(Vec3::NEG_ONE, Vec3::splat(3.0)));
    let lamp = rig.renderer.scene.add_light(Light::point(Vec3::Y * 2.5, Vec3::splat(30.0)));
    let before = rig.settled();
    rig.renderer.scene.remove_light(lamp).unwrap();
    (0..10).for_each(|_| rig.frame());
    rig.picture().mean() / before.mean()
}

/// Adds a closed room with no light, to be drawn in real time.
fn pale_room(rig: &mut Rig) {
    let mut room = nanomesh_fixtures::Gltf::new();
    let walls = rooms::shell(Vec3::new(-3.0, 0.0, -3.0), Vec3::splat(3.0), 0.2);
    room.add(&walls, &Material::matte([0.75; 3]));
    room.add(&solids::cube(1.5), &Material::matte([0.7, 0.7, 0.3]));
    room.node(Node::camera(Vec3::new(2.0, 1.7, 2.8), Vec3::Y, 60.0));
    rig.add(&room);
    rig.lighting().offline = false;
}

/// The error over 4×4 blocks, as a share of the indirect light; blocks brighter than 2 are left out.
pub fn indirect_error(picture: &Picture, file: &Path) -> f32 {
    let read = |ending: &str| {
        let (size, pixels) = rooms::read_exr(&file.with_extension(ending));
        Picture { size, pixels }
    };
    let (truth, sun) =
        (read("exr"), file.with_extension("sun.exr").exists().then(|| read("sun.exr")));
    let (mut error, mut indirect) = (0.0, 0.0);
    for corner in
        (0..truth.size.y / 4).flat_map(|y| (0..truth.size.x / 4).map(move |x| UVec2::new(x, y) * 4))
    {
        let block = || (0..16).map(|i| corner + UVec2::new(i % 4, i / 4));
        let sum = |picture: &Picture| block().map(|pixel| picture.get(pixel)).sum::<Vec3>();
        if block().all(|pixel| truth.get(pixel).max_element() <= 2.0) {
            error += (sum(picture) - sum(&truth)).abs().element_sum();
            indirect += (sum(&truth) - sun.as_ref().map_or(Vec3::ZERO, sum)).element_sum();
        }
    }
    error / indirect
}

/// After a lamp in a pale room turns from red to blue and moves: the frames until the picture is
/// 90% of the way to its end, and then the largest change between two frames over the mean.
pub fn settling(rig: &mut Rig) -> (usize, f32) {
    pale_room(rig);
    let spot = |x: f32, color: Vec3| {
        Light::spot(Vec3::Y * 2.5, Vec3::new(x, -0.3, 0.2), color * 30.0, [0.4, 0.5])
    };
    let lamp = rig.renderer.scene.add_light(spot(1.0, Vec3::new(1.0, 0.3, 0.1)));
    let before = rig.settled();
    rig.renderer.scene.set_light(lamp, spot(-1.0, Vec3::new(0.1, 0.3, 1.0))).unwrap();
    let pictures = Vec::from_iter((0..60).map(|_| (rig.frame(), rig.picture()).1));
    let end = rig.settled();
    let frames =
        pictures.iter().take_while(|picture| picture.distance(&end) > 0.1 * before.distance(&end));
    let changes = pictures[30..].windows(2).map(|pair| pair[0].distance(&pair[1]) / end.mean());
    (frames.count() + 1, changes.fold(0.0, f32::max))
}

/// Default shadows against those of the full meshes, for dense rocks on a ground: the ratio of
/// their triangles, and the share of pixels that differ by over 5% of the sunlit ground.
pub fn coarse_shadows(rig: &mut Rig, triangles: usize) -> (f32, f32) {
    let mut scene = rooms::ground(30.0, 0.8);
    let grey = scene.material(&Material::matte([0.8; 3]));
    let rock = scene.mesh("rock", &[(&shapes::rock(1, triangles), Some(grey))]);
    for i in 0..9 {
        scene.node(Node::mesh(rock).at(Vec3::new(
            (i % 3) as f32 * 3.0 - 3.0,
            0.8,
            (i / 3) as f32 * -3.0,
        )));
    }
    scene.node(Node::sun(Vec3::new(1.0, -0.8, 0.4), 6.0));
    scene.node(Node::camera(Vec3::new(1.0, 3.0, 5.0), Vec3::new(0.0, 0.5, -2.0), 50.0));
    rig.add(&scene);
    // Occlusion takes more from fine clusters than from coarse ones, and this compares the cuts.
    rig.renderer.settings.culling = false;
    let [(coarse, few), (full, all)] = [rig.lighting().shadows.texel_error, 0.0].map(|error| {
        rig.lighting().shadows.texel_error = error;
        (rig.settled(), rig.stats().lighting.shadow_triangles)
    });
    (
        few as f32 / all as f32,
        coarse.share_differing(&full, 0.05 * rig.at(Vec3::new(-1.0, 0.0, 1.8)).x),
    )
}
