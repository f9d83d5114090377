//! `cargo xtask web`: the static site, and in it the package.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{built, cargo, root, run as shell, scratch};
use crate::{cross, demo};

pub const TARGET: &str = "wasm32-unknown-unknown";

pub fn run() -> Result<()> {
    eprintln!("[1/3] building the package, which takes a few minutes the first time");
    let site = site()?;
    eprintln!("[2/3] building the cooker");
    demo::build("--bin nanomesh --bin demo-scene")?;
    eprintln!("[3/3] cooking the demo");
    add_demo(&site, demo::PROFILE)?;
    eprintln!("Serve it, as with `python3 -m http.server --bind 127.0.0.1` in that folder:");
    println!("{}", site.display());
    Ok(())
}

/// Writes all of the site but its demo, and returns its folder.
pub fn site() -> Result<PathBuf> {
    shell(&mut cross::cargo(TARGET, "build --profile web --package nanomesh-web")?)?;
    shell(&mut cargo(
        "build --profile quick --package xtask --no-default-features --features bindgen --bin bindgen",
    ))?;
    let (site, package) = (scratch("web")?, scratch("web/nanomesh")?);
    let wasm = scratch("cross")?.join(TARGET).join("web/nanomesh_web.wasm");
    shell(built("quick", "bindgen")?.arg(wasm).arg(&package))?;
    copy_files(&sources().join("site"), &site)?;
    copy_files(&sources().join("package"), &package)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), package.join(licence))?;
    }
    Ok(site)
}

/// Cooks the demo with the binaries in a profile's `folder`, and gives the page its sky.
pub fn add_demo(site: &Path, folder: &str) -> Result<()> {
    let scene = demo::cook(folder)?;
    fs::copy(scene.with_extension("nmpack"), site.join("demo.nmpack"))?;
    let (scene, page) = (fs::read_to_string(scene)?, site.join("index.html"));
    let sky = scene.lines().find_map(|line| line.strip_prefix("sky = [")?.strip_suffix(']'));
    let text = fs::read_to_string(&page)?.replace("DEMO_SKY", sky.context("the demo has no sky")?);
    Ok(fs::write(page, text)?)
}

/// Node in the folder of the browser's tests, once what they import is installed.
pub fn node() -> Result<Command> {
    let found = Command::new("node").arg("--version").output().is_ok();
    ensure!(found, "driving the browser needs Node.js 26, with npm, and Chromium");
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    shell(npm.args(["ci", "--silent", "--no-audit", "--no-fund"]).current_dir(sources()))?;
    let mut node = Command::new("node");
    node.current_dir(sources()).env("NANOMESH_SITE", scratch("web")?);
    Ok(node)
}

fn sources() -> PathBuf {
    root().join("runtime/web")
}

fn copy_files(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copied = fs::copy(entry.path(), to.join(entry.file_name()));
        copied.with_context(|| entry.path().display().to_string())?;
    }
    Ok(())
}
