//! Shadows, both tracers and anti-aliasing, on a device with no optional feature.

mod bricks;
mod cones;
mod devices;
mod lamps;
mod measure;
mod references;
mod reflections;
mod rig;
mod shadow_costs;
mod shadows;
mod stalls;
mod taa;
mod threads;
mod views;
mod worlds;

use std::sync::LazyLock;

use glam::Vec3;
use nanomesh_fixtures::{Gltf, Material, Node, rooms};
use nanomesh_runtime::Headless;
use nanomesh_runtime::lighting::Gi;
use rig::Rig;

static GPU: LazyLock<Headless> = LazyLock::new(|| Headless::baseline().unwrap());

/// A small picture of `scene`, with voxels of a tenth of a metre to keep the tests quick.
fn rig(gi: Gi, scene: &Gltf) -> Rig {
    let mut rig = Rig::new(&GPU, gi, [96, 64]);
    rig.lighting().voxels.voxel_size = Some(0.1);
    rig.add(scene);
    rig
}

/// A closed room of 4 × 3 × 4 m that stands on the origin, seen from near its +Z wall.
fn room(walls: &Material) -> Gltf {
    let mut gltf = Gltf::new();
    gltf.add(&rooms::shell(Vec3::new(-2.0, 0.0, -2.0), Vec3::new(2.0, 3.0, 2.0), 0.05), walls);
    gltf.node(Node::camera(Vec3::new(0.0, 1.5, 1.7), Vec3::new(0.0, 1.5, -2.0), 70.0));
    gltf
}

#[track_caller]
fn assert_near(found: f32, expected: f32, share: f32) {
    assert!((found / expected - 1.0).abs() <= share, "{found} is not within {share} of {expected}");
}
