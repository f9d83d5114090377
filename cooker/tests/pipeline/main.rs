//! Import, textures and the `nanomesh` command.

mod alpha;
mod cli;
mod corpus;
mod import;
mod support;
mod textures;
