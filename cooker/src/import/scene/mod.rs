//! The node tree, and what hangs on it or moves it.

mod aims;
mod bounds;
mod clips;
mod fittings;
mod nodes;
mod order;
mod weights;

pub(super) use bounds::measure;
pub(super) use clips::{add_clips, clips, release_animated_matrices};
pub(super) use fittings::{cameras, lights, skins};
pub(super) use nodes::{nodes, scenes};
pub(super) use order::Order;
