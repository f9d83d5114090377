//! What can go wrong with a pack.

use crate::VERSION;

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
    #[error("pack format version {0}, but this release reads version {VERSION}")]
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
    /// A part's bytes are not those that were written.
    #[error("damaged pack: wrong checksum of {0}")]
    Checksum(String),
    /// The checksums hold, but the contents break a rule of the format.
    #[error("invalid pack: {0}")]
    Invalid(String),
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
