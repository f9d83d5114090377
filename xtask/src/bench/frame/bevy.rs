//! Hands a scene to `xtask/bevy-peer`.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use glam::{Affine3A, Mat4, Vec3};
use serde_json::json;

use super::forward::Instance;
use super::lods::Lod;
use super::scenes::{FOV, FRAMES, Scene};
use crate::shell;

/// Bevy's median GPU milliseconds along the scene's path, from culling until depth is in an
/// attachment and pixels are sorted by material, and the triangles of its cut halfway.
///
/// It projects errors in mesh units, so each mesh is given the scale of its first instance.
pub fn time(
    peer: &Path,
    scene: Scene,
    chains: &[Vec<Lod>],
    instances: &[Instance],
    size: [u32; 2],
) -> Result<(f64, u64)> {
    let folder = shell::scratch("bench")?;
    let mut meshes = Vec::new();
    let scale_of =
        |mesh| instances.iter().find(|it| it.geometry == mesh).map_or(1.0, |it| it.scale);
    let scales = Vec::from_iter((0..chains.len()).map(scale_of));
    for (index, chain) in chains.iter().enumerate() {
        let files = ["vertices", "indices"]
            .map(|part| folder.join(format!("bevy-{}-{index}.{part}", scene.name())));
        let vertices: &[[Vec3; 2]] = bytemuck::cast_slice(&chain[0].vertices);
        let scaled = Vec::from_iter(
            vertices.iter().map(|&[position, normal]| [position * scales[index], normal]),
        );
        std::fs::write(&files[0], bytemuck::cast_slice::<_, u8>(&scaled))?;
        std::fs::write(&files[1], bytemuck::cast_slice::<_, u8>(&chain[0].indices))?;
        meshes.push(files);
    }
    let columns = |affine| Mat4::from(affine).to_cols_array();
    let unscaled = |mesh: usize| Affine3A::from_scale(Vec3::splat(scales[mesh].recip()));
    let instances: Vec<_> = instances
        .iter()
        .map(|instance| {
            (instance.geometry, columns(instance.matrices[0] * unscaled(instance.geometry)))
        })
        .collect();
    let path: Vec<_> =
        (0..FRAMES).map(|frame| columns(scene.camera(frame).world_from_view)).collect();
    let file = folder.join(format!("bevy-{}.json", scene.name()));
    std::fs::write(
        &file,
        json!({"size": size, "fov": FOV, "meshes": meshes, "instances": instances, "path": path})
            .to_string(),
    )?;

    let result = Command::new(peer)
        .arg(file)
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| peer.display().to_string())?;
    ensure!(result.status.success(), "{} failed", peer.display());
    Ok(serde_json::from_slice(&result.stdout)?)
}
