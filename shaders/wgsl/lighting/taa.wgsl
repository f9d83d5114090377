// Temporal anti-aliasing: blends the jittered picture into its reprojected history, which is held
// within the colours that surround the pixel now.

import package::gbuffer::{depth, motion};
import package::types::Temporal;
import package::view::{ndc_from_pixel, view};

var<uniform> temporal: Temporal;
var color: texture_2d<f32>;
var history: texture_2d<f32>;
var history_sampler: sampler;
var resolved: texture_storage_2d<rgba16float, write>;

// What to add to a pixel's UV to find it in the last frame.
fn motion_at(pixel: vec2i, z: f32) -> vec2f {
    if z > 0.0 {
        return textureLoad(motion, pixel, 0).xy;
    }
    let sky = view.world_from_clip * vec4f(ndc_from_pixel(vec2f(pixel) + 0.5), 0.0, 1.0);
    let now = view.unjittered_clip_from_world * sky;
    let before = view.previous_clip_from_world * sky;
    return (before.xy / max(before.w, 1e-20) - now.xy / now.w) * vec2f(0.5, -0.5);
}

fn history_tap(at: vec2f, weight: f32) -> vec4f {
    return textureSampleLevel(history, history_sampler, at / vec2f(view.size), 0.0) * weight;
}

// Catmull-Rom without its four corner taps. A bilinear read would blur a moving picture.
fn sharp_history(at: vec2f) -> vec4f {
    let base = floor(at - 0.5) + 0.5;
    let f = at - base;
    let before = f * (f * (1.0 - 0.5 * f) - 0.5);
    let after = f * f * (0.5 * f - 0.5);
    let inner = 1.0 - before - after;
    let middle = base + f * (0.5 + f * (2.0 - 1.5 * f)) / inner;
    let sum = history_tap(middle, inner.x * inner.y)
        + history_tap(vec2f(base.x - 1.0, middle.y), before.x * inner.y)
        + history_tap(vec2f(base.x + 2.0, middle.y), after.x * inner.y)
        + history_tap(vec2f(middle.x, base.y - 1.0), inner.x * before.y)
        + history_tap(vec2f(middle.x, base.y + 2.0), inner.x * after.y);
    return sum / (inner.x + inner.y - inner.x * inner.y);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= view.size) {
        return;
    }
    let now = textureLoad(color, id.xy, 0);
    var low = now;
    var high = now;
    // An edge moves with the nearer of its two surfaces.
    var nearest = vec2i(id.xy);
    var nearest_depth = 0.0;
    for (var i = 0; i < 9; i++) {
        let pixel = clamp(vec2i(id.xy) + vec2i(i % 3, i / 3) - 1, vec2i(0), vec2i(view.size) - 1);
        let neighbour = textureLoad(color, pixel, 0);
        low = min(low, neighbour);
        high = max(high, neighbour);
        let z = textureLoad(depth, pixel, 0).x;
        nearest = select(nearest, pixel, z > nearest_depth);
        nearest_depth = max(nearest_depth, z);
    }
    let at = vec2f(id.xy) + 0.5 + motion_at(nearest, nearest_depth) * vec2f(view.size);
    var result = now;
    if temporal.blend < 1.0 && all(at >= vec2f(0.0)) && all(at <= vec2f(view.size)) {
        let slack = (high - low + high * 0.25) * temporal.slack;
        let past = clamp(sharp_history(at), max(low - slack, vec4f(0.0)), high + slack);
        result = mix(past, now, temporal.blend);
    }
    textureStore(resolved, id.xy, clamp(result, vec4f(0.0), vec4f(vec3f(65000.0), 1.0)));
}
