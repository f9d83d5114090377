//! `cargo xtask test` and `cargo xtask bless`.

use anyhow::Result;

use crate::drivers::ensure_adapters;
use crate::shell::{cargo, run as shell};

/// Mesa then offers GLES 3.1 and no usable desktop GL, the nearest thing to an old phone.
const GLES_3_1: [(&str, &str); 4] = [
    ("WGPU_BACKEND", "gl"),
    ("MESA_GL_VERSION_OVERRIDE", "3.0"),
    ("MESA_GLES_VERSION_OVERRIDE", "3.1"),
    // Tests share a device, and wgpu gives up on a GL context that another thread holds for seconds.
    ("RUST_TEST_THREADS", "1"),
];

pub fn run(all: bool) -> Result<()> {
    let linux = cfg!(target_os = "linux");
    shell(&mut cargo("fmt --all --check"))?;
    shell(&mut cargo("check --locked --package nanomesh-runtime"))?;
    shell(&mut cargo("clippy --locked --workspace --all-targets -- --deny warnings"))?;
    shell(
        cargo("doc --locked --workspace --no-deps --lib").env("RUSTDOCFLAGS", "--deny warnings"),
    )?;
    shell(&mut cargo("test --locked --workspace --no-run"))?;
    ensure_adapters("debug", if linux { &[Some("vulkan"), Some("gl")] } else { &[None] })?;
    let ignored = all.then_some("--include-ignored");
    shell(cargo("test --locked --workspace --").args(ignored))?;
    if linux {
        shell(
            cargo("test --locked --workspace --lib --test render --test lighting").envs(GLES_3_1),
        )?;
    }
    Ok(())
}

pub fn bless() -> Result<()> {
    shell(&mut cargo("test --workspace --test render --no-run"))?;
    ensure_adapters("debug", &[None])?;
    shell(cargo("test --workspace --test render golden").env("NANOMESH_BLESS", "1"))
}
