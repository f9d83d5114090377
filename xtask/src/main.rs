//! The workspace's own commands: `cargo xtask --help`.

#[cfg(feature = "bench")]
mod bench;
mod cross;
mod demo;
mod drivers;
mod ports;
mod shell;
mod test;
mod web;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Generates a showcase scene, cooks it and renders a picture of it, all in target/demo
    Demo,
    /// Writes a static site with the demo, and the package for other pages, to target/web
    Web,
    /// Checks format and lints, and runs the tests on Vulkan and on GLES 3.1
    Test {
        /// Also runs the tests that need ../shared or outside programs
        #[arg(long)]
        all: bool,
    },
    /// Tests the site in Chromium and type-checks the Android example; needs Node.js and Xvfb
    Ports,
    /// Renews the golden images
    Bless,
    /// Measures against the peers and the targets, in a release build
    #[cfg(feature = "bench")]
    Bench(bench::Bench),
    /// Measures against the peers and the targets, in a release build
    #[cfg(not(feature = "bench"))]
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(),
        Task::Web => web::run(),
        Task::Ports => ports::run(),
        Task::Test { all } => test::run(all),
        Task::Bless => test::bless(),
        #[cfg(feature = "bench")]
        Task::Bench(bench) => bench.run(),
        #[cfg(not(feature = "bench"))]
        Task::Bench { arguments } => {
            shell::run(&mut shell::cargo("build --release --workspace --bins"))?;
            shell::run(shell::built("release", "xtask")?.arg("bench").args(arguments))
        }
    }
}
