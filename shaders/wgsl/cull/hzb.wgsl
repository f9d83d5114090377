// Builds the hierarchical Z-buffer (HZB), `HZB_STEP` levels a dispatch. It lives in a buffer, since
// GLES cannot read one mip of a texture while it writes another.
//
// With the flag `accumulate`, a texel keeps the farther of its old depth and the new one.

import package::raster::merge::nearest_depth;
import package::types::{Hzb, HZB_STEP};
import package::view::view;

var<uniform> hzb: Hzb;
var<storage, read_write> hzb_depths: array<f32>;
@group(1) var<uniform> first_level: u32;
var<workgroup> farthest: array<f32, 64>;

// Reads past an edge repeat it, which handles odd sizes.
fn source(texel: vec2u) -> f32 {
    if first_level == 0u {
        return nearest_depth(min(texel, view.size - 1u));
    }
    let level = hzb.levels[first_level - 1u];
    let inside = min(texel, level.xy - 1u);
    return hzb_depths[level.z + inside.y * level.x + inside.x];
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) local_index: u32) {
    let corner = thread.xy * 2u;
    let top = min(source(corner), source(corner + vec2u(1u, 0u)));
    var value = min(top, min(source(corner + vec2u(0u, 1u)), source(corner + 1u)));
    for (var step = 0u; step < HZB_STEP; step++) {
        let level = hzb.levels[first_level + step];
        let texel = thread.xy >> vec2u(step);
        if all((texel << vec2u(step)) == thread.xy) && all(texel < level.xy) {
            let at = level.z + texel.y * level.x + texel.x;
            @if(accumulate) {
                value = min(value, hzb_depths[at]);
            }
            hzb_depths[at] = value;
        }
        farthest[local_index] = value;
        workgroupBarrier();
        let right = (1u << step) & 7u;
        let below = min(farthest[local_index ^ (right * 8u)], farthest[local_index ^ (right * 9u)]);
        value = min(min(value, farthest[local_index ^ right]), below);
        workgroupBarrier();
    }
}
