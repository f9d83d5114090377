//! `--fly`: whole frames, as a game draws them, under a moving camera.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use glam::{Quat, Vec3, Vec3A};
use nanomesh_runtime::format::LightKind;
use nanomesh_runtime::{Headless, Light, Renderer, Scene, Stats};
use serde_json::{Value, json};

use crate::stage::Stage;

/// Four seconds at 60 Hz.
pub const FRAMES: u32 = 240;

struct Sample {
    frame_ms: f64,
    stats: Stats,
}

/// Moves the camera by `way` and the suns by the angle `turn` in `frames` steps, and returns the
/// medians.
pub fn fly(
    gpu: &Headless,
    renderer: &mut Renderer,
    stage: &mut Stage,
    (way, turn): (Vec3, f32),
    frames: u32,
) -> Result<Value> {
    let target = gpu.target(stage.view.size());
    let frame = |_| {
        stage.camera.world_from_view.translation += Vec3A::from(way) / frames as f32;
        turn_suns(&mut renderer.scene, Quat::from_rotation_y(turn / frames as f32))?;
        let start = Instant::now();
        gpu.submit(|encoder| {
            renderer.update(encoder);
            renderer.render_and_present(encoder, &mut stage.view, &stage.camera, &target)
        })?;
        Ok(Sample {
            frame_ms: start.elapsed().as_secs_f64() * 1e3,
            stats: renderer.stats(&stage.view),
        })
    };
    Ok(report(&(0..frames).map(frame).collect::<Result<Vec<_>>>()?))
}

fn turn_suns(scene: &mut Scene, turn: Quat) -> Result<()> {
    let suns = scene.lights().filter(|(_, light)| light.emitter.kind == LightKind::Directional);
    for (id, sun) in Vec::from_iter(suns.map(|(id, sun)| (id, *sun))) {
        scene.set_light(id, Light { direction: turn * sun.direction, ..sun })?;
    }
    Ok(())
}

fn report(samples: &[Sample]) -> Value {
    let all = |of: fn(&Sample) -> f64| Vec::from_iter(samples.iter().map(of));
    let gpu = all(|it| it.stats.passes.iter().map(|pass| f64::from(pass.milliseconds)).sum());
    let mut passes = BTreeMap::<_, f64>::new();
    for pass in samples.iter().flat_map(|sample| &sample.stats.passes) {
        *passes.entry(pass.pass.name()).or_default() +=
            f64::from(pass.milliseconds) / samples.len() as f64;
    }
    json!({
        "frame_ms": quantile(all(|it| it.frame_ms), 0.5),
        "gpu_ms": quantile(gpu.clone(), 0.5),
        "gpu_ms_95": quantile(gpu, 0.95),
        "mean_pass_ms": passes,
        "voxels_rasterized": quantile(all(|it| it.stats.voxels_rasterized.into()), 0.5),
        "triangles_rasterized": quantile(all(|it| it.stats.triangles_rasterized.into()), 0.5),
        "worst_pixel_error": quantile(all(|it| it.stats.pixel_error.into()), 1.0),
    })
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share) as usize]
}
