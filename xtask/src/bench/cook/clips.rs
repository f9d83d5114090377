//! What clips take on disk, and how far they move a vertex from where the source's do.

use std::path::PathBuf;

use anyhow::Result;
use glam::Vec3;
use nanomesh_cooker::Settings;
use nanomesh_cooker::internals::{Source, import};
use nanomesh_format::{Channel, Pose, SceneGraph};

use crate::bench::report::{Target, check};

/// Poses that are compared, spread over a model's clips.
const POSES: usize = 120;

pub fn run(models: &[PathBuf]) -> Result<()> {
    println!(
        "\nclips: bytes as floats in the table, bytes packed, and error over the model's size"
    );
    let (mut floats, mut packed, mut worst) = (0, 0, 0.0f32);
    for model in models {
        let source = import(model, &Settings::default())?;
        let pack = nanomesh_cooker::cook(model, &Settings::default())?.open()?;
        let channels = source.table.graph.clips.iter().flat_map(|clip| &clip.channels);
        let sizes =
            channels.map(|it| size_of::<Channel>() + 4 * (it.times.len() + it.values.len()));
        let (before, after) = (sizes.sum::<usize>() as u64, pack.keyframes_size());
        let error =
            source.table.graph.with_in_place(|exact| error(&source, exact, &pack.table().graph));
        println!("  {before:8} {after:7} {error:.1e}  {}", model.display());
        (floats, packed, worst) = (floats + before, packed + after, worst.max(error));
    }
    check("clip bytes", 100.0 * packed as f64 / floats as f64, "%", Target::AtMost(20.0));
    check("a vertex's error, worst", 1e4 * f64::from(worst), " in 10,000", Target::AtMost(1.0));
    Ok(())
}

fn error(source: &Source, exact: &SceneGraph, cooked: &SceneGraph) -> f32 {
    let distances = (0..POSES).flat_map(|pose| {
        let clip = pose % exact.clips.len();
        let time = exact.clips[clip].duration() * (pose as f32 + 0.37) / POSES as f32;
        let [a, b] = [exact, cooked].map(|graph| vertices(source, graph, clip, time));
        a.into_iter().zip(b).map(|(a, b)| a.distance(b))
    });
    distances.fold(0.0, f32::max) / exact.scenes[0].bounds.size().length()
}

fn vertices(source: &Source, graph: &SceneGraph, clip: usize, time: f32) -> Vec<Vec3> {
    let mut pose = Pose::rest(graph);
    pose.sample(&graph.clips[clip], time);
    source.vertices(graph, &pose)
}
