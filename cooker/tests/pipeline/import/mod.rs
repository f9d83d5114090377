mod files;
mod geometry;
mod materials;
mod mutation;
mod refusals;
mod rigs;
mod scenes;
