// Builds the depth pyramid, `PYRAMID_STEP` levels a dispatch. It lives in a buffer, since GLES
// cannot read one mip of a texture while it writes another.

import package::raster::merge::nearest_depth;
import package::types::{Pyramid, PYRAMID_STEP};
import package::view::view;

var<uniform> pyramid: Pyramid;
var<storage, read_write> pyramid_depths: array<f32>;
@group(1) var<uniform> first_level: u32;
var<workgroup> farthest: array<f32, 64>;

// Reads past an edge repeat it, which handles odd sizes.
fn source(texel: vec2u) -> f32 {
    if first_level == 0u {
        return nearest_depth(min(texel, view.size - 1u));
    }
    let level = pyramid.levels[first_level - 1u];
    let inside = min(texel, level.xy - 1u);
    return pyramid_depths[level.z + inside.y * level.x + inside.x];
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) lane: u32) {
    let corner = thread.xy * 2u;
    let top = min(source(corner), source(corner + vec2u(1u, 0u)));
    var value = min(top, min(source(corner + vec2u(0u, 1u)), source(corner + 1u)));
    for (var step = 0u; step < PYRAMID_STEP; step++) {
        let level = pyramid.levels[first_level + step];
        let texel = thread.xy >> vec2u(step);
        if all((texel << vec2u(step)) == thread.xy) && all(texel < level.xy) {
            pyramid_depths[level.z + texel.y * level.x + texel.x] = value;
        }
        farthest[lane] = value;
        workgroupBarrier();
        let right = (1u << step) & 7u;
        let below = min(farthest[lane ^ (right * 8u)], farthest[lane ^ (right * 9u)]);
        value = min(min(value, farthest[lane ^ right]), below);
        workgroupBarrier();
    }
}
