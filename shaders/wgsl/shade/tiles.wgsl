// Shades the pixels of one bin in that bin's tiles, as a draw or as a dispatch.
//
// Draws start with the background, which writes each pixel's bin as its depth. The depth test then
// keeps a bin's draw off the other pixels of its tiles, before any thread is spent on them.

import package::lists::{bin_index, id_index, visible_cluster};
import package::math::full_screen_corner;
import package::shade::bins::{shade_bin, tiling};
import package::shade::radiance::{SHADES_VOXELS, exposed, shade};
import package::shade::surface::visibility;
import package::sky::sky_radiance;
import package::types::{DEBUG_NONE, MAX_SHADE_BINS};
import package::view::{ndc_from_pixel, to_eye, view, world_from_pixel};
import package::voxel::holds_voxels;

var<storage> tile_lists: array<u32>;
var color: texture_storage_2d<rgba16float, write>;

// The top left pixel of the bin's `nth` tile.
fn tile_origin(nth: u32) -> vec2u {
    let tile = tile_lists[bin_index * tiling.count.x * tiling.count.y + nth];
    return vec2u(tile & 0xffffu, tile >> 16u) * tiling.side;
}

// Alpha is coverage.
fn sky_color(pixel: vec2u) -> vec4f {
    let ray = -to_eye(world_from_pixel(vec2f(pixel) + 0.5, 1e-5));
    return vec4f(exposed(sky_radiance(ray, 0.0)) * f32(view.debug_view == DEBUG_NONE), 0.0);
}

// Exact in 16 bits.
fn bin_depth(bin: u32) -> f32 {
    return f32(bin * (65536u / MAX_SHADE_BINS)) / 65535.0;
}

@vertex
fn screen_corner(@builtin(vertex_index) number: u32) -> @builtin(position) vec4f {
    return full_screen_corner(number);
}

struct Background {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn background(@builtin(position) position: vec4f) -> Background {
    let pixel = vec2u(position.xy);
    let id = textureLoad(visibility, pixel, 0).x;
    if id == 0u {
        return Background(sky_color(pixel), 0.0);
    }
    return Background(vec4f(0.0), bin_depth(shade_bin(id)));
}

// Each tile is two triangles.
@vertex
fn tile_corner(@builtin(vertex_index) number: u32, @builtin(instance_index) nth: u32) -> @builtin(position) vec4f {
    let corner = (vec2u(0x32u, 0x2cu) >> vec2u(number)) & vec2u(1u);
    return vec4f(ndc_from_pixel(vec2f(tile_origin(nth) + corner * tiling.side)), bin_depth(bin_index), 1.0);
}

@fragment
fn shade_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2u(position.xy);
    let id = textureLoad(visibility, pixel, 0).x;
    // Helper invocations still come here from other bins, and must not take one primitive for another.
    if id == 0u || holds_voxels(visible_cluster(id_index(id))) != SHADES_VOXELS {
        return vec4f(0.0);
    }
    return vec4f(shade(id, pixel, false).rgb, 1.0);
}

// X counts the blocks of 8×8 pixels in a tile, and Y the tiles. With the flag `sky`, the bin is the
// background.
@compute @workgroup_size(8, 8)
fn shade_block(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_id) offset: vec3u) {
    let across = tiling.side / 8u;
    let pixel = tile_origin(workgroup.y) + vec2u(workgroup.x % across, workgroup.x / across) * 8u + offset.xy;
    if any(pixel >= view.size) {
        return;
    }
    let id = textureLoad(visibility, pixel, 0).x;
    if shade_bin(id) == bin_index {
        @if(sky) textureStore(color, pixel, sky_color(pixel));
        @if(!sky) textureStore(color, pixel, vec4f(shade(id, pixel, false).rgb, 1.0));
    }
}
