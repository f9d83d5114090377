// Where the surface under a pixel was in the last frame.

import package::types::MotionWindows;
import package::view::{ndc_from_pixel, view};

var<uniform> motion_windows: MotionWindows;

fn is_within(window: vec4u, pixel: vec2u) -> bool {
    return all(pixel >= window.xy) && all(pixel < window.zw);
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
