//! The `nanomesh` command.

mod check;
mod console;
mod cook;
mod stats;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use console::Console;

/// A cook allocates and frees scratch arrays for every group, on every thread.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Cooks glTF into packs of 128-triangle cluster hierarchies, and inspects them.
#[derive(Parser)]
#[command(name = "nanomesh", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print only errors and the results that were asked for
    #[arg(short, long, global = true, help_heading = "General")]
    quiet: bool,
    /// Threads to compute on [default: one per core]
    #[arg(short, long, global = true, value_name = "N", help_heading = "General")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Cook(Box<cook::Cook>),
    Stats(stats::Stats),
    Diff(stats::Diff),
    Report(stats::Report),
    Verify(check::Verify),
    Export(check::Export),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  nanomesh completions bash > ~/.local/share/bash-completion/completions/nanomesh"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

const EXAMPLES: &str = "\
Examples:
  nanomesh cook dragon.glb -o dragon.nmpack
  nanomesh cook assets -o packs
  nanomesh stats packs
  nanomesh diff baseline.json packs --fail-on 'bytes.total>5%'

Exit codes: 0 done; 1 an asset, a check or a threshold failed; 2 a wrong call.";

/// Marks an error as the caller's: a wrong argument or setting.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongCall(String);

/// Whether every asset and check passed.
type Verdict = anyhow::Result<bool>;

fn run(cli: Cli, console: &Console) -> Verdict {
    if let Some(jobs) = cli.jobs {
        rayon::ThreadPoolBuilder::new().num_threads(jobs.into()).build_global()?;
    }
    match cli.command {
        Command::Cook(cook) => cook.run(console),
        Command::Stats(stats) => stats.run(console),
        Command::Diff(diff) => diff.run(console),
        Command::Report(report) => report.run(console),
        Command::Verify(verify) => verify.run(console),
        Command::Export(export) => export.run(console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "nanomesh", &mut script);
            console.result(&String::from_utf8(script)?).map(|()| true)
        }
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.quiet);
    match run(cli, &console) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            console.error(&error);
            ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
        }
    }
}
