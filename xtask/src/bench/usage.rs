//! The time and memory that a child process takes.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// What one run took. Times are in seconds.
#[derive(Clone, Debug)]
pub struct Usage {
    pub wall: f64,
    pub cpu: f64,
    pub peak_bytes: u64,
    pub output: String,
}

/// Runs a command, which must succeed, under GNU `time`. A child of this process would inherit
/// its peak memory.
pub fn measure(command: &Command) -> Result<Usage> {
    let mut timed = Command::new("time");
    timed
        .args(["--format", "%U %S %M"])
        .arg(command.get_program())
        .args(command.get_args())
        .stdin(Stdio::null());
    let start = std::time::Instant::now();
    let result = timed.output().context("benchmarks need GNU time (the package `time`)")?;
    let (wall, messages) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&result.stderr));
    ensure!(result.status.success(), "{command:?} failed: {messages}");
    let figures: Vec<f64> = messages
        .lines()
        .last()
        .unwrap_or_default()
        .split(' ')
        .map(str::parse)
        .collect::<Result<_, _>>()?;
    let [user, system, kib] = figures[..] else { anyhow::bail!("`time` printed {messages:?}") };
    Ok(Usage {
        wall,
        cpu: user + system,
        peak_bytes: kib as u64 * 1024,
        output: String::from_utf8(result.stdout)?,
    })
}

/// The seconds that this thread spends on `work`. Linux tells that apart from waiting for a core.
pub fn thread_time(work: impl FnOnce()) -> f64 {
    let spent = || {
        let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
        Some(statistics.split(' ').next()?.parse::<f64>().ok()? * 1e-9)
    };
    let (start, before) = (std::time::Instant::now(), spent());
    work();
    spent().zip(before).map_or(start.elapsed().as_secs_f64(), |(after, before)| after - before)
}
