//! What the shadow and global illumination shaders share with Rust.

mod screen;
mod shadows;
mod voxels;

pub use screen::*;
pub use shadows::*;
pub use voxels::*;

pub(crate) const BLOCKS: &[fn() -> crate::Declarations] =
    &[screen::block, shadows::block, voxels::block];
