//! What the runtime can refuse.

use nanomesh_format::PackError;

/// Why a call was refused, or what streaming could not load.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A pack could not be read, or is damaged.
    #[error(transparent)]
    Pack(#[from] PackError),
    /// A ray or a collision mesh needs pages of an [`Asset::fetch`](crate::Asset::fetch) that are
    /// still on their way. They have been asked for, so try again later.
    #[error("{0}: the pages that are needed have not arrived yet")]
    NotArrived(String),
    /// The adapter lacks something that the runtime cannot do without.
    #[error("the graphics adapter lacks {0}")]
    MissingCapability(Capability),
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
    #[error("the scene has no room on this device for another {0}")]
    Full(Item),
    /// An id names something that was removed, or that the pack does not have.
    #[error("no such {0}")]
    NotFound(Item),
    /// A pose has too few entries.
    #[error("the pose has {actual} {what}s, but {needed} are needed")]
    PoseMismatch {
        /// Bones or nodes.
        what: Item,
        /// How many the mesh or model has.
        needed: usize,
        /// How many were given.
        actual: usize,
    },
    /// An argument breaks a rule.
    #[error(transparent)]
    Invalid(#[from] InvalidArgument),
    /// A hook was refused.
    #[error("hook: {0}")]
    Hook(#[from] HookError),
}

/// Something that every device must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Capability {
    #[error("compute shaders")]
    Compute,
    #[error("indirect draws and dispatches")]
    IndirectExecution,
    #[error("storage buffers in the vertex stage")]
    VertexStorage,
    #[error("storage buffers in the fragment stage")]
    FragmentStorage,
}

/// A kind of thing in a scene or a pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Item {
    #[error("pack")]
    Pack,
    #[error("scene")]
    Scene,
    #[error("model")]
    Model,
    #[error("node")]
    Node,
    #[error("mesh")]
    Mesh,
    #[error("instance")]
    Instance,
    #[error("material")]
    Material,
    #[error("material slot")]
    MaterialSlot,
    #[error("texture")]
    Texture,
    #[error("hook")]
    Hook,
    #[error("variant")]
    Variant,
    #[error("light")]
    Light,
    #[error("clip")]
    Clip,
    #[error("bone")]
    Bone,
    #[error("cluster hierarchy")]
    Hierarchy,
    #[error("root cluster")]
    RootCluster,
    #[error("page")]
    Page,
}

/// The rule that an argument breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum InvalidArgument {
    #[error("a sky image needs width times height pixels, and at least one")]
    SkySize,
    #[error("an LOD curve has 1 to 17 points")]
    CurveLength,
    #[error("an LOD curve needs rising distances, and positive factors that never fall")]
    CurveShape,
    #[error("a displacement needs a largest size and a wavelength that are positive and finite")]
    Displacement,
    #[error("a texture must be a filterable 2D one with the usage TEXTURE_BINDING")]
    Texture,
}

/// Why a hook was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HookError {
    /// It does not compile; this is the compiler's message.
    #[error("{0}")]
    Compile(String),
    /// The variable of this name is declared wrongly, or was not given a resource of its kind.
    #[error("`{0}` must be a uniform, texture or sampler in @group(2), and among the resources")]
    Unbound(String),
    /// The resource of this name cannot be bound as it is declared.
    #[error("`{0}` lacks the usage, size, dimension or format that its declaration needs")]
    Unfit(String),
    /// It imports something that uses this resource of ours, which shading does not always have.
    #[error("it reaches the runtime's `{0}`, which hooks cannot use")]
    Private(&'static str),
    /// It has too many resources.
    #[error(
        "a material hook may have two each of uniforms, textures and samplers, and all vertex hooks together three uniforms, a texture and a sampler"
    )]
    TooManyResources,
}
