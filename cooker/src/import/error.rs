//! Why a glTF file cannot be imported.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

/// Why a glTF file cannot be imported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// The file, or one that it refers to, cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The unreadable file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is a placeholder left by a checkout without Git LFS.
    #[error("it is a Git LFS pointer, not the file itself; run `git lfs pull`")]
    LfsPointer,
    /// The file is neither GLB nor JSON.
    #[error("it is not a glTF file: {0}")]
    NotGltf(&'static str),
    /// The file needs another version of glTF.
    #[error("it is glTF {0}, and only glTF 2.0 can be read")]
    Version(String),
    /// The JSON is not UTF-8.
    #[error("its JSON is not UTF-8: {0}")]
    Encoding(#[from] std::str::Utf8Error),
    /// The JSON is malformed, or is not a glTF document.
    #[error("its JSON is not valid glTF: {0}")]
    Json(#[from] serde_json::Error),
    /// The file requires an extension that the cooker does not know.
    #[error("it requires the unknown extension {0}")]
    RequiredExtension(String),
    /// A URI leads where an asset may not read.
    #[error("the URI {uri:?} is refused: {reason}")]
    RefusedUri {
        /// The URI as the file has it.
        uri: String,
        /// Why, and how to allow it.
        reason: String,
    },
    /// The file is past one of the input limits.
    #[error("{value} {what} is over the limit of {limit}")]
    Limit {
        /// What is counted.
        what: &'static str,
        /// How many the file has or claims.
        value: u64,
        /// How many are allowed.
        limit: u64,
    },
    /// An image cannot be used.
    #[error(transparent)]
    Image(#[from] crate::textures::TextureError),
    /// The file contradicts itself or the specification.
    #[error("{0}")]
    Invalid(String),
    /// An error inside one object of the file.
    #[error("{object}: {cause}")]
    In {
        /// The object, such as `mesh 3 "Wheel"`.
        object: String,
        /// The error.
        cause: Box<ImportError>,
    },
    /// Several images cannot be used.
    #[error("{}", Vec::from_iter(.0.iter().map(Self::to_string)).join("; "))]
    Several(Vec<ImportError>),
}

pub(crate) type Result<T> = std::result::Result<T, ImportError>;

impl ImportError {
    /// The files that could not be read, if that is the cause.
    pub(crate) fn unreadable_files(&self) -> Vec<&PathBuf> {
        match self {
            Self::Read { path, .. } => vec![path],
            Self::In { cause, .. } => cause.unreadable_files(),
            Self::Several(errors) => errors.iter().flat_map(Self::unreadable_files).collect(),
            _ => Vec::new(),
        }
    }
}

/// Makes an [`ImportError::Invalid`] from a format string.
macro_rules! invalid {
    ($($format:tt)*) => { $crate::import::ImportError::Invalid(format!($($format)*)) };
}
pub(crate) use invalid;

pub(crate) fn check_limit(what: &'static str, value: u64, limit: u64) -> Result<()> {
    if value > limit { Err(ImportError::Limit { what, value, limit }) } else { Ok(()) }
}

/// Looks up an index that the file supplied.
pub(crate) fn get<'a, T>(items: &'a [T], kind: &str, index: usize) -> Result<&'a T> {
    items.get(index).ok_or_else(|| invalid!("{kind} {index} does not exist"))
}

pub(crate) fn check_finite<'a>(
    what: &str,
    values: impl IntoIterator<Item = &'a f32>,
) -> Result<()> {
    match values.into_iter().find(|value| !value.is_finite()) {
        Some(value) => Err(invalid!("{what} holds {value}")),
        None => Ok(()),
    }
}

/// Says in which object an error lies.
pub(crate) trait Within {
    fn within(self, kind: &str, index: impl Display, name: Option<&str>) -> Self;
}

impl<T> Within for Result<T> {
    fn within(self, kind: &str, index: impl Display, name: Option<&str>) -> Self {
        self.map_err(|cause| {
            let name = name.map(|name| format!(" {name:?}")).unwrap_or_default();
            ImportError::In { object: format!("{kind} {index}{name}"), cause: Box::new(cause) }
        })
    }
}
