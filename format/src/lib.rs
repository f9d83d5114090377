//! The nanomesh pack: its layout, reading, writing and validation, the page codec, and the CPU
//! references for cut selection and deformation.
//!
//! A pack is a header, a [`Table`] that is used in place, and compressed [`Blob`]s: cluster
//! pages, texture mips and voxels.
//!
//! ```no_run
//! use nanomesh_format::Pack;
//!
//! let pack = Pack::open("dragon.nmpack")?;
//! for mesh in pack.table().meshes.iter() {
//!     let cut = pack.cut(mesh.geometry, |_, group| group.geometric_error > 0.001)?;
//!     println!("{}: {} clusters within a millimetre", mesh.name, cut.len());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs, missing_debug_implementations)]

#[cfg(target_endian = "big")]
compile_error!("packs are little-endian and are used in place");

#[macro_use]
mod record;
mod remote;

mod bounds;
pub mod collision;
mod cut;
mod error;
mod file;
pub mod page;
mod pose;
mod table;
pub mod texels;
pub mod voxels;

pub use bounds::{Aabb, Cone, Sphere};
pub use cut::{CutCluster, cut};
pub use error::{PackError, PackErrorKind, Part};
pub use file::{Compressed, EXTENSION, FileRange, MAGIC, Pack, PackWriter, Source, VERSION};
pub use file::{HEADER_SIZE, stated_size};
pub use pose::{Placement, Pose, mirrors, slerp, stretch};
pub use remote::FAR_FROM_ORIGIN;
pub use table::*;

/// The type of a settings field that only `..Default::default()` can fill, so that fields can be
/// added. `#[non_exhaustive]` would forbid that syntax too.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RoomToGrow(());
