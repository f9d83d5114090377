//! Tiles, debug views, picking and tone mapping.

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

        /// Exposure, then the tone curve.
        DISPLAY_LIGHT: u32 = 0;
        DISPLAY_COLOR: u32 = 1;
        DISPLAY_DIRECTION: u32 = 2;
    }

    /// How the screen is cut up. Each shading bin has room to list every tile.
    struct Tiling {
        count: UVec2,
        /// In pixels; a multiple of 8.
        side: u32,
        bins: u32,
    }

    /// How a picture reaches the display.
    struct Display {
        /// One of the `DISPLAY_` constants.
        mode: u32,
        /// 1 where the target does not encode sRGB itself.
        encode_srgb: u32,
        /// Multiplies the metered exposure, or stands alone.
        exposure: f32,
        /// 1 to meter the picture.
        automatic: u32,
        /// How far the metered exposure moves to its goal in this frame.
        adaptation: f32,
        padding: u32,
        padding_2: UVec2,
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
