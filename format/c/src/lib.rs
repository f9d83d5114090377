//! The C interface to `nanomesh-format`. `include/nanomesh.h` is generated from it.
//!
//! A pointer that may be null is an `Option` of a reference, so most functions are safe Rust. Each
//! runs its body in `status::guard`, which turns errors and panics into a status and a message.

mod status;
mod values;

mod pack;

mod animation;
mod hierarchy;
mod material;
mod scene;
mod texture;

mod clusters;
mod cut;
