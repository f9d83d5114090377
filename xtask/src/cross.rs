//! Cargo for other targets.

use std::process::Command;

use anyhow::{Context, Result};

use crate::shell;

/// Cargo for `target`, with `arguments` that are separated by spaces. It has rustup add the target
/// where that is missing.
///
/// All targets share a folder, and so their build scripts and macros.
pub fn cargo(target: &str, arguments: &str) -> Result<Command> {
    let found = Command::new("rustc").args(["--print=target-libdir", "--target", target]).output();
    let library = String::from_utf8(found.context("could not start rustc")?.stdout)?;
    if !std::path::Path::new(library.trim()).is_dir() {
        shell::run(Command::new("rustup").args(["target", "add", target]))
            .with_context(|| format!("this needs Rust's standard library for {target}"))?;
    }
    let mut cargo = shell::cargo(arguments);
    cargo.args(["--locked", "--target", target, "--target-dir"]).arg(shell::scratch("cross")?);
    Ok(cargo)
}
