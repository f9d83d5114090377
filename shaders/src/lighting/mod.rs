//! What the shadow, global illumination and anti-aliasing shaders share with Rust.

mod screen;
mod shadows;
mod voxels;

pub use screen::*;
pub use shadows::*;
pub use voxels::*;

pub(crate) const BLOCKS: &[fn() -> crate::Declarations] =
    &[screen::block, shadows::block, voxels::block];
