// Where the surface under a pixel was in the last frame.

import package::types::MotionWindow;
import package::view::{ndc_from_pixel, view};

var<uniform> motion_window: MotionWindow;

fn is_in_window(pixel: vec2u) -> bool {
    return all(pixel >= motion_window.first) && all(pixel < motion_window.end);
}

// An owner says whose a pixel is: the low 16 bits of its instance plus one, or 0 for the sky; this bit
// if that is moving; and over it the frame, so that nothing need be cleared.
const OWNER_MOVES = 1u << 16u;

fn owner(who: u32, frame: u32) -> u32 {
    return who | ((frame + 1u) << 17u);
}

fn is_of_frame(word: u32, frame: u32) -> bool {
    return (word ^ owner(0u, frame)) >> 17u == 0u;
}

// What to add to the UV of `now` to get that of `before`. Behind the camera is off the screen.
fn uv_shift(now: vec2f, before: vec4f) -> vec2f {
    let shift = clamp((before.xy / max(before.w, 1e-30) - now) * vec2f(0.5, -0.5), vec2f(-2.0), vec2f(2.0));
    return select(shift, vec2f(2.0, 0.0), before.w <= 0.0);
}

// The motion of a surface that stands still. Under parallel projection the sky does not move.
fn camera_motion(pixel: vec2u, depth: f32) -> vec2f {
    let ndc = ndc_from_pixel(vec2f(pixel) + 0.5 - view.jitter);
    let shift = uv_shift(ndc, view.previous_from_clip * vec4f(ndc, depth, 1.0));
    return select(shift, vec2f(0.0), depth == 0.0 && view.orthographic != 0u);
}
