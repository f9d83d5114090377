//! Meshes whose time would grow faster than their triangles, if any did.

use anyhow::Result;
use glam::Vec3;
use nanomesh_fixtures::{Gltf, Mesh, shapes, solids};

use super::cook;
use crate::bench::files::generated;
use crate::bench::report::{Target, check};

const TRIANGLES: u32 = 200_000;

pub fn run() -> Result<()> {
    let around_axis = |corners: fn(u32) -> [u32; 3]| {
        let rim = (0..TRIANGLES).map(|at| solids::around(at as f32 / TRIANGLES as f32));
        let positions = rim.chain([Vec3::Y, Vec3::NEG_Y]).collect();
        Mesh::new(positions, (0..TRIANGLES).flat_map(corners).collect())
    };
    let seconds = |name, mesh: Mesh| {
        let count = mesh.triangle_count() as f64;
        anyhow::Ok(cook(&generated(name, || Ok(Gltf::of(&mesh)))?)?.cpu / count)
    };
    let usual = seconds("usual", shapes::rock(1, TRIANGLES as usize))?;
    println!("\nCPU time a triangle over a rock's, at {TRIANGLES} triangles");
    let meshes = [
        ("fan", around_axis(|at| [TRIANGLES, at, (at + 1) % TRIANGLES])),
        ("shared-edge", around_axis(|at| [TRIANGLES, TRIANGLES + 1, at])),
        ("stacked", std::iter::repeat_n(shapes::rock(1, 200), TRIANGLES as usize / 200).collect()),
    ];
    for (name, mesh) in meshes {
        check(name, seconds(name, mesh)? / usual, "×", Target::AtMost(3.0));
    }
    Ok(())
}
