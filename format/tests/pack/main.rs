//! The file and the page codec.

mod codec;
mod file;
mod frozen;
mod pose;
mod texels;
mod voxels;
