mod batch;
#[cfg(unix)]
mod build_systems;
mod config;
mod errors;
mod incremental;
#[cfg(unix)]
mod interruptions;
mod report;
mod stats;
