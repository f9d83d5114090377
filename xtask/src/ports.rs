//! `cargo xtask ports`: the browser's and Android's crates, which are empty for the host's target.

use std::process::Command;

use anyhow::Result;

use crate::cross;
use crate::drivers::ensure_adapters;
use crate::shell::{built, cargo, run as shell, scratch};
use crate::web;

const ANDROID: &str = "aarch64-linux-android";
const DENY: [&str; 4] = ["--no-deps", "--", "--deny", "warnings"];

pub fn run() -> Result<()> {
    // As part of the workspace, so that they share their dependencies with `cargo xtask test`.
    let programs = "--bin nanomesh --bin nanomesh-view --bin demo-scene --example variants";
    shell(&mut cargo(&format!("build --locked --workspace {programs}")))?;
    ensure_adapters("debug", &[None])?;
    browser()?;
    android()
}

fn browser() -> Result<()> {
    let packages = "--package nanomesh-format --package nanomesh-runtime --package nanomesh-web";
    shell(cross::cargo(web::TARGET, &format!("clippy --profile web {packages}"))?.args(DENY))?;
    let bindgen = "clippy --profile quick --package xtask --no-default-features --features bindgen";
    shell(cargo(bindgen).arg("--bins").args(DENY))?;
    web::add_demo(&web::site()?, "debug")?;
    let shaders = scratch("tmp")?.join("shaders.json");
    shell(built("debug/examples", "variants")?.stdout(std::fs::File::create(&shaders)?))?;
    let viewer = built("debug", "nanomesh-view")?;
    let mut node = web::node()?;
    node.env("NANOMESH_SHADERS", shaders).env("NANOMESH_VIEW", viewer.get_program());
    shell(node.args(["--test-reporter=spec", "tests/main.js"]))
}

fn android() -> Result<()> {
    // Nothing is linked, so zstd is not built, which would take the NDK's C compiler.
    let no_zstd = format!("target.{ANDROID}.zstd.rustc-link-lib=[]");
    let mut clippy = cross::cargo(ANDROID, "clippy --profile web --package nanomesh-android")?;
    shell(clippy.args(["--config", &no_zstd]).args(DENY))?;
    shell(&mut cargo("clippy --locked --workspace --test lifecycle -- --deny warnings"))?;
    let test = cargo("test --locked --workspace --test lifecycle");
    let mut xvfb = Command::new("xvfb-run");
    xvfb.args(["--auto-servernum", "--server-args=-screen 0 320x240x24"]);
    xvfb.arg(test.get_program()).args(test.get_args()).current_dir(crate::shell::root());
    for (removed, _) in test.get_envs() {
        xvfb.env_remove(removed);
    }
    shell(xvfb.env_remove("WAYLAND_DISPLAY"))
}
