//! The file around the table: header, blobs, and where the bytes come from.

mod blobs;
mod compression;
mod header;
mod keyframes;
mod local;
mod read;
mod source;
mod write;

pub use compression::Compressed;
pub use header::{MAGIC, VERSION};
pub use read::Pack;
pub use source::{FileRange, Source};
pub use write::PackWriter;

/// The ending of a pack's file name, without the dot.
pub const EXTENSION: &str = "nmpack";
