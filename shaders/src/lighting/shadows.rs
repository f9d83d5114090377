//! The shadow maps of a view's lights.

use glam::{UVec2, UVec3, Vec2, Vec4};

shared! {
    constants {
        MAX_SHADOW_MAPS: u32 = 114;
        /// A `Light::shadow` with this bit is the corner of a coarse map, in twelve bits each way.
        COARSE_MAP: u32 = 1 << 31;
        /// That of a light which has opted out of shadows.
        UNSHADOWED: u32 = 1 << 30;
        /// In the flags of an instance, the kind of caster that it is. In those of culling, the
        /// kinds that are drawn, where any are named.
        STILL_CASTER: u32 = 1 << 24;
        MOVING_CASTER: u32 = 1 << 25;
    }

    /// A square of the atlas. Depth is reversed.
    struct ShadowMap {
        /// Its rows.
        clip_from_world: [Vec4; 4],
        /// In one load: its corner in texels; its side, plus its layer over 256; and the width of a
        /// texel where the clip W is 1.
        square: Vec4,
    }

    struct Shadows {
        /// A sun's cascades, finest first, a spot's one map, or the six sides of a cube.
        maps: [ShadowMap; MAX_SHADOW_MAPS as usize],
        /// The width of a texel in texture coordinates.
        texel_uv: f32,
        /// How far a caster may stray from its source, in texels.
        caster_error: f32,
        /// The side of a coarse map in texels, and the width of one at depth 1 and in the texture.
        coarse_side: f32,
        coarse_texel: f32,
        coarse_texel_uv: Vec2,
        /// How far a visible surface may stray, in pixels.
        receiver_error: f32,
        padding: u32,
    }

    /// What a map's viewport is filled with before the hardware draws there.
    struct Backdrop {
        origin: UVec2,
        /// 1 where there is such depth.
        has_early_phase: u32,
        has_still_casters: u32,
        padding: UVec3,
        /// The lamp's coarse map, if there is anything at its bulb, and else 0.
        coarse_map: u32,
    }
}
