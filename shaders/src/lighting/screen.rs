//! The passes that work on a view: probes, cones and debug pictures.

use glam::{UVec2, UVec4, Vec3, Vec4};

shared! {
    constants {
        BLUE_NOISE_SIDE: u32 = 15;
        /// The probes along a level of the irradiance volume, and its levels.
        IRRADIANCE_SIDE: u32 = 16;
        IRRADIANCE_LEVELS: u32 = 6;
        SHOW_VOXELS: u32 = 0;
        SHOW_BRICKS: u32 = 1;
        SHOW_ALBEDO: u32 = 2;
        SHOW_NORMALS: u32 = 3;
        SHOW_EMISSION: u32 = 4;
        SHOW_LIGHT: u32 = 5;
    }

    /// The texels at which indirect light is resolved.
    struct Guide {
        size: UVec2,
        /// Pixels from one texel to the next, and the inverse.
        stride: u32,
        texels_per_pixel: f32,
        padding: u32,
        ssao_taps: u32,
        /// The faces that a reflection off the screen is interpolated from: 1 or 4.
        face_taps: u32,
        /// Turns last frame's picture into radiance; 0 if there is none.
        picture_scale: f32,
    }

    /// The screen probes of one frame.
    struct ProbeGrid {
        count: UVec2,
        /// Pixels from one probe to the next.
        spacing: u32,
        /// Rays or cones of a probe.
        rays: u32,
        /// Picks the directions.
        sequence: u32,
        /// The most earlier frames that a probe averages.
        history: f32,
        /// 0 for a hash in place of the blue noise.
        blue_noise: u32,
        /// Probes between the filter's taps.
        filter_stride: u32,
        /// A tap at distance `d` weighs `2^(-d² · falloff)`.
        filter_falloff: f32,
        /// A tap counts half if its light differs by this share plus the noise; 0 for no limit.
        filter_tolerance: f32,
        padding: UVec2,
    }

    /// The irradiance volume of one frame: nested cubes of probes around the camera.
    struct IrradianceGrid {
        /// Each level's lowest cell, and the width of a cell.
        windows: [Vec4; IRRADIANCE_LEVELS as usize],
        /// The same of the last frame.
        previous_windows: [Vec4; IRRADIANCE_LEVELS as usize],
        /// 0 where there is no volume.
        levels: u32,
        /// Each probe is traced in one of this many frames, and `frame` counts them.
        period: u32,
        frame: u32,
        /// The most earlier tracings that a probe averages.
        history: u32,
    }

    /// Where a probe lies this frame.
    struct Placement {
        /// Where its rays start. The survey leaves here the way to where its surface was a frame ago.
        start: Vec3,
        /// The level that they start in; `NONE` if it has no rays.
        level: u32,
        position: Vec3,
        /// Two unorm16 that turn and shift its directions.
        shift: u32,
        /// Zero on the sky.
        normal: Vec3,
        /// Two halves: the pixels from its surface to where that was a frame ago.
        motion: u32,
    }

    /// A tile of points in the unit square, as two unorm16; neighbours lie far apart.
    struct BlueNoise {
        points: [UVec4; BLUE_NOISE_SIDE.pow(2).div_ceil(4) as usize],
    }

    /// How cones are traced.
    struct Cones {
        /// In voxels.
        first_step: f32,
        step_scale: f32,
        max_steps: u32,
        /// The tangent of half a diffuse cone's angle.
        spread: f32,
        intensity: f32,
        opacity_power: f32,
        /// The width of the band inside the volume over which its light fades to the sky's.
        fade_cells: f32,
        padding: u32,
    }

    /// What a debug picture shows.
    struct Inspection {
        /// One of the `SHOW_` constants.
        show: u32,
        mip: u32,
        padding: UVec2,
    }
}
