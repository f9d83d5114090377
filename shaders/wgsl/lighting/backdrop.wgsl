// Fills the viewport of a shadow map with all that the hardware does not draw there itself.

import package::lighting::coarse::coarse_texels;
import package::math::{full_screen_corner, max_component};
import package::raster::merge::{hardware_depth, software_pixels};
import package::types::Backdrop;
import package::view::{view, world_from_pixel};

var<uniform> backdrop: Backdrop;
var still_casters: texture_2d<f32>;

// The near plane cuts a lamp's own bulb away, and with it a hole into the wall that the lamp hangs
// on. The coarse map tells the two apart. What it closes the hole with lies just behind the wall,
// which must not shadow itself.
fn near_wall(pixel: vec2u) -> f32 {
    let to_near = world_from_pixel(vec2f(pixel) + 0.5, 1.0) - view.eye;
    let depths = coarse_texels(backdrop.coarse_map, to_near).depths / max_component(abs(to_near));
    let nearest = min(min(depths.x, depths.y), min(depths.z, depths.w));
    let farthest = max(max(depths.x, depths.y), max(depths.z, depths.w));
    return select(0.0, 1.0 / clamp(farthest * 1.05, 1.02, 2.0), nearest < 1.1);
}

@vertex
fn corner(@builtin(vertex_index) number: u32) -> @builtin(position) vec4f {
    return full_screen_corner(number);
}

@fragment
fn fill(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    let pixel = vec2u(position.xy) - backdrop.origin;
    var depth = 0.0;
    if backdrop.has_early_phase != 0u {
        depth = textureLoad(hardware_depth, pixel, 0).x;
    }
    @if(software) {
        depth = max(depth, bitcast<f32>(software_pixels[pixel.y * view.size.x + pixel.x].y));
    }
    if backdrop.has_still_casters != 0u {
        depth = max(depth, textureLoad(still_casters, vec2u(position.xy), 0).x);
    }
    if backdrop.coarse_map != 0u {
        depth = max(depth, near_wall(pixel));
    }
    return min(depth, 1.0);
}
