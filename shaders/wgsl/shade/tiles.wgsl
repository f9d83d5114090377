// Shades the pixels of one bin in that bin's tiles, as a draw or as a dispatch. With the flag
// `sky`, that is the background.

import package::lists::bin_index;
import package::shade::bins::{shade_bin, tiling};
import package::shade::radiance::{BRIGHTEST, shade};
import package::shade::surface::visibility;
import package::sky::sky_radiance;
import package::types::DEBUG_NONE;
import package::view::{ndc_from_pixel, to_eye, view, world_from_pixel};

var<storage> tile_lists: array<u32>;
var color: texture_storage_2d<rgba16float, write>;

// The top left pixel of the bin's `nth` tile.
fn tile_origin(nth: u32) -> vec2u {
    let tile = tile_lists[bin_index * tiling.count.x * tiling.count.y + nth];
    return vec2u(tile & 0xffffu, tile >> 16u) * tiling.side;
}

// Alpha is coverage.
fn pixel_color(id: u32, pixel: vec2u) -> vec4f {
    @if(sky) {
        let ray = -to_eye(world_from_pixel(vec2f(pixel) + 0.5, 1e-5));
        return vec4f(min(sky_radiance(ray, 0.0), vec3f(BRIGHTEST)) * f32(view.debug_view == DEBUG_NONE), 0.0);
    }
    @if(!sky) {
        return vec4f(shade(id, pixel, false).rgb, 1.0);
    }
}

// Each tile is two triangles.
@vertex
fn tile_corner(@builtin(vertex_index) number: u32, @builtin(instance_index) nth: u32) -> @builtin(position) vec4f {
    let corner = (vec2u(0x32u, 0x2cu) >> vec2u(number)) & vec2u(1u);
    return vec4f(ndc_from_pixel(vec2f(tile_origin(nth) + corner * tiling.side)), 0.0, 1.0);
}

@fragment
fn shade_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2u(position.xy);
    let id = textureLoad(visibility, pixel, 0).x;
    // A discarded fragment may run on as a helper, so it is kept off the shading too.
    var result = vec4f(0.0);
    if shade_bin(id) == bin_index {
        result = pixel_color(id, pixel);
    } else {
        discard;
    }
    return result;
}

// X counts the blocks of 8×8 pixels in a tile, and Y the tiles.
@compute @workgroup_size(8, 8)
fn shade_block(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_id) offset: vec3u) {
    let across = tiling.side / 8u;
    let pixel = tile_origin(workgroup.y) + vec2u(workgroup.x % across, workgroup.x / across) * 8u + offset.xy;
    if any(pixel >= view.size) {
        return;
    }
    let id = textureLoad(visibility, pixel, 0).x;
    if shade_bin(id) == bin_index {
        textureStore(color, pixel, pixel_color(id, pixel));
    }
}
