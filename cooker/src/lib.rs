//! Cooks glTF into nanomesh packs: hierarchies of 128-triangle clusters, with their materials,
//! textures, skins, clips and voxels.
//!
//! [`Batch`] does what `nanomesh cook` does, and suits a `build.rs`. [`cook`] turns one file into
//! a pack in memory.

#![warn(missing_docs)]

mod asset;
mod atomic;
mod batch;
mod cache;
mod error;
pub mod export;
mod fingerprint;
pub mod geometry;
mod import;
pub mod limits;
mod settings;
pub mod source;
pub mod stats;
#[doc(hidden)]
pub mod text;
mod textures;
pub mod verify;
mod voxels;
mod walk;

pub use asset::{Cooked, Summary, cook, import};
pub use batch::{Batch, BatchError, BatchReport, Event, Outcome, Status, Watcher};
pub use error::{Cause, CookError};
pub use import::ImportError;
pub use settings::{Config, ConfigError, Preset, Settings, TextureFamily, TextureQuality};
pub use textures::TextureError;

/// Names this cooker in every cache key.
const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("NANOMESH_SOURCE_HASH"));
