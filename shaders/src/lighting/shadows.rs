//! The shadow maps of a view's lights.

use glam::{Mat4, UVec3, Vec2};

shared! {
    constants {
        MAX_SHADOW_MAPS: u32 = 112;
    }

    /// A square of the atlas. Depth is reversed.
    struct ShadowMap {
        clip_from_world: Mat4,
        /// Its corner and side in texels.
        corner: Vec2,
        side: f32,
        layer: u32,
        padding: UVec3,
        /// The width of a texel where the clip W is 1.
        texel: f32,
    }

    struct Shadows {
        /// A sun's cascades, finest first, a spot's one map, or the six sides of a cube.
        maps: [ShadowMap; MAX_SHADOW_MAPS as usize],
        /// The width of a texel in texture coordinates.
        texel_uv: f32,
        /// How far a caster may stray from its source, in texels.
        caster_error: f32,
        /// How far a visible surface may, in pixels.
        receiver_error: f32,
        padding: u32,
    }
}
