//! Assets that are each extreme in one way.

use std::path::PathBuf;

use anyhow::Result;
use glam::{Quat, Vec3};
use nanomesh_fixtures::{
    Channel, Gltf, Keys, Material, Node, NodeId, Rng, character, shapes, solids,
};

use super::files::generated;

/// The name and the glTF file of each.
pub fn all() -> Result<Vec<(&'static str, PathBuf)>> {
    let assets = [
        ("one-cube", (|| Gltf::of(&solids::cube(1.0))) as fn() -> Gltf),
        ("50000-tiny-meshes", tiny_meshes),
        ("8k-texture", large_texture),
        ("500-materials", many_materials),
        ("ten-minute-clip", long_clip),
        ("4m-triangles", || Gltf::of(&shapes::rock(2, 4_000_000))),
    ];
    assets.into_iter().map(|(name, make)| Ok((name, generated(name, || Ok(make()))?))).collect()
}

fn tiny_meshes() -> Gltf {
    let (mut gltf, mut random) = (Gltf::new(), Rng::new(1));
    for _ in 0..50_000 {
        let mesh = gltf.mesh("part", &[(&solids::cuboid(Vec3::ZERO, random.vec3(0.1..1.0)), None)]);
        gltf.node(Node::mesh(mesh).at(random.vec3(-100.0..100.0)));
    }
    gltf
}

/// Blotches with a fine grain, like a photograph.
fn stone(x: u32, y: u32) -> [u8; 4] {
    let blotch = |scale: u32| {
        (Rng::new(u64::from(x / scale) << 32 | u64::from(y / scale)).unit() * 40.0) as u8
    };
    let grey = blotch(1) / 2 + blotch(5) + blotch(37);
    [grey + 60 + blotch(11), grey + 50 + blotch(17), grey + 30, 255]
}

fn textured(gltf: &mut Gltf, side: u32, offset: u32) -> Material {
    let base_color_texture = Some(gltf.texture([side; 2], |x, y| stone(x + offset, y)));
    Material { base_color_texture, ..Material::matte([1.0; 3]) }
}

fn large_texture() -> Gltf {
    let mut gltf = Gltf::new();
    let material = textured(&mut gltf, 8192, 0);
    let material = gltf.material(&material);
    let mesh = gltf.mesh("wall", &[(&solids::cube(1.0), Some(material))]);
    gltf.node(Node::mesh(mesh));
    gltf
}

/// One landscape of 500 tiles, each with a material and a 128² texture of its own.
fn many_materials() -> Gltf {
    let mut gltf = Gltf::new();
    let tile = |index: u32| {
        let material = textured(&mut gltf, 128, 128 * index);
        (shapes::terrain(1, [index % 25, index / 25], 16, 0.5), gltf.material(&material))
    };
    let tiles: Vec<_> = (0..500).map(tile).collect();
    let mesh = gltf.mesh(
        "land",
        &Vec::from_iter(tiles.iter().map(|(tile, material)| (tile, Some(*material)))),
    );
    gltf.node(Node::mesh(mesh));
    gltf
}

/// A character of 100,000 triangles whose every joint has 30 keys a second.
fn long_clip() -> Gltf {
    let mut gltf = character::character(100_000, 0);
    let times: Vec<_> = (0..18_000).map(|key| key as f32 / 30.0).collect();
    let joints = gltf.json["skins"][0]["joints"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|joint| joint.as_u64());
    let sway = |joint: u64| {
        let turn =
            |time: &f32| Quat::from_rotation_x(0.3 * (time * (1.0 + joint as f32 / 17.0)).sin());
        Channel::linear(
            NodeId(joint as usize),
            times.clone(),
            Keys::Rotation(times.iter().map(turn).collect()),
        )
    };
    let channels: Vec<_> = joints.map(sway).collect();
    gltf.clip("capture", &channels);
    gltf
}
