//! A view and the lights that it sees.

use glam::{Mat4, UVec2, UVec3, Vec2, Vec3, Vec4};

shared! {
    constants {
        /// Stands for a missing index, address or offset.
        NONE: u32 = u32::MAX;
        /// The most lights that one view shades with.
        MAX_LIGHTS: u32 = 255;
        LIGHT_DIRECTIONAL: u32 = 0;
        LIGHT_POINT: u32 = 1;
        LIGHT_SPOT: u32 = 2;
    }

    /// A camera. Depth is reversed: 1 at the near plane, 0 at the far one and where nothing is.
    struct View {
        /// With this frame's jitter.
        clip_from_world: Mat4,
        /// With this frame's jitter.
        world_from_clip: Mat4,
        unjittered_clip_from_world: Mat4,
        /// Last frame's, without jitter.
        previous_clip_from_world: Mat4,
        eye: Vec3,
        /// 1 for an orthographic projection.
        orthographic: u32,
        forward: Vec3,
        /// Pixels covered by one world unit: at distance 1, or anywhere if orthographic.
        pixels_per_unit: f32,
        size: UVec2,
        /// How far the picture is shifted, in pixels, right and down.
        jitter: Vec2,
        /// How many frames this view has drawn.
        frame: u32,
        /// 0 on the first frame, and after a resize or a camera cut.
        has_history: u32,
        debug_view: u32,
        padding: u32,
    }

    /// A punctual light in world space.
    struct Light {
        position: Vec3,
        /// One of the `LIGHT_` constants.
        kind: u32,
        /// Where the light travels.
        direction: Vec3,
        /// The distance at which it has faded to nothing; 0 for no limit.
        range: f32,
        /// Colour times lux (directional) or candela.
        intensity: Vec3,
        padding: f32,
        /// The spot's falloff is `saturate(cos(angle) * x + y)` squared.
        cone: Vec2,
        padding_2: Vec2,
    }

    /// The lights of one view, directional ones first.
    struct Lights {
        padding: UVec3,
        count: u32,
        items: [Light; MAX_LIGHTS as usize],
    }

    /// Light from the sky.
    struct Sky {
        /// Irradiance over pi, as nine spherical harmonics with their constants folded in.
        harmonics: [Vec4; 9],
        /// Multiplies the sky's texture.
        tint: Vec3,
        /// The mip that holds the reflection of a fully rough surface.
        last_mip: f32,
    }
}
