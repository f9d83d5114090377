//! The WGSL of the nanomesh runtime, and the structs and constants that it shares with Rust.
//!
//! This crate is a detail of `nanomesh-runtime` and has no stable interface of its own.
//!
//! Modules live under `wgsl/` and use [WESL](https://wesl-lang.dev) imports and `@if` flags. The
//! build gives each entry point, resource and flag a Rust item, in [`passes`], [`slots`] and
//! [`Flags`]. Resources are declared without `@binding`: [`compose`] numbers those that an entry
//! point reaches. Shared structs and constants are written once, in Rust, and WGSL imports them
//! from `package::types`.

#[macro_use]
mod declare;
mod compose;
mod interface;
pub mod lighting;
mod maps;
mod rows;
mod types;
mod uniforms;

pub use compose::{
    Binding, ComposeError, Composed, HOOK_GROUP, HOOK_MODULE, HOST_FUNCTIONS, HOST_MODULE, Request,
    SIGNATURE, Source, compose,
};
pub use declare::{Declarations, Field, Struct, declarations};
pub use interface::*;
pub use maps::{MAP_FLAGS, MAX_BANK_LAYERS};
pub use types::*;
pub use uniforms::Uniforms;
