// Temporal anti-aliasing and upscaling: blends the jittered picture into its reprojected history,
// which is held within the colours that surround the pixel now.

import package::gbuffer::depth;
import package::math::full_screen_corner;
import package::post::flow::{OWNER_MOVES, camera_motion, is_in_window, is_of_frame};
import package::post::tone::{Edge, displayed};
import package::types::{Temporal, BRIGHTEST};
import package::view::view;

var<uniform> temporal: Temporal;
var color: texture_2d<f32>;
var motion_vectors: texture_2d<f32>;
var owners: texture_2d<u32>;
var previous_owners: texture_2d<u32>;
var history: texture_2d<f32>;
var history_sampler: sampler;
var resolved: texture_storage_2d<rgba16float, write>;

// When upscaling, a sample counts by a Gaussian of its distance from the pixel's centre. This is the
// variance: a little over that of the pixel's own square.
const VARIANCE = 0.11;

// The 3×3 samples around a pixel.
struct Around {
    low: vec4f,
    high: vec4f,
    // An edge moves with the nearer of its two surfaces.
    nearest: vec2u,
    nearest_depth: f32,
}

fn on_screen(pixel: vec2i) -> vec2u {
    return vec2u(clamp(pixel, vec2i(0), vec2i(view.size) - 1));
}

fn covered(sample: vec4f, z: f32) -> vec4f {
    return vec4f(sample.rgb, select(sample.a, f32(z > 0.0), temporal.opaque != 0u));
}

fn look_around(middle: vec2u) -> Around {
    var around = Around(vec4f(BRIGHTEST), vec4f(0.0), middle, 0.0);
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let pixel = on_screen(vec2i(middle) + vec2i(x, y));
            let z = textureLoad(depth, pixel, 0).x;
            let sample = covered(textureLoad(color, pixel, 0), z);
            let nearest = select(around.nearest, pixel, z > around.nearest_depth);
            around = Around(min(around.low, sample), max(around.high, sample), nearest, max(around.nearest_depth, z));
        }
    }
    return around;
}

fn moves(word: u32) -> bool {
    return (word & OWNER_MOVES) != 0u;
}

// Whether the history at `before` is of another instance than `own`, where one of the two moves.
fn is_disoccluded(middle: vec2u, own: u32, before: vec2i) -> bool {
    var found_own = false;
    var found_mover = false;
    var mover_is_near = false;
    for (var i = 0; i < 9; i++) {
        let offset = vec2i(i % 3, i / 3) - 1;
        let past = textureLoad(previous_owners, on_screen(before + offset), 0).x;
        let now = textureLoad(owners, on_screen(vec2i(middle) + offset), 0).x;
        let written = is_of_frame(past, view.frame - 1u);
        let is_own = select(!moves(own), ((past ^ own) & 0xffffu) == 0u, written);
        found_own = found_own || is_own;
        found_mover = found_mover || (written && moves(past) && !is_own);
        mover_is_near = mover_is_near || (moves(now) && is_of_frame(now, view.frame));
    }
    // The rim that a mover has left still holds some of its colour.
    return select(found_mover && !mover_is_near, moves(own) || found_mover, !found_own);
}

fn history_tap(at: vec2f, weight: f32) -> vec4f {
    return textureSampleLevel(history, history_sampler, at / vec2f(temporal.size), 0.0) * weight;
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
    return sum * vec4f(vec3f(temporal.history_gain), 1.0) / (inner.x + inner.y - inner.x * inner.y);
}

struct Resolved {
    color: vec4f,
    edge: Edge,
}

fn resolve(pixel: vec2u) -> Resolved {
    // The pixel's centre in the new picture, and the sample nearest to it.
    let centre = (vec2f(pixel) + 0.5) * temporal.scale + view.jitter;
    let middle = on_screen(vec2i(floor(centre)));
    let around = look_around(middle);
    var motion = camera_motion(around.nearest, around.nearest_depth);
    let in_window = is_in_window(around.nearest);
    if in_window {
        motion = textureLoad(motion_vectors, around.nearest, 0).xy;
    }
    let at = vec2f(pixel) + 0.5 + motion * vec2f(temporal.size);
    var lost = true;
    if temporal.blend < 1.0 && all(at >= vec2f(0.0)) && all(at <= vec2f(temporal.size)) {
        lost = in_window && is_disoccluded(middle, textureLoad(owners, around.nearest, 0).x, vec2i(at * temporal.scale));
    }

    let z = textureLoad(depth, middle, 0).x;
    var result = covered(textureLoad(color, middle, 0), z);
    let upscaled = any(temporal.scale < vec2f(1.0));
    if !lost {
        var blend = temporal.blend;
        if upscaled {
            let miss = (vec2f(middle) + 0.5 - centre) / temporal.scale;
            let mean_weight = 6.2832 * VARIANCE * temporal.scale.x * temporal.scale.y;
            blend = saturate(blend * exp(dot(miss, miss) * (-0.5 / VARIANCE)) / mean_weight);
        }
        let slack = (around.high - around.low + around.high * 0.25) * temporal.slack;
        result = mix(clamp(sharp_history(at), max(around.low - slack, vec4f(0.0)), around.high + slack), result, blend);
    } else if upscaled || temporal.blend < 1.0 {
        result = covered(textureSampleLevel(color, history_sampler, centre / vec2f(view.size), 0.0), z);
    }
    result = clamp(result, vec4f(0.0), vec4f(vec3f(BRIGHTEST), 1.0));
    return Resolved(result, Edge(around.low.rgb, around.high.rgb));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < temporal.size) {
        textureStore(resolved, id.xy, resolve(id.xy).color);
    }
}

@vertex
fn corner(@builtin(vertex_index) number: u32) -> @builtin(position) vec4f {
    return full_screen_corner(number);
}

struct Pictures {
    @location(0) shown: vec4f,
    @location(1) kept: vec4f,
}

// Tone-maps in the same pass, which saves reading the picture back.
@fragment
fn resolve_and_show(@builtin(position) position: vec4f) -> Pictures {
    let result = resolve(vec2u(position.xy));
    return Pictures(displayed(result.color, result.edge), result.color);
}
