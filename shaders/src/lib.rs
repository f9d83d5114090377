//! The WGSL of the nanomesh runtime, and the structs and constants that it shares with Rust.
//!
//! This crate is a detail of `nanomesh-runtime` and has no stable interface of its own.
//!
//! Modules live under `wgsl/` and use [WESL](https://wesl-lang.dev) imports and `@if` flags.
//! Resources are declared without `@binding`: [`compose`] numbers those that an entry point
//! reaches, and the runtime binds them by name. Shared structs and constants are written once, in
//! Rust, and WGSL imports them from `package::types`.

#[macro_use]
mod declare;
mod compose;
pub mod lighting;
mod maps;
mod types;

pub use compose::{Binding, ComposeError, Composed, HOOK_GROUP, MODULES, Request, compose};
pub use declare::{Declarations, Field, Struct, declarations};
pub use maps::{MAP_NAMES, MAX_LANES, MapNames};
pub use types::*;
