//! The punctual lights of a view, and the clusters that they are culled by.

use glam::{UVec2, Vec2, Vec3};

shared! {
    constants {
        /// The most lights that one view shades with: a mask of them fits in workgroup memory.
        MAX_LIGHTS: u32 = 65536;
        LIGHT_DIRECTIONAL: u32 = 0;
        LIGHT_POINT: u32 = 1;
        LIGHT_SPOT: u32 = 2;
        LIGHT_ROWS: u32 = size_of::<Light>() as u32 / 16;
    }

    /// A punctual light in world space.
    struct Light {
        position: Vec3,
        /// The distance at which it has faded to nothing; 0 for no limit.
        range: f32,
        /// Where the light travels.
        direction: Vec3,
        /// One of the `LIGHT_` constants.
        kind: u32,
        /// Colour times lux (directional) or candela.
        intensity: Vec3,
        /// Its first shadow map, and shifted by 8 the end of its maps.
        shadow: u32,
        /// The spot's falloff is `saturate(cos(angle) * x + y)` squared.
        cone: Vec2,
        padding: Vec2,
    }

    /// How a view's lights lie in their buffer. The records come first, directional ones in front.
    /// Then each slice of depth, and each tile of the screen, has a mask of the lights that reach it.
    struct Lights {
        /// The word at which the masks start.
        first_mask: u32,
        /// The words of a mask, after one that has a bit for each run of them that is not empty.
        mask_words: u32,
        /// Log2 of the words in such a run.
        run_bits: u32,
        /// Log2 of a tile's side in pixels.
        tile_bits: u32,
        /// A depth is in slice `sqrt((depth - x) * y)`.
        slicing: Vec2,
        slices: u32,
        tile_columns: u32,
        tile_rows: u32,
        count: u32,
        padding: UVec2,
    }
}
