// Joins what the two rasterizers drew. Without the flag `software` there is only the hardware's.

import package::view::view;

var hardware_depth: texture_2d<f32>;
var hardware_ids: texture_2d<u32>;
// An id and the bits of a depth.
var<storage> software_pixels: array<vec2u>;
var merged_depth: texture_storage_2d<r32float, write>;
var merged_ids: texture_storage_2d<r32uint, write>;

fn nearest_depth(pixel: vec2u) -> f32 {
    var depth = textureLoad(hardware_depth, pixel, 0).x;
    @if(software) {
        depth = max(depth, bitcast<f32>(software_pixels[pixel.y * view.size.x + pixel.x].y));
    }
    return depth;
}

// The hardware's ids are never cleared: a depth of 0 says that they are stale.
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= view.size) {
        return;
    }
    var nearest = software_pixels[pixel.y * view.size.x + pixel.x];
    let depth = textureLoad(hardware_depth, pixel, 0).x;
    if depth > bitcast<f32>(nearest.y) {
        nearest = vec2u(textureLoad(hardware_ids, pixel, 0).x, bitcast<u32>(depth));
    }
    textureStore(merged_ids, pixel, vec4u(select(nearest.x, 0u, nearest.y == 0u)));
    textureStore(merged_depth, pixel, vec4f(bitcast<f32>(nearest.y)));
}
