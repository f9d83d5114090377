//! All that differs between the releases of wgpu that the runtime builds with.
//!
//! The feature `wgpu-29` makes that release the crate's `wgpu`. Each file here has the same items.

#[cfg_attr(feature = "wgpu-29", path = "v29.rs")]
#[cfg_attr(not(feature = "wgpu-29"), path = "v31.rs")]
mod release;

pub(crate) use release::*;
