//! What the cluster hierarchy promises, on generated meshes.

mod clips;
mod closed;
mod deformed;
mod errors;
mod far_field;
mod hard_cases;
mod layers;
mod merging;
mod precision;
mod support;
mod tools;
