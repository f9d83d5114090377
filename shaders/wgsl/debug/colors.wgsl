// False colours for what lies under each pixel. With the flag `exact`, in 32-bit floats.

import package::lists::{id_index, id_triangle, visible};
import package::math::hash;
import package::scene::{instances, load_group};
import package::shade::bins::{shade_bin, tiling};
import package::shade::surface::{surface_at, visibility};
import package::types::{
    DEBUG_BOUNDS, DEBUG_DEPTH, DEBUG_INSTANCES, DEBUG_LOD, DEBUG_MATERIALS, DEBUG_PAGES, DEBUG_TILES,
    DEBUG_TRIANGLES,
};
import package::view::{to_eye, view};

@if(exact) var color: texture_storage_2d<rgba32float, write>;
@if(!exact) var color: texture_storage_2d<rgba16float, write>;

fn random_color(seed: u32) -> vec3f {
    let bright = unpack4x8unorm(hash(seed)).rgb * 0.8 + 0.2;
    return bright * bright;
}

// From red through green to blue, and around again after eight steps.
fn step_color(step: u32) -> vec3f {
    let bright = 0.55 + 0.45 * cos(6.2831853 * (f32(step) / 8.0 - vec3f(0.0, 1.0, 2.0) / 3.0));
    return bright * bright;
}

// The colour of the pixel's bin, with the borders of the tiles drawn in.
fn tile_color(id: u32, pixel: vec2u) -> vec3f {
    return random_color(shade_bin(id)) * select(1.0, 0.3, any(pixel % tiling.side == vec2u(0u)));
}

fn false_color(id: u32, pixel: vec2u) -> vec3f {
    let entry = visible[id_index(id)];
    let group = load_group(entry.instance, entry.member >> 8u);
    let cluster = hash(instances[entry.instance].groups) ^ entry.member;
    switch view.debug_view {
        case DEBUG_TRIANGLES: { return random_color(hash(cluster) ^ id_triangle(id)); }
        case DEBUG_LOD: { return step_color(group.level); }
        case DEBUG_INSTANCES: { return random_color(entry.instance); }
        case DEBUG_MATERIALS: { return random_color(~entry.material); }
        case DEBUG_TILES: { return tile_color(id, pixel); }
        case DEBUG_PAGES: { return random_color(hash(instances[entry.instance].first_page + group.page)); }
        case DEBUG_BOUNDS: { return vec3f(0.2); }
        default: { return random_color(cluster); }
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= view.size) {
        return;
    }
    let id = textureLoad(visibility, pixel, 0).x;
    var result = vec4f(0.0);
    if id != 0u {
        let surface = surface_at(id, pixel);
        let eye = to_eye(surface.position);
        let relief = 0.4 + 0.6 * abs(dot(surface.normal, eye));
        let range = vec3f(dot(view.eye - surface.position, eye));
        result = vec4f(select(false_color(id, pixel) * relief, range, view.debug_view == DEBUG_DEPTH), 1.0);
    }
    textureStore(color, pixel, result);
}
