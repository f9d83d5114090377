//! `cargo xtask bench scenes`: scene files of real assets, with all lighting and a moving camera.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nanomesh_runtime::Pass;
use serde_json::Value;

use super::report::{Target::AtMost, check};
use crate::shell;

/// Across a street at the pace of a car, in metres over the viewer's 240 frames.
const WAY: &str = "30,0,25";
/// The render passes of `mobile`.
const DRAWN: [Pass; 4] = [Pass::HardwareRaster, Pass::ShadowRaster, Pass::Shade, Pass::Taa];

#[derive(clap::Args)]
pub struct Options {
    /// Scene files whose packs have been cooked
    #[arg(required = true)]
    scenes: Vec<PathBuf>,
    /// The picture's size
    #[arg(long, default_value = "1920x1080")]
    size: String,
    /// The profiles to time
    #[arg(long, value_delimiter = ',', default_value = "desktop,mobile")]
    profiles: Vec<String>,
    /// Time each again, with the top of every model swaying this far
    #[arg(long, value_name = "DISTANCE")]
    wind: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    for (scene, profile) in
        options.scenes.iter().flat_map(|it| options.profiles.iter().map(move |p| (it, p)))
    {
        let name = format!("{}-{profile}", scene.file_stem().unwrap_or_default().display());
        let report = fly(scene, (profile, &options.size), &[])?;
        print(&name, &report)?;
        check_targets(&report, profile == "mobile")?;
        if let Some(distance) = &options.wind {
            let windy = fly(scene, (profile, &options.size), &["--wind", distance])?;
            print(&format!("{name} in wind"), &windy)?;
            let [still, windy] = [report, windy].map(|it| it["flight"]["mean_gpu_ms"].as_f64());
            let ratio =
                windy.zip(still).map(|(windy, still)| windy / still).context("no GPU time")?;
            check("mean GPU time over that without wind", ratio, "×", AtMost(1.5));
        }
    }
    Ok(())
}

/// The viewer's report of a flight, with `more` arguments.
pub fn fly(scene: &Path, (profile, size): (&str, &str), more: &[&str]) -> Result<Value> {
    let name = format!("{}-{profile}", scene.file_stem().unwrap_or_default().display());
    let mut viewer = Command::new(shell::binary("nanomesh-view")?);
    viewer
        .arg(scene)
        .args(["--json", "--fly", WAY, "--size", size, "--profile", profile])
        .args(more);
    viewer.arg("--screenshot").arg(shell::scratch("bench")?.join(&name).with_extension("png"));
    let output = viewer.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{name} could not be drawn");
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn print(name: &str, report: &Value) -> Result<()> {
    let flight = &report["flight"];
    let number = |key: &str| flight[key].as_f64().with_context(|| format!("no {key}"));
    println!(
        "\n{name} on {}: {:.2} ms GPU, {:.2} in the worst twentieth, {:.2} by the clock; {:.2}M triangles",
        report["adapter"],
        number("gpu_ms")?,
        number("gpu_ms_95")?,
        number("frame_ms")?,
        number("triangles_rasterized")? * 1e-6,
    );
    let passes = flight["mean_pass_ms"].as_object().into_iter().flatten();
    let listed =
        passes.map(|(pass, time)| format!("{pass} {:.2}", time.as_f64().unwrap_or_default()));
    println!("  {}", Vec::from_iter(listed).join(", "));
    Ok(())
}

fn check_targets(report: &Value, is_mobile: bool) -> Result<()> {
    let flight = &report["flight"];
    let number = |key: &str| flight[key].as_f64().with_context(|| format!("no {key}"));
    let passes = flight["mean_pass_ms"].as_object().into_iter().flatten();
    check("GPU a frame", number("gpu_ms")?, " ms", AtMost(if is_mobile { 6.0 } else { 2.0 }));
    check("pixel error", number("worst_pixel_error")?, "", AtMost(1.0));
    if is_mobile {
        let computed = passes.filter(|(pass, _)| !DRAWN.iter().any(|drawn| drawn.name() == *pass));
        check(
            "compute passes",
            computed.filter_map(|(_, time)| time.as_f64()).sum(),
            " ms",
            AtMost(0.6),
        );
    }
    Ok(())
}
