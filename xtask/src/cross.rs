//! Cargo for the browser and for Android.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell;

/// The Rust that builds for other targets.
#[derive(clap::Args)]
pub struct Toolchain {
    /// The `bin` folder of another Rust, where this one cannot get the target
    #[arg(long, value_name = "FOLDER")]
    toolchain: Option<PathBuf>,
    /// Builds from `rust-src` a standard library that the toolchain lacks
    #[arg(long)]
    build_std: bool,
}

impl Toolchain {
    /// Cargo for `target`, with `arguments` that are separated by spaces.
    ///
    /// All targets share a folder and a profile, and so their build scripts and macros. It is not
    /// the workspace's, which another Rust would build anew.
    pub fn cargo(&self, target: &str, arguments: &str) -> Result<Command> {
        let mut cargo = shell::cargo_from(self.program("cargo"), arguments);
        cargo.args(["--locked", "--profile", "web", "--target", target]);
        cargo.arg("--target-dir").arg(shell::scratch("cross")?);
        if let Some(bin) = &self.toolchain {
            let (bin, path) = (std::path::absolute(bin)?, std::env::var_os("PATH"));
            let folders = [bin].into_iter().chain(path.iter().flat_map(std::env::split_paths));
            cargo.env("PATH", std::env::join_paths(folders)?).env_remove("CARGO");
        }
        // For every target, since build scripts watch it.
        cargo.envs(self.build_std.then_some(("RUSTC_BOOTSTRAP", "1")));
        if !self.has_std(target)? {
            ensure!(
                self.build_std,
                "this Rust cannot build for {target}. Run `rustup target add {target}`, or name \
                 one that can with --toolchain"
            );
            cargo.arg("-Zbuild-std=std,panic_abort");
        }
        Ok(cargo)
    }

    fn program(&self, name: &str) -> PathBuf {
        let own = || std::env::var_os(name.to_uppercase()).unwrap_or(name.into()).into();
        let named = |bin: &PathBuf| std::path::absolute(bin.join(name)).ok();
        self.toolchain.as_ref().and_then(named).unwrap_or_else(own)
    }

    fn has_std(&self, target: &str) -> Result<bool> {
        let rustc = self.program("rustc");
        let output =
            Command::new(&rustc).args(["--print=target-libdir", "--target", target]).output();
        let output = output.with_context(|| format!("could not start {}", rustc.display()))?;
        Ok(PathBuf::from(String::from_utf8(output.stdout)?.trim()).is_dir())
    }
}
