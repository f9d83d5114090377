//! `cargo xtask bench`: every speed and quality target, measured beside its peer.

mod calls;
mod cook;
mod distance;
mod dragon;
mod extremes;
mod files;
mod frame;
mod lighting;
mod phone;
mod pipeline;
mod rays;
mod report;
mod scenes;
mod usage;
mod web;

use anyhow::Result;

#[derive(clap::Args)]
pub struct Bench {
    #[command(subcommand)]
    suite: Suite,
}

#[derive(clap::Subcommand)]
enum Suite {
    /// The cooker beside meshoptimizer's clusterlod: time, memory, bytes and quality
    Cook(cook::Options),
    /// The command in a build: small files, large batches and unusual assets
    Pipeline(pipeline::Options),
    /// The CPU time of each call that a game makes, on extreme assets and many instances
    Calls,
    /// Ray casts and collision meshes on the CPU
    Rays(rays::Options),
    /// What models cost far away, how true they look there, and what their far fields cost to cook
    Distance(distance::Options),
    /// Shadows and global illumination: accuracy, memory and GPU time
    Lighting(lighting::Options),
    /// The runtime beside forward draws and discrete LODs; wants a real GPU
    Frame(frame::Options),
    /// Whole frames of the Bevy plugin beside Bevy's meshlets; wants a real GPU
    Bevy(frame::bevy::Options),
    /// Scene files of real assets with all lighting and a moving camera; wants a real GPU
    Scenes(scenes::Options),
    /// The `mobile` profile on the Mali and Adreno drivers: shader costs, bytes and whole frames
    Phone(phone::Options),
    /// The browser: download size, the wait for a first picture, and that against the native one
    Web(web::Options),
    /// Runs clusterlod on one file in a process of its own, so that its memory can be measured
    #[command(hide = true)]
    Clod { file: std::path::PathBuf },
}

impl Bench {
    pub fn run(self) -> Result<()> {
        match self.suite {
            Suite::Cook(options) => cook::run(&options),
            Suite::Pipeline(options) => pipeline::run(&options),
            Suite::Calls => calls::run(),
            Suite::Rays(options) => rays::run(&options),
            Suite::Distance(options) => distance::run(&options),
            Suite::Lighting(options) => lighting::run(&options),
            Suite::Frame(options) => frame::run(&options),
            Suite::Bevy(options) => frame::bevy::run(&options),
            Suite::Scenes(options) => scenes::run(&options),
            Suite::Phone(options) => phone::run(&options),
            Suite::Web(options) => web::run(&options),
            Suite::Clod { file } => cook::time_peer(&file),
        }
    }
}
