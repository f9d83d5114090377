//! What the geometry and shading passes share with Rust.

mod cull;
mod lights;
mod post;
mod scene;
mod shade;
mod view;

pub use cull::*;
pub use lights::*;
pub use post::*;
pub use scene::*;
pub use shade::*;
pub use view::*;

pub(crate) const BLOCKS: &[fn() -> crate::Declarations] =
    &[cull::block, lights::block, post::block, scene::block, shade::block, view::block];
