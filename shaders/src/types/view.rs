//! A view and its sky.

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

shared! {
    constants {
        /// Stands for a missing index, address or offset.
        NONE: u32 = u32::MAX;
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
        /// From this frame's clip space to the last one's, both without jitter.
        previous_from_clip: Mat4,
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
        /// What radiance is multiplied by before it is stored in half floats: a power of two.
        exposure: f32,
        /// The size over that of the resolved picture, whose detail the textures keep.
        render_scale: f32,
        debug_view: u32,
        /// 1 where the camera turns the winding around.
        mirrored: u32,
        /// The scene's, now and a frame ago.
        times: Vec2,
        /// The camera before which vertex hooks fade out, which a shadow map shares: its eye, and
        /// the width of its pixels at distance 1, or anywhere if that is negative.
        hook_camera: Vec4,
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
