//! What the runtime can refuse.

use nanomesh_format::PackError;

/// Why a call was refused, or what streaming could not load.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A pack could not be read, or is damaged.
    #[error(transparent)]
    Pack(#[from] PackError),
    /// The adapter lacks something that the runtime cannot do without.
    #[error("the graphics adapter lacks {0}")]
    MissingCapability(&'static str),
    /// One of the device's limits is too low.
    #[error("the device's limit {name} is {actual}, but {needed} is needed")]
    LimitTooLow {
        /// The field of [`wgpu::Limits`].
        name: &'static str,
        /// What the runtime needs.
        needed: u64,
        /// What the device has.
        actual: u64,
    },
    /// The scene would outgrow what the device can bind.
    #[error("the scene has more {0} than this device can hold")]
    Full(&'static str),
    /// An id names something that was removed, or that the pack does not have.
    #[error("no such {0}")]
    NotFound(&'static str),
    /// A pose has too few or too many entries.
    #[error("the pose has {actual} {what}, but {needed} are needed")]
    PoseMismatch {
        /// Bones, nodes or morph weights.
        what: &'static str,
        /// How many the mesh or model has.
        needed: usize,
        /// How many were given.
        actual: usize,
    },
    /// An argument breaks the rule that is named.
    #[error("{0}")]
    Invalid(&'static str),
    /// A material hook does not compile, or uses a resource that was not given.
    #[error("material hook: {0}")]
    Hook(String),
}
