//! `cargo xtask bench bevy`: hands scenes to the example `compare` of `runtime/bevy`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use glam::{Mat4, Quat, Vec3};
use nanomesh_format::Pack;
use nanomesh_runtime::Camera;
use serde_json::json;

use super::scenes::{FOV, FRAMES, Scene};
use crate::bench::files::cooked_aside;
use crate::bench::report::Target::AtLeast;
use crate::bench::report::check;

/// The diagonal that an asset is scaled to, in metres, for which Bevy's quantization and shadows suit.
const DIAGONAL: f32 = 5.0;

#[derive(clap::Args)]
pub struct Options {
    /// The binary of `cargo build --features meshlets --example compare` in runtime/bevy
    compare: PathBuf,
    /// glTF files to circle, besides the field
    #[arg(default_values = ["../shared/production/time-machine.glb", "../shared/production/race-car.glb"])]
    assets: Vec<PathBuf>,
    /// The picture's height; it is 16:9
    #[arg(long, default_value_t = 1080)]
    height: u32,
}

/// GPU milliseconds, without the sun's shadows and with them.
#[derive(serde::Deserialize)]
struct Times {
    pack: String,
    nanomesh: [f64; 2],
    meshlets: [f64; 2],
}

pub fn run(options: &Options) -> Result<()> {
    let mut files = Vec::new();
    for asset in &options.assets {
        let pack = cooked_aside(asset)?;
        let scene = Pack::open(&pack)?.table().graph.scenes.first().map(|it| it.bounds);
        let bounds = scene.with_context(|| format!("{} has no scene", asset.display()))?;
        let scale = DIAGONAL / bounds.size().length();
        // Once around it, so near that it nearly fills the picture.
        files.push(write_flight(options, &pack, scale, |frame| {
            let turn = Quat::from_rotation_y(std::f32::consts::TAU * frame as f32 / FRAMES as f32);
            let middle = bounds.center() * scale;
            Camera::look_at(middle + turn * Vec3::new(0.3, 0.2, 0.45) * DIAGONAL, middle, FOV)
        })?);
    }
    files.push(write_flight(options, &Scene::Field.pack()?, 1.0, |at| Scene::Field.camera(at))?);

    let program = options.compare.display();
    let result = Command::new(&options.compare).args(files).stderr(Stdio::inherit()).output();
    let result = result.with_context(|| program.to_string())?;
    ensure!(result.status.success(), "{program} failed");
    for times in serde_json::Deserializer::from_slice(&result.stdout).into_iter() {
        let Times { pack, nanomesh, meshlets } = times?;
        println!("{pack}");
        for (at, what) in ["whole frame", "with the sun's shadows"].into_iter().enumerate() {
            let what = format!("{what}, {:.2} ms against Bevy's {:.2}", nanomesh[at], meshlets[at]);
            check(&what, meshlets[at] / nanomesh[at], "×", AtLeast(2.0));
        }
    }
    Ok(())
}

fn write_flight(
    options: &Options,
    pack: &Path,
    scale: f32,
    camera: impl Fn(usize) -> Camera,
) -> Result<PathBuf> {
    let pose = |frame| Mat4::from(camera(frame).world_from_view).to_cols_array();
    let (file, name) =
        (pack.with_extension("json"), pack.file_name().map(|it| it.to_string_lossy()));
    let (size, path) =
        ([options.height * 16 / 9, options.height], Vec::from_iter((0..FRAMES).map(pose)));
    let flight = json!({"pack": name, "scale": scale, "size": size, "fov": FOV, "path": path});
    std::fs::write(&file, flight.to_string())?;
    Ok(file)
}
