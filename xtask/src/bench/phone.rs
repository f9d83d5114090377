//! `cargo xtask bench phone`: the `mobile` profile on Mesa's drivers for Mali and Adreno.
//!
//! They run under QEMU with no GPU behind them. Nothing is drawn, but the compilers, the limits and
//! the refusals are real.

mod costs;
mod vulkan;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use self::costs::{Costs, Shader};
use super::report::Target::{AtLeast, AtMost};
use super::report::check;
use crate::shell;

/// A sun with shadows, a point light and a spot, around a model of about a unit.
const LIGHTS: &str = r#"
sky = [0.3, 0.4, 0.6]
light = [
    { kind = "sun", direction = [-0.3, -0.8, -0.5], intensity = 3 },
    { kind = "point", position = [1, 1, 1], intensity = 2, range = 4 },
    { kind = "spot", position = [-1, 2, 0], intensity = 4, range = 4 },
]
"#;
/// Whole frames, with tone mapping and a moving camera.
const FRAMES: [&str; 7] = ["--profile", "mobile", "--json", "--fly", "0.01,0,0", "--frames", "4"];
const SHADING: &str = "shade_tiles_shade_fragment";
/// The others that run once for each pixel, and for how many pixels a thread of each stands.
const PER_PIXEL: [(&str, f64); 5] = [
    ("raster_hardware_store_id", 1.0),
    ("cull_hzb_main", 4.0),
    ("shade_classify_main", 4.0),
    ("shade_tiles_background", 1.0),
    ("post_taa_resolve_and_show", 1.0),
];
/// The bytes a pixel of release 0.1.0, added up from its bindings as `Stats::screen_bytes` would.
const RELEASED_BYTES: f64 = 148.0;

#[derive(clap::Args)]
pub struct Options {
    /// The model to shade, as glTF
    #[arg(default_value = "../shared/corpus/props/AluminiumBracket/bracket.glb")]
    model: PathBuf,
    /// The program that compiles a GLES program's shaders for both GPUs
    #[arg(long, default_value = "../shared/phone/shader-costs")]
    compilers: PathBuf,
    /// The arm64 root file system with Mesa and its DRM shims; by default the one of that program
    #[arg(long)]
    root: Option<PathBuf>,
    /// Only one of the two parts
    #[arg(long, value_parser = ["shaders", "vulkan"])]
    only: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let scene = write_scene(&options.model)?;
    if options.only.as_deref() != Some("vulkan") {
        print_costs(&Costs::measure(&options.compilers, &scene, &FRAMES)?)?;
        print_bytes(&scene)?;
    }
    if options.only.as_deref() != Some("shaders") {
        let viewer = vulkan::cross_build()?;
        vulkan::record(&viewer, options.root.as_deref(), &scene, &FRAMES)?;
    }
    Ok(())
}

fn write_scene(model: &Path) -> Result<PathBuf> {
    let folder = shell::scratch("bench")?;
    let (pack, scene) = (folder.join("phone.nmpack"), folder.join("phone.toml"));
    shell::run(
        Command::new(shell::binary("nanomesh")?).arg("cook").arg(model).arg("-o").arg(&pack),
    )?;
    std::fs::write(&scene, format!("instance = [{{ pack = {} }}]{LIGHTS}", json!(pack)))?;
    Ok(scene)
}

fn print_costs(Costs { mali, adreno }: &Costs) -> Result<()> {
    println!("\n  Mali-G57        Adreno 660\n  cycles  spills  instructions  waves");
    for (key @ (name, stage), on_adreno) in adreno {
        let cell = |of: fn(&Shader) -> f64| {
            mali.get(key).map_or("-".into(), |it| format!("{:.0}", of(it)))
        };
        let (cycles, spills) = (cell(|it| it.cycles), cell(|it| it.spills));
        println!(
            "  {cycles:>6}  {spills:>6}  {:12}  {:5}  {name}, {stage}",
            on_adreno.instructions, on_adreno.waves
        );
    }
    let longest = |prefix: &str| {
        let named =
            mali.iter().filter(|((name, stage), _)| name.starts_with(prefix) && *stage != "vertex");
        named.map(|(_, it)| it.cycles).reduce(f64::max).with_context(|| format!("no {prefix}"))
    };
    let others = PER_PIXEL.iter().map(|&(name, pixels)| Ok(longest(name)? / pixels));
    let (shading, others) = (longest(SHADING)?, others.sum::<Result<f64>>()?);
    let waves =
        adreno.iter().filter(|((name, _), _)| name.starts_with(SHADING)).map(|(_, it)| it.waves);
    let spilling = mali.values().filter(|it| it.spills > 0.0).count();
    check("Mali, shaders that spill", spilling as f64, "", AtMost(0.0));
    check("Mali, the longest shading shader", shading, " cycles", AtMost(75.0));
    check("Mali, all that runs once a pixel", shading + others, " cycles", AtMost(120.0));
    check(
        "Adreno, waves of the shading shader",
        waves.fold(f64::INFINITY, f64::min),
        "",
        AtLeast(4.0),
    );
    Ok(())
}

/// At full size, since a small picture has more texels of indirect light for each pixel.
fn print_bytes(scene: &Path) -> Result<()> {
    for (camera, way, frames) in [("still", "0,0,0", "24"), ("moving", "0.01,0,0", "4")] {
        let mut viewer = Command::new(shell::binary("nanomesh-view")?);
        viewer.arg(scene).args([
            "--profile",
            "mobile",
            "--size",
            "1920x1080",
            "--json",
            "--fly",
            way,
            "--frames",
            frames,
        ]);
        let report: Value = serde_json::from_slice(&viewer.output()?.stdout)?;
        let bytes = report["screen_bytes"].as_f64().context("no screen_bytes")? / (1920.0 * 1080.0);
        check(&format!("bytes a pixel, camera {camera}"), bytes, "", AtMost(RELEASED_BYTES / 2.0));
    }
    Ok(())
}
