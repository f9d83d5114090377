//! Shows a pack or a scene file in a window, or renders it to an image.

mod args;
mod description;
mod flight;
mod report;
mod screenshot;
mod stage;
#[cfg(feature = "viewer")]
mod window;

use std::process::ExitCode;

use clap::Parser;

#[cfg(not(feature = "viewer"))]
mod window {
    pub fn run(_: crate::args::Args) -> anyhow::Result<()> {
        anyhow::bail!(
            "a window needs the `viewer` feature; this build takes --screenshot or --json"
        )
    }
}

fn main() -> ExitCode {
    let args = args::Args::parse();
    let headless = args.screenshot.is_some() || args.json;
    match if headless { screenshot::run(&args) } else { window::run(args) } {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
