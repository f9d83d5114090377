//! Makes sure that wgpu has something to draw with.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::shell;

const MESA: [&str; 6] =
    ["mesa-vulkan-drivers", "libvulkan1", "libegl1", "libegl-mesa0", "libgles2", "libgl1-mesa-dri"];

/// Installs Mesa's software drivers where one of `backends` has no adapter and `apt-get` exists.
pub fn ensure_adapters(backends: &[wgpu::Backends]) -> Result<()> {
    let found = || backends.iter().all(|&backends| has_adapter(backends));
    if found() {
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
    ensure!(found(), "wgpu finds no graphics adapter even with {}", MESA.join(", "));
    Ok(())
}

fn has_adapter(backends: wgpu::Backends) -> bool {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    !pollster::block_on(instance.enumerate_adapters(backends)).is_empty()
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
