//! Cooks glTF into nanomesh packs: hierarchies of 128-triangle clusters, with their materials,
//! textures, skins, clips and voxels.
//!
//! [`Batch`] does what `nanomesh cook` does, and suits a `build.rs`. [`cook`] turns one file into
//! a pack in memory, and [`cook_bytes`] and [`cook_files`] do so without the disk.
//!
//! Without its default feature `cli`, the crate is the library alone.

#![warn(missing_docs, missing_debug_implementations)]

mod alpha;
mod asset;
mod atomic;
mod batch;
mod cache;
mod clips;
mod clock;
mod error;
pub mod export;
mod far_field;
mod fingerprint;
mod geometry;
mod import;
mod layers;
mod limits;
mod memory;
mod rounding;
mod settings;
mod source;
pub mod stats;
mod text;
mod textures;
pub mod verify;
mod voxels;
mod walk;

pub use asset::{Cooked, Summary, cook, cook_bytes, cook_files};
pub use batch::{Batch, BatchError, BatchReport, Event, Outcome, StalePack, Status, Watcher};
pub use error::{Cause, CookError};
pub use geometry::{
    GeometrySettings, LodTarget, MergeCoefficient, Partitioner, SettingError, Weights,
};
pub use import::ImportError;
pub use nanomesh_format as format;
pub use settings::{
    AlphaSetting, Config, ConfigError, ImageSettings, Preset, Settings, TextureFamily,
    TextureQuality, UnmatchedGlob,
};
pub use textures::TextureError;

/// What the command, tests and benchmarks of this project need besides. Any release may change it.
#[doc(hidden)]
pub mod internals {
    pub use crate::asset::import;
    pub use crate::geometry::{Rig, cook as cook_geometry};
    pub use crate::source::{Primitive, Source, SourceGeometry};
    pub use crate::text::{bytes, counted, printable};
    pub use crate::verify::soup::TriangleSoup;
}

/// Names this cooker in every cache key.
const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("NANOMESH_SOURCE_HASH"));
