//! What the shadow, global illumination and anti-aliasing shaders share with Rust.

pub(crate) const BLOCKS: &[fn() -> crate::Declarations] = &[];
