//! Results go to standard output, and progress and messages to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use nanomesh_cooker::internals::printable;

pub struct Console {
    quiet: bool,
    colored: bool,
    /// Hidden except during a cook on a terminal.
    pub progress: ProgressBar,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let style = ProgressStyle::with_template("[{bar:30}] {percent:>3}% {elapsed} {wide_msg}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        Self {
            quiet,
            colored: io::stderr().is_terminal() && !refused,
            progress: ProgressBar::hidden().with_style(style),
        }
    }

    pub fn start_progress(&self, length: u64) {
        if !self.quiet && length > 0 {
            self.progress.reset();
            self.progress.set_length(length);
            self.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    pub fn end_progress(&self) {
        self.progress.finish_and_clear();
        self.progress.set_draw_target(ProgressDrawTarget::hidden());
    }

    /// Prints what the command was asked for. A reader that has gone away, as `head` does, is not
    /// an error, and leaves the exit code to the command.
    pub fn result(&self, text: &str) -> anyhow::Result<()> {
        let mut stdout = io::stdout().lock();
        match self
            .progress
            .suspend(|| stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
        {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(anyhow::anyhow!("cannot write to standard output: {error}"))
            }
            _ => Ok(()),
        }
    }

    pub fn json(&self, value: &impl serde::Serialize) -> anyhow::Result<()> {
        self.result(&(serde_json::to_string_pretty(value)? + "\n"))
    }

    /// Prints a line that tells of work done.
    pub fn done(&self, line: impl Display) {
        if !self.quiet {
            let _ = self.result(&(printable(&line.to_string()) + "\n"));
        }
    }

    pub fn note(&self, message: impl Display) {
        if !self.quiet {
            self.message("", Style::new(), message);
        }
    }

    pub fn warning(&self, message: impl Display) {
        if !self.quiet {
            self.message("warning: ", AnsiColor::Yellow.on_default().bold(), message);
        }
    }

    pub fn error(&self, message: impl Display) {
        self.message("error: ", AnsiColor::Red.on_default().bold(), message);
    }

    fn message(&self, label: &str, style: Style, message: impl Display) {
        let style = if self.colored { style } else { Style::new() };
        let line = format!("{style}{label}{style:#}{}\n", printable(&message.to_string()));
        let _ = self.progress.suspend(|| io::stderr().write_all(line.as_bytes()));
    }
}
