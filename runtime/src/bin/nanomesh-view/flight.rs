//! `--fly`: whole frames, as a game draws them, under a moving camera.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use glam::{Vec3, Vec3A};
use nanomesh_runtime::{Headless, Renderer, Stats};
use serde_json::{Value, json};

use crate::stage::Stage;

/// Four seconds at 60 Hz.
pub const FRAMES: u32 = 240;

struct Sample {
    frame_ms: f64,
    stats: Stats,
}

/// Moves the camera by `way` in `frames` steps, and returns the medians.
pub fn fly(
    gpu: &Headless,
    renderer: &mut Renderer,
    stage: &mut Stage,
    way: Vec3,
    frames: u32,
) -> Result<Value> {
    let target = gpu.target(stage.view.size());
    let frame = |_| {
        stage.camera.world_from_view.translation += Vec3A::from(way) / frames as f32;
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
