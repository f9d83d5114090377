//! What the cluster hierarchy promises, on generated meshes.

mod closed;
mod deformed;
mod errors;
mod hard_cases;
mod layers;
mod merging;
mod precision;
mod support;
mod tools;
