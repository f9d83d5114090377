//! The pages of the manual that hold Rust, so that `cargo test` compiles it.
//!
#![doc = include_str!("../../README.md")]
#![doc = include_str!("../../docs/collision.md")]
#![doc = include_str!("../../docs/embedding.md")]
#![doc = include_str!("../../docs/hooks.md")]
#![doc = include_str!("../../docs/host-passes.md")]
#![doc = include_str!("../../docs/pipelines.md")]
#![cfg(doctest)]
