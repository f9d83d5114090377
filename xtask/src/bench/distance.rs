//! `cargo xtask bench distance`: what a model costs far away, and how true it looks there.
//!
//! The viewer draws it under a sun and a sky so that its box's diagonal spans 128, 32 and 8 pixels.
//! A picture's *error* is the mean, over the covered pixels, of the largest sRGB channel difference
//! from the source drawn at 512 pixels and averaged down. The *extra error* is what that exceeds the
//! error of full detail at the same size.

pub(super) mod studio;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use glam::Vec3;
use nanomesh_cooker::stats::PackStats;
use nanomesh_fixtures::{Gltf, character, shapes};
use nanomesh_format::Pack;

use self::studio::Studio;
use super::report::Target::AtMost;
use super::report::check;
use super::{files, usage};
use crate::shell;

const SIZES: [u32; 3] = [128, 32, 8];
const TRUE_SIZE: u32 = 512;
/// The far field's shares have a target from this many triangles up.
const HEAVY: u64 = 100_000;
/// Each frame of a walk is this much farther away, and so many lie on each side of the hand-over.
const STRIDE: f32 = 1.02;
const STRIDES: i32 = 20;
/// From the front, from above and from the side.
const SUNS: [Vec3; 3] = [Vec3::new(-0.55, -0.35, -0.76), Vec3::NEG_Y, Vec3::new(0.8, -0.3, -0.5)];

#[derive(clap::Args)]
pub struct Options {
    /// The models, as glTF; without any, some generated ones
    models: Vec<PathBuf>,
    /// Also walks away from each model, and compares the hand-over with the other frames
    #[arg(long)]
    walk: bool,
}

/// A model at one size.
struct Cost {
    primitives: f64,
    per_pixel: f64,
    extra_error: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let models = if options.models.is_empty() { generated()? } else { options.models.clone() };
    let mut costs = Vec::new();
    for model in &models {
        println!("{}", model.display());
        let studio = Studio::new(&cook(model)?)?;
        costs.push(measure(&studio)?);
        if options.walk {
            walk(&studio)?;
        }
    }
    println!("all models");
    let worst =
        |of: &dyn Fn(&[Cost]) -> f64| costs.iter().map(|cost| of(cost)).fold(f64::MIN, f64::max);
    for (at, size) in SIZES[..2].iter().enumerate() {
        let mean =
            costs.iter().map(|cost| cost[at].per_pixel.ln()).sum::<f64>() / costs.len() as f64;
        check(
            &format!("primitives a pixel at {size} px, geometric mean"),
            mean.exp(),
            "",
            AtMost(4.0),
        );
        check("the same, worst", worst(&|cost| cost[at].per_pixel), "", AtMost(12.0));
    }
    check("primitives at 8 px, worst", worst(&|cost| cost[2].primitives), "", AtMost(256.0));
    let extra = worst(&|cost| cost.iter().map(|cost| cost.extra_error).fold(f64::MIN, f64::max));
    check("extra error, worst", extra, "", AtMost(3.0));
    Ok(())
}

fn generated() -> Result<Vec<PathBuf>> {
    Ok(vec![
        files::generated("distance-pile", || Ok(Gltf::of(&shapes::pile(1, 20_000))))?,
        files::generated("distance-crown", || Ok(Gltf::of(&shapes::crown(1, 60_000))))?,
        files::generated("distance-grille", || Ok(Gltf::of(&shapes::grille(60, 0.1))))?,
        files::generated("distance-character", || Ok(character::character(100_000, 1)))?,
    ])
}

/// Cooks the model without its far field and with it, and returns the latter pack.
fn cook(model: &Path) -> Result<PathBuf> {
    let folder = shell::scratch("bench")?;
    let (config, pack) = (folder.join("distance.toml"), folder.join("distance.nmpack"));
    let seconds = |far_field: bool| {
        std::fs::write(&config, format!("far_field = {far_field}"))?;
        let mut command = Command::new(shell::binary("nanomesh")?);
        command.arg("cook").arg(model).arg("-o").arg(&pack).arg("--config").arg(&config);
        usage::measure(command.arg("--force")).map(|usage| usage.cpu)
    };
    let (without, with) = (seconds(false)?, seconds(true)?);
    let stats = PackStats::of(&Pack::open(&pack)?);
    if stats.source_triangles >= HEAVY {
        let bytes = stats.bytes.far_field as f64 / stats.bytes.geometry as f64;
        check("the far field's share of geometry bytes", 100.0 * bytes, "%", AtMost(20.0));
        check(
            "its share of the cook's CPU time",
            100.0 * (1.0 - without / with),
            "%",
            AtMost(20.0),
        );
    }
    Ok(pack)
}

fn measure(studio: &Studio) -> Result<Vec<Cost>> {
    let source = ["--pixel-error", "0"];
    let (truth, cover) = (studio.draw(TRUE_SIZE, 1.0, &source)?, studio.cover(TRUE_SIZE)?);
    let cost = |size: u32| {
        let (truth, cover, cut) =
            (truth.shrunk(size), cover.shrunk(size), studio.draw(size, 1.0, &[])?);
        let (error, floor) =
            (cut.error(&truth, &cover), studio.draw(size, 1.0, &source)?.error(&truth, &cover));
        let primitives = (cut.triangles + cut.voxels) as f64;
        let per_pixel = primitives / cover.sum();
        println!(
            "         {size:3} px: {primitives:6} ({per_pixel:4.1} a pixel), error {error:4.1} against {floor:4.1}"
        );
        Ok(Cost { primitives, per_pixel, extra_error: error - floor })
    };
    SIZES.into_iter().map(cost).collect()
}

/// The walk spans more than a step between levels on either side.
fn walk(studio: &Studio) -> Result<()> {
    let Some(pixels) = studio.hand_over else { return Ok(()) };
    let size = (pixels * STRIDE.powi(STRIDES)).ceil() as u32;
    let draw = |stride: i32| studio.draw(size, size as f32 / pixels * STRIDE.powi(stride), &[]);
    let frames = (-STRIDES..=STRIDES).map(draw).collect::<Result<Vec<_>>>()?;
    let (mut hand_over, mut others) = (0f64, 0f64);
    for (stride, pair) in (-STRIDES..).zip(frames.windows(2)) {
        // For each pixel of the model, whose area falls with the square of the distance.
        let change = pair[0].difference(&pair[1]) * f64::from(STRIDE.powi(2 * stride));
        let hands_over = pair[0].triangles > 0 && pair[1].voxels > 0;
        let most = if hands_over { &mut hand_over } else { &mut others };
        *most = most.max(change);
    }
    let what = format!("change at the hand-over, {pixels:.0} px, over the largest of other frames");
    check(&what, hand_over / others, "", AtMost(1.0));
    compare_light(studio, size, 1.1 * size as f32 / pixels)
}

/// Just past the hand-over, under a sun alone. One that lights little of the model would make any
/// difference look large, so each counts against the most light that a sun gives.
fn compare_light(studio: &Studio, size: u32, distance: f32) -> Result<()> {
    let (mut studio, mut lights) = (studio.clone(), Vec::new());
    for sun in SUNS {
        studio.sun = sun;
        let light = |error| {
            studio
                .draw(size, distance, &["--pixel-error", error, "--sky", "0,0,0"])
                .map(|it| it.light())
        };
        lights.push((light("1")?, light("0")?));
    }
    let most = lights.iter().map(|&(_, source)| source).fold(0.0, f64::max);
    let worst = lights.iter().map(|(far, source)| (far - source).abs() / most).fold(0.0, f64::max);
    println!("         light of the far field and of the source, by sun: {lights:.1?}");
    check("their greatest difference", 100.0 * worst, "%", AtMost(10.0));
    Ok(())
}
