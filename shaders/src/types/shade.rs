//! Tiles, debug views and picking.

use glam::{UVec2, Vec3};

shared! {
    constants {
        MAX_SHADE_BINS: u32 = 8192;
        /// An entry of `bin_places` is a bin, over this many bits of layer.
        LAYER_BITS: u32 = crate::MAX_BANK_LAYERS.ilog2();

        DEBUG_NONE: u32 = 0;
        DEBUG_ALBEDO: u32 = 1;
        DEBUG_NORMALS: u32 = 2;
        DEBUG_DEPTH: u32 = 3;
        DEBUG_CLUSTERS: u32 = 4;
        DEBUG_TRIANGLES: u32 = 5;
        DEBUG_LOD: u32 = 6;
        DEBUG_INSTANCES: u32 = 7;
        DEBUG_MATERIALS: u32 = 8;
        DEBUG_TILES: u32 = 9;
        DEBUG_PAGES: u32 = 10;
        DEBUG_BOUNDS: u32 = 11;
        DEBUG_OVERDRAW: u32 = 12;
    }

    /// How the screen is cut up. Each shading bin has room to list every tile.
    struct Tiling {
        count: UVec2,
        /// In pixels; a multiple of 8.
        side: u32,
        bins: u32,
    }

    /// What lies under a pixel.
    struct Picked {
        position: Vec3,
        /// `NONE` for the sky.
        instance: u32,
        normal: Vec3,
        material: u32,
        cluster: u32,
        triangle: u32,
        level: u32,
        page: u32,
    }
}
