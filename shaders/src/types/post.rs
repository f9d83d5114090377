//! Motion vectors, anti-aliasing and tone mapping.

use glam::{UVec2, Vec2};

shared! {
    constants {
        /// The greatest radiance that a picture holds, just under the largest half float.
        BRIGHTEST: f32 = 65000.0;

        /// Exposure, then the tone curve.
        DISPLAY_LIGHT: u32 = 0;
        DISPLAY_COLOR: u32 = 1;
        DISPLAY_DIRECTION: u32 = 2;
    }

    /// The pixels whose motion is written. Elsewhere only the camera moves anything.
    struct MotionWindow {
        first: UVec2,
        end: UVec2,
        /// 1 where the host's own geometry may hide ours.
        has_host_depth: u32,
        padding: u32,
        padding_2: UVec2,
    }

    /// One frame of temporal anti-aliasing and upscaling.
    struct Temporal {
        /// Of the resolved picture.
        size: UVec2,
        /// The view's size over that.
        scale: Vec2,
        /// The weight of the new picture; 1 discards the history.
        blend: f32,
        /// How far the history may lie outside the colours around a pixel, as a share of them.
        slack: f32,
        /// This frame's `View::exposure` over the last one's.
        history_gain: f32,
        /// 1 where the new picture has no alpha, so that depth says what is covered.
        opaque: u32,
    }

    /// How a picture reaches the display.
    struct Display {
        /// One of the `DISPLAY_` constants.
        mode: u32,
        /// 1 where the target does not encode sRGB itself.
        encode_srgb: u32,
        /// Multiplies the metered exposure, or stands alone.
        exposure: f32,
        /// How far the metered exposure moves to its goal in this frame.
        adaptation: f32,
        /// Log2 of the `View::exposure` of the picture that is metered.
        stored_stops: f32,
        /// 1 where a pixel on an edge is the mean of both sides.
        antialiased: u32,
        padding: UVec2,
    }
}
