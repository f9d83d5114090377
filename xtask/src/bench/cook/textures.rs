//! What the presets' textures take on disk, and how true they look.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use nanomesh_cooker::stats::PackStats;
use nanomesh_format::Pack;

use crate::bench::distance::studio::Studio;
use crate::bench::report::{Target, check, mib};
use crate::bench::usage::measure;
use crate::shell;

/// What release 0.1.0 made of the production set's textures, with either preset.
const RELEASED_MIB: f64 = 23.5;
/// Each preset, and the percentage of that which it may take.
const PRESETS: [(&str, f64); 2] = [("desktop", 50.0), ("mobile", 30.0)];
/// From here a picture of this size has about a texel a pixel, and the model fills most of it.
const DISTANCE: f32 = 0.2;
const SIZE: u32 = 512;

pub fn run(models: &[PathBuf]) -> Result<()> {
    println!("\ntextures: MiB, seconds of CPU for the whole cook, and mean error of 255");
    let (mut totals, mut worst) = ([0.0; 2], [0.0f64; 2]);
    for model in models {
        let (exact, bytes, _) = cook(model, ["--textures", "rgba"])?;
        if bytes == 0.0 {
            continue;
        }
        let truth = Studio::new(&exact)?.draw(SIZE, DISTANCE, &[])?;
        for (at, (preset, _)) in PRESETS.into_iter().enumerate() {
            let (pack, bytes, cpu) = cook(model, ["--preset", preset])?;
            let picture = Studio::new(&pack)?.draw(SIZE, DISTANCE, &[])?;
            let error = picture.mean_difference(&truth);
            println!("  {bytes:5.2} {cpu:5.2} {error:5.2}  {preset:8} {}", model.display());
            (totals[at], worst[at]) = (totals[at] + bytes, worst[at].max(error));
        }
    }
    for (at, (preset, most)) in PRESETS.into_iter().enumerate() {
        let what = format!("{preset}: {:.2} MiB of textures, against 0.1.0's", totals[at]);
        check(&what, 100.0 * totals[at] / RELEASED_MIB, "%", Target::AtMost(most));
        check("their error in a lit picture, worst", worst[at], "/255", Target::AtMost(2.0));
    }
    Ok(())
}

/// The pack, its MiB of textures, and the seconds of CPU.
fn cook(model: &Path, flag: [&str; 2]) -> Result<(PathBuf, f64, f64)> {
    let pack = shell::scratch("bench")?.join("textures.nmpack");
    let mut command = Command::new(shell::binary("nanomesh")?);
    command.args(["cook", "--force", "--no-state", "-o"]).args([&pack, model]).args(flag);
    let cpu = measure(&command)?.cpu;
    let bytes = PackStats::of(&Pack::open(&pack)?).bytes.textures;
    Ok((pack, mib(bytes), cpu))
}
