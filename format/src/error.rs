//! What can go wrong with a pack.

use crate::{PageId, VERSION};

/// A pack could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {kind}")]
pub struct PackError {
    /// The pack's path, or the name that its source was given.
    pub name: String,
    /// The cause.
    pub kind: PackErrorKind,
}

/// The cause of a [`PackError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PackErrorKind {
    /// The bytes could not be read or written.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The file is of another kind.
    #[error("not a nanomesh pack")]
    NotAPack,
    /// The file has a format version that this release does not know.
    #[error("pack format version {0}, but this release reads versions 1 to {VERSION}")]
    Version(u32),
    /// The file is shorter or longer than its header says.
    #[error("damaged pack: it is {} and has {actual} bytes instead of {expected}",
        if actual < expected { "truncated" } else { "too long" })]
    Length {
        /// The length that the header gives.
        expected: u64,
        /// The length found.
        actual: u64,
    },
    /// A part's bytes are not those that were written, or the file has changed since it was opened.
    #[error("damaged pack: wrong checksum of {0}")]
    Checksum(Part),
    /// The checksums hold, but the contents break a rule of the format, which the text names.
    #[error("invalid pack: {0}")]
    Invalid(String),
}

/// A stretch of a pack that has a checksum of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The header.
    Header,
    /// The table.
    Table,
    /// A page of clusters.
    Page(PageId),
    /// Any other blob.
    Blob {
        /// Where it starts in the pack.
        offset: u64,
    },
}

impl std::fmt::Display for Part {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Header => write!(formatter, "the header"),
            Self::Table => write!(formatter, "the table"),
            Self::Page(id) => write!(formatter, "page {}", id.0),
            Self::Blob { offset } => write!(formatter, "the data at byte {offset}"),
        }
    }
}

/// Returns [`PackErrorKind::Invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::PackErrorKind::Invalid(format!($($message)*)));
        }
    };
}
pub(crate) use require;
