// Light culling. A workgroup fills the mask of one slice of depth, or of one tile of the screen.

import package::lights::{light_from_rows, lights, slice_of};
import package::types::{Light, LIGHT_DIRECTIONAL, LIGHT_ROWS, LIGHT_SPOT, MAX_LIGHTS};
import package::view::{to_eye, view, world_from_pixel};

var<storage, read_write> light_rows: array<u32>;
var<workgroup> mask: array<atomic<u32>, (1u + MAX_LIGHTS / 32u)>;

fn row_at(row: u32) -> vec4u {
    return vec4u(light_rows[4u * row], light_rows[4u * row + 1u], light_rows[4u * row + 2u], light_rows[4u * row + 3u]);
}

// The smallest sphere around what a lamp with a range lights.
fn lit_sphere(light: Light) -> vec4f {
    if light.kind != LIGHT_SPOT || light.cone.y >= 0.0 {
        return vec4f(light.position, light.range);
    }
    let cosine = min(-light.cone.y / light.cone.x, 1.0);
    let narrow = vec2f(0.5 / cosine);
    let shape = select(vec2f(cosine, sqrt(1.0 - cosine * cosine)), narrow, cosine * cosine > 0.5) * light.range;
    return vec4f(light.position + light.direction * shape.x, shape.y);
}

fn reaches_slice(sphere: vec4f, slice: u32) -> bool {
    let depth = dot(sphere.xyz - view.eye, view.forward);
    return slice_of(depth - sphere.w * 1.001) <= slice && slice <= slice_of(depth + sphere.w * 1.001);
}

// Tests against the cone, or the cylinder, around the tile and a pixel more.
fn reaches_tile(sphere: vec4f, tile: u32) -> bool {
    let side = f32(1u << lights.tile_bits);
    let middle = (vec2f(vec2u(tile % lights.tile_columns, tile / lights.tile_columns)) + 0.5) * side;
    let parallel = view.orthographic != 0u;
    let point = world_from_pixel(middle, select(1e-5, 1.0, parallel));
    let axis = -to_eye(point);
    let offset = sphere.xyz - select(view.eye, point, parallel);
    let width = (0.7072 * side + 1.0) / view.pixels_per_unit * select(length(offset) + sphere.w, 1.0, parallel);
    return length(offset - axis * max(dot(offset, axis), 0.0)) <= sphere.w + width;
}

fn reaches(index: u32, number: u32) -> bool {
    let row = index * LIGHT_ROWS;
    let light = light_from_rows(array(row_at(row), row_at(row + 1u), row_at(row + 2u), row_at(row + 3u)));
    if light.kind == LIGHT_DIRECTIONAL || light.range == 0.0 {
        return true;
    }
    if number < lights.slices {
        return reaches_slice(lit_sphere(light), number);
    }
    return reaches_tile(lit_sphere(light), number - lights.slices);
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) local_index: u32) {
    for (var word = local_index; word <= lights.mask_words; word += 64u) {
        atomicStore(&mask[word], 0u);
    }
    workgroupBarrier();
    for (var index = local_index; index < lights.count; index += 64u) {
        if reaches(index, workgroup.x) {
            atomicOr(&mask[1u + (index >> 5u)], 1u << (index & 31u));
            atomicOr(&mask[0], 1u << (index >> (5u + lights.run_bits)));
        }
    }
    workgroupBarrier();
    let first = lights.first_mask + workgroup.x * (lights.mask_words + 1u);
    for (var word = local_index; word <= lights.mask_words; word += 64u) {
        light_rows[first + word] = atomicLoad(&mask[word]);
    }
}
