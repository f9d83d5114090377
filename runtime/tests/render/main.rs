//! Draws generated scenes on a device with the default limits and no optional feature, and holds
//! the pictures against references computed on the CPU.

mod animation;
mod api;
mod blending;
mod cameras;
mod corpus;
mod culling;
mod cut;
mod damage;
mod effects;
mod far_field;
mod glass;
mod golden;
mod hooks;
mod host;
mod lamps;
mod lobes;
mod materials;
mod nodes;
mod origin;
mod rays;
mod reference;
mod resolve;
mod rig;
mod streaming;
mod textures;
mod twins;
mod variants;
mod viewer;
