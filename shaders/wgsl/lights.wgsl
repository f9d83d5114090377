// Punctual lights, with glTF's falloff, and the walk over those that can reach a point.

import package::types::{Light, Lights, LIGHT_DIRECTIONAL, LIGHT_ROWS, LIGHT_SPOT, NONE};
import package::view::view;

var<uniform> lights: Lights;
var<storage> light_rows: array<vec4u>;

struct Incidence {
    // The unit vector to the light.
    direction: vec3f,
    // Very large for a directional light.
    distance: f32,
    // On a surface that faces the light, unshadowed.
    irradiance: vec3f,
}

// A place in the walk over the lights that are in both a tile's mask and a slice's.
struct NearLights {
    // The words at which the two masks start.
    masks: vec2u,
    // The runs of words that are still to come.
    runs: u32,
    word: u32,
    // The lights of that word, from the present one on.
    bits: u32,
}

fn light_from_rows(rows: array<vec4u, LIGHT_ROWS>) -> Light {
    let place = bitcast<vec4f>(rows[0]);
    return Light(
        place.xyz, place.w, bitcast<vec3f>(rows[1].xyz), rows[1].w, bitcast<vec3f>(rows[2].xyz), rows[2].w,
        bitcast<vec2f>(rows[3].xy), vec2f(),
    );
}

// `index` is under `lights.count`.
fn light_at(index: u32) -> Light {
    let row = index * LIGHT_ROWS;
    var rows = array(light_rows[row], light_rows[row + 1u], light_rows[row + 2u], vec4u(0u, 0x3f800000u, 0u, 0u));
    if rows[1].w == LIGHT_SPOT {
        rows[3] = light_rows[row + 3u];
    }
    return light_from_rows(rows);
}

fn incidence(light: Light, position: vec3f) -> Incidence {
    if light.kind == LIGHT_DIRECTIONAL {
        return Incidence(-light.direction, 1e30, light.intensity);
    }
    let offset = light.position - position;
    let squared = max(dot(offset, offset), 1e-8);
    let direction = offset * inverseSqrt(squared);
    let reach = select(0.0, squared / (light.range * light.range), light.range > 0.0);
    let cone = saturate(dot(-direction, light.direction) * light.cone.x + light.cone.y);
    let falloff = saturate(1.0 - reach * reach) * cone * cone / squared;
    return Incidence(direction, sqrt(squared), light.intensity * falloff);
}

fn slice_of(depth: f32) -> u32 {
    return u32(min(sqrt(max((depth - lights.slicing.x) * lights.slicing.y, 0.0)), f32(lights.slices - 1u)));
}

fn in_both(masks: vec2u) -> u32 {
    return light_rows[masks.x >> 2u][masks.x & 3u] & light_rows[masks.y >> 2u][masks.y & 3u];
}

// Starts a walk for a point that lies under `pixel`.
fn lights_near(pixel: vec2u, position: vec3f) -> NearLights {
    let tile = pixel >> vec2u(lights.tile_bits);
    let numbers = vec2u(slice_of(dot(position - view.eye, view.forward)), lights.slices + tile.y * lights.tile_columns + tile.x);
    var near = NearLights(lights.first_mask + numbers * (lights.mask_words + 1u), 1u, NONE, 0u);
    if lights.mask_words > 1u {
        near.runs = in_both(near.masks);
    }
    return near;
}

// Steps to the next light, if there is one.
fn next_light_near(near: ptr<function, NearLights>) -> bool {
    near.bits &= near.bits - 1u;
    let in_run = (1u << lights.run_bits) - 1u;
    while near.bits == 0u && (near.runs | (~near.word & in_run)) != 0u {
        let run_ends = (near.word & in_run) == in_run;
        near.word = select(near.word + 1u, firstTrailingBit(near.runs) << lights.run_bits, run_ends);
        near.runs &= near.runs - u32(run_ends);
        near.bits = in_both(near.masks + 1u + near.word);
    }
    return near.bits != 0u;
}

fn near_index(near: NearLights) -> u32 {
    return near.word * 32u + firstTrailingBit(near.bits);
}
