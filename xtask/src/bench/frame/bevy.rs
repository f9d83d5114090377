//! Hands a scene to `xtask/bevy-peer`.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use glam::Mat4;
use serde_json::json;

use super::forward::Instance;
use super::lods::Lod;
use super::scenes::{FOV, FRAMES, Scene};
use crate::shell;

/// Bevy's median GPU milliseconds for culling and rasterization along the scene's path.
pub fn time(
    peer: &Path,
    scene: Scene,
    chains: &[Vec<Lod>],
    instances: &[Instance],
    size: [u32; 2],
) -> Result<f64> {
    let folder = shell::scratch("bench")?;
    let mut meshes = Vec::new();
    for (index, chain) in chains.iter().enumerate() {
        let files = ["vertices", "indices"]
            .map(|part| folder.join(format!("bevy-{}-{index}.{part}", scene.name())));
        std::fs::write(&files[0], bytemuck::cast_slice::<_, u8>(&chain[0].vertices))?;
        std::fs::write(&files[1], bytemuck::cast_slice::<_, u8>(&chain[0].indices))?;
        meshes.push(files);
    }
    let columns = |affine| Mat4::from(affine).to_cols_array();
    let instances: Vec<_> = instances
        .iter()
        .map(|instance| (instance.geometry, columns(instance.matrices[0])))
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
    Ok(String::from_utf8(result.stdout)?.parse()?)
}
