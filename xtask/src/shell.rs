//! Running other programs, and where their files go.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The root of the workspace.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Starts a binary from a profile's folder.
pub fn built(folder: &str, name: &str) -> Result<Command> {
    Ok(Command::new(scratch(folder)?.join(format!("{name}{}", std::env::consts::EXE_SUFFIX))))
}

/// A binary of the workspace, built with the same profile as this one.
#[cfg(feature = "bench")]
pub fn binary(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
}

/// A folder in the build directory, made if it is missing.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let folder = std::env::current_exe()?
        .ancestors()
        .nth(2)
        .context("xtask runs from a build directory")?
        .join(name);
    std::fs::create_dir_all(&folder).with_context(|| format!("making {}", folder.display()))?;
    Ok(folder)
}

/// Cargo in the workspace's root, with arguments that are separated by spaces.
pub fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root()).args(arguments.split(' '));
    // Some build scripts watch these, and would run again whenever xtask and a user take turns.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a command, which must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    // Mesa looks for Wayland's socket there, and prints errors where nobody has logged in.
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        command.env("XDG_RUNTIME_DIR", scratch("tmp")?);
    }
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let status = command.status().with_context(|| format!("could not start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed: {status}");
    Ok(())
}
