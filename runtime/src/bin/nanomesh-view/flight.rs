//! `--fly`: whole frames, as a game draws them, under a moving camera.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::{Quat, Vec3, Vec3A, Vec4};
use nanomesh_runtime::format::{Aabb, LightKind};
use nanomesh_runtime::{Bindings, Displacement, Headless, Light, Renderer, Scene, Stats};
use serde_json::{Value, json};

use crate::stage::Stage;

/// Four seconds at 60 Hz.
pub const FRAMES: u32 = 240;

pub const FRAME: Duration = Duration::from_micros(16_667);
/// Bends a model by the square of the height, and flutters it. The values are the distance and the
/// height of the top.
const WIND: &str = "
    fn displace(vertex: package::hook_inputs::Vertex) -> vec3f {
        let height = saturate((vertex.position.y - vertex.origin.y) / vertex.values.y);
        let gust = sin(vertex.time * 1.3 - vertex.origin.x * 0.2);
        let flutter = sin(vertex.time * 4.0 + vertex.position.zxy);
        return (vec3f(0.8, 0.0, 0.3) * gust + flutter * 0.08) * (height * height * vertex.values.x);
    }";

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
        renderer.scene.set_time(renderer.scene.time() + FRAME.as_secs_f32());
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

/// Has the top of every model sway by `largest`, but for those that are no higher than that.
pub fn blow(renderer: &mut Renderer, stage: &Stage, largest: f32) -> Result<()> {
    let displacement = Displacement { largest, wavelength: 6.0 };
    let wind = renderer.add_vertex_hook(WIND, Bindings::new(), displacement).context("--wind")?;
    let scene = &mut renderer.scene;
    for model in stage.actors.iter().map(|actor| actor.model) {
        let parts = scene.model_instances(model).iter().filter_map(|&id| scene.instance(id));
        let height = parts.map(|part| part.bounds).fold(Aabb::EMPTY, Aabb::union).size().y;
        if height > largest {
            scene.set_vertex_hook(model, Some(wind))?;
            scene.set_hook_values(model, Vec4::new(largest, height, 0.0, 0.0))?;
        }
    }
    Ok(())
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
        "mean_gpu_ms": gpu.iter().sum::<f64>() / gpu.len() as f64,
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
