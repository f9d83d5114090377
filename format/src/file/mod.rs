//! The file around the table: header, blobs, and where the bytes come from.

mod blobs;
mod compression;
mod header;
mod keyframes;
mod local;
mod read;
mod source;
mod write;
mod zstd;

pub use compression::Compressed;
pub use header::{HEADER_SIZE, MAGIC, VERSION, stated_size};
pub use read::Pack;
pub use source::{FileRange, Source};
pub use write::PackWriter;
pub(crate) use zstd::Effort;

/// The ending of a pack's file name, without the dot.
pub const EXTENSION: &str = "nmpack";
