//! `cargo xtask demo`: what a user does with the two binaries, on a generated scene.

use std::path::PathBuf;

use anyhow::Result;

use crate::drivers::ensure_adapters;
use crate::shell::{built, cargo, run as shell, scratch};

pub const PROFILE: &str = "quick";
const PACKAGES: &str =
    "--package nanomesh-cooker --package nanomesh-runtime --package nanomesh-fixtures";

pub fn run() -> Result<()> {
    eprintln!("[1/3] building the cooker and the viewer, which takes a few minutes the first time");
    build()?;
    ensure_adapters(PROFILE, &[None])?;
    eprintln!("[2/3] generating a scene and cooking it");
    let scene = cook(PROFILE)?;
    let picture = scene.with_extension("png");
    eprintln!("[3/3] rendering it");
    shell(
        built(PROFILE, "nanomesh-view")?
            .arg(scene)
            .args(["--size", "1280x720", "--screenshot"])
            .arg(&picture),
    )?;
    println!("{}", picture.display());
    Ok(())
}

pub fn build() -> Result<()> {
    shell(&mut cargo(&format!(
        "build --profile {PROFILE} --bins {PACKAGES} --features nanomesh-runtime/screenshot"
    )))
}

/// Uses the binaries in a profile's `folder`. Returns the scene file, which has the pack beside it.
pub fn cook(folder: &str) -> Result<PathBuf> {
    let output = scratch("demo")?;
    let [source, pack, scene] =
        ["glb", "nmpack", "toml"].map(|extension| output.join("demo").with_extension(extension));
    shell(built(folder, "demo-scene")?.arg(&output))?;
    shell(built(folder, "nanomesh")?.arg("cook").arg(source).arg("-o").arg(pack))?;
    Ok(scene)
}
