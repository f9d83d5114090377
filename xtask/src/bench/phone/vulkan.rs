//! Whole frames of the arm64 viewer on Turnip and PanVK.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::bench::report::{Target::AtMost, check};
use crate::{cross, shell};

const TARGET: &str = "aarch64-unknown-linux-gnu";
/// Mesa's name for each driver, and what makes it take its shim for a GPU.
const DRIVERS: [(&str, &[(&str, &str)]); 2] = [
    ("freedreno", &[("FD_GPU_ID", "660")]),
    ("panfrost", &[("PAN_GPU_ID", "a867"), ("PAN_I_WANT_A_BROKEN_VULKAN_DRIVER", "1")]),
];

/// Returns the viewer.
pub fn cross_build() -> Result<PathBuf> {
    let build = "build --profile quick --package nanomesh-runtime --features screenshot --bin nanomesh-view";
    let mut cargo = cross::cargo(TARGET, build)?;
    shell::run(
        cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc"),
    )?;
    Ok(shell::scratch("cross")?.join(TARGET).join("quick/nanomesh-view"))
}

/// wgpu validates every call and panics at an error, so a frame that is recorded has none.
pub fn record(viewer: &Path, root: Option<&Path>, scene: &Path, flags: &[&str]) -> Result<()> {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache"))).context("no home")?;
    let root = root.map_or_else(|| cache.join("phone-drivers/root"), Into::into);
    let (libraries, mut failures) = (root.join("usr/lib/aarch64-linux-gnu"), 0);
    for (driver, variables) in DRIVERS {
        let mut qemu = Command::new("qemu-aarch64");
        qemu.envs(variables.iter().copied()).env("WGPU_BACKEND", "vulkan").arg("-L").arg(&root);
        qemu.env("VK_DRIVER_FILES", root.join(format!("usr/share/vulkan/icd.d/{driver}_icd.json")));
        qemu.arg("-E").arg(format!("LD_LIBRARY_PATH={}", libraries.display()));
        qemu.arg("-E")
            .arg(format!("LD_PRELOAD={}/lib{driver}_noop_drm_shim.so", libraries.display()));
        let output =
            qemu.arg(viewer).arg(scene).args(flags).args(["--size", "320x180"]).output()?;
        match serde_json::from_slice::<Value>(&output.stdout)
            .ok()
            .filter(|_| output.status.success())
        {
            Some(report) => println!(
                "  {}: {} render passes a frame",
                report["adapter"], report["render_passes"]
            ),
            None => {
                println!(
                    "  {driver}: {}\n{}",
                    output.status,
                    String::from_utf8_lossy(&output.stderr)
                );
                failures += 1;
            }
        }
    }
    check("drivers that fail to record whole frames", failures.into(), "", AtMost(0.0));
    Ok(())
}
