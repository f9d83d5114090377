//! The workspace's own commands: `cargo xtask --help`.

mod bench;
mod demo;
mod drivers;
mod shell;
mod test;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Generates a showcase scene, cooks it and renders a picture of it, all in target/demo
    Demo,
    /// Checks format and lints, and runs the tests on Vulkan and on GLES 3.1
    Test {
        /// Also runs the tests that need ../shared or outside programs
        #[arg(long)]
        all: bool,
    },
    /// Renews the golden images
    Bless,
    /// Measures against the peers and the targets, in a release build
    Bench(bench::Bench),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(),
        Task::Test { all } => test::run(all),
        Task::Bless => test::bless(),
        Task::Bench(bench) => bench.run(),
    }
}
