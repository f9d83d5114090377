//! Why an asset did not become a pack.

use std::io;
use std::path::{Path, PathBuf};

use crate::geometry::SettingError;
use crate::import::ImportError;
use crate::textures::TextureError;

/// An asset could not be cooked.
#[derive(Debug, thiserror::Error)]
pub struct CookError {
    /// The glTF file.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: Cause,
}

/// The cause of a [`CookError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The glTF cannot be read.
    #[error(transparent)]
    Import(#[from] ImportError),
    /// One of its images cannot be decoded.
    #[error("{image}: {cause}")]
    Image {
        /// Its index, and its name or URI.
        image: String,
        /// What is wrong with it.
        cause: TextureError,
    },
    /// A setting is out of range.
    #[error(transparent)]
    Settings(#[from] SettingError),
    /// The pack cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The pack.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Some other file is where the pack should go.
    #[error("{} exists and is not a pack, so it is left alone; move it away to cook here", .0.display())]
    Foreign(PathBuf),
    /// Another asset has the same output.
    #[error("it and {} would both become {}; rename one", other.display(), output.display())]
    Clash {
        /// The other asset.
        other: PathBuf,
        /// The pack that both claim.
        output: PathBuf,
    },
    /// An input folder has nothing to cook.
    #[error("there is no .gltf or .glb file in this folder")]
    NoAssets,
    /// The cooker panicked.
    #[error("the cooker failed on it, which is a bug; please report it with the file")]
    Panic,
}

impl CookError {
    pub(crate) fn new(path: &Path, cause: impl Into<Cause>) -> Self {
        Self { path: path.to_owned(), cause: cause.into() }
    }

    /// The files that could not be read, if that is the cause.
    pub(crate) fn unreadable_files(&self) -> Vec<&PathBuf> {
        let Cause::Import(error) = &self.cause else { return Vec::new() };
        error.unreadable_files()
    }
}

impl std::fmt::Display for CookError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let path = self.path.display();
        match &self.cause {
            Cause::Import(ImportError::Read { path: unread, cause }) if *unread == self.path => {
                write!(formatter, "{path}: cannot read it: {cause}")
            }
            cause => write!(formatter, "{path}: {cause}"),
        }
    }
}
