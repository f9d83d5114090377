//! `cargo xtask demo`: what a user does with the two binaries, on a generated scene.

use anyhow::Result;

use crate::drivers::ensure_adapters;
use crate::shell::{built, cargo, run as shell, scratch};

const PROFILE: &str = "quick";
const PACKAGES: &str =
    "--package nanomesh-cooker --package nanomesh-runtime --package nanomesh-fixtures";

pub fn run() -> Result<()> {
    eprintln!("[1/4] building the cooker and the viewer, which takes a few minutes the first time");
    shell(&mut cargo(&format!(
        "build --profile {PROFILE} --bins {PACKAGES} --features nanomesh-runtime/screenshot"
    )))?;
    ensure_adapters(PROFILE, &[None])?;
    let folder = scratch("demo")?;
    let [source, pack, scene, picture] = ["glb", "nmpack", "toml", "png"]
        .map(|extension| folder.join("demo").with_extension(extension));
    eprintln!("[2/4] generating a scene");
    shell(built(PROFILE, "demo-scene")?.arg(&folder))?;
    eprintln!("[3/4] cooking it");
    shell(built(PROFILE, "nanomesh")?.arg("cook").arg(source).arg("-o").arg(pack))?;
    eprintln!("[4/4] rendering it");
    shell(
        built(PROFILE, "nanomesh-view")?
            .arg(scene)
            .args(["--size", "1280x720", "--screenshot"])
            .arg(&picture),
    )?;
    println!("{}", picture.display());
    Ok(())
}
