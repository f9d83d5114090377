//! `cargo xtask demo`: what a user does with the two binaries, on a generated scene.

use std::process::Command;

use anyhow::Result;
use nanomesh_fixtures::demo;

use crate::{drivers, shell};

pub fn run() -> Result<()> {
    drivers::ensure_adapters(&[wgpu::Backends::all()])?;
    shell::run(&mut shell::cargo("build --quiet --workspace --bin nanomesh --bin nanomesh-view"))?;
    let folder = shell::scratch("demo")?;
    let [source, pack, picture] =
        ["demo.glb", "demo.nmpack", "demo.png"].map(|name| folder.join(name));
    demo::scene().write(&source);
    shell::run(
        Command::new(shell::binary("nanomesh")?).arg("cook").arg(&source).arg("-o").arg(&pack),
    )?;
    let sky = demo::SKY.map(|channel| channel.to_string()).join(",");
    let mut view = Command::new(shell::binary("nanomesh-view")?);
    shell::run(
        view.arg(&pack).args(["--size", "1280x720", "--sky", &sky, "--screenshot"]).arg(&picture),
    )?;
    println!("{}", picture.display());
    Ok(())
}
