//! A small game: walk through a swaying forest to a house, open its door, and go in.
//!
//! `cargo run --release --features viewer --example walk` plays it: W and S walk, A and D turn, and E
//! works the door. With a folder after `--` it needs no window, plays by itself and saves pictures there.

mod game;
mod level;
mod script;
mod window;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    match std::env::args_os().nth(1) {
        Some(folder) => script::run(folder.as_ref()),
        None => window::run(),
    }
}
