//! Makes sure that wgpu has something to draw with.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::shell;

const MESA: [&str; 6] =
    ["mesa-vulkan-drivers", "libvulkan1", "libegl1", "libegl-mesa0", "libgles2", "libgl1-mesa-dri"];

/// Installs Mesa's software drivers where one of `backends` has no adapter and `apt-get` exists.
/// `None` is any backend. The viewer must have been built into a profile's `folder`.
pub fn ensure_adapters(folder: &str, backends: &[Option<&str>]) -> Result<()> {
    let found =
        || backends.iter().try_fold(true, |all, &it| anyhow::Ok(all && has_adapter(folder, it)?));
    if found()? {
        return Ok(());
    }
    if !Path::new("/etc/debian_version").exists() {
        bail!(
            "wgpu finds no graphics adapter. Install your GPU's driver, or Mesa's software drivers \
             for Vulkan (lavapipe) and EGL (llvmpipe): `mesa-vulkan-drivers mesa-libEGL \
             mesa-dri-drivers` on Fedora, `vulkan-swrast mesa` on Arch"
        );
    }
    eprintln!("wgpu finds no graphics adapter; installing Mesa's software drivers");
    install(&MESA)?;
    ensure!(found()?, "wgpu finds no graphics adapter even with {}", MESA.join(", "));
    Ok(())
}

/// Asks the viewer, so that xtask itself starts without compiling wgpu.
fn has_adapter(folder: &str, backend: Option<&str>) -> Result<bool> {
    let nothing = shell::scratch("tmp")?.join("nothing.toml");
    std::fs::write(&nothing, "")?;
    let mut viewer = shell::built(folder, "nanomesh-view")?;
    viewer.arg(nothing).args(["--json", "--frames", "1", "--size", "1x1", "--view", "depth"]);
    let output = viewer.envs(backend.map(|backend| ("WGPU_BACKEND", backend))).output()?;
    Ok(!String::from_utf8_lossy(&output.stderr).contains("found no graphics adapter"))
}

fn install(packages: &[&str]) -> Result<()> {
    let root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    let apt = || {
        let mut command = Command::new(if root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"]);
        command
    };
    shell::run(apt().arg("update"))?;
    shell::run(apt().args(["install", "--no-install-recommends"]).args(packages))
}
