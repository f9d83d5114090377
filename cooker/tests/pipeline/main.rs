//! Import, textures and the `nanomesh` command.

mod cli;
mod corpus;
mod import;
mod support;
mod textures;
