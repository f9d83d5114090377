// Lights the faces: emission, the lights, the sky, and what the other faces held a pass ago.
//
// A face is lit at a spot just clear of its surface. The way from there to the empty cell before it
// crosses no wall, so that is the way in which lookups in shadow maps are biased. A pass is two
// dispatches, since one would not fit a phone's registers.

import package::lighting::coarse::coarse_visibility;
import package::lighting::color::{
    pack_found, pack_radiance, scale_of, shared_exponent, unpack_found, unpack_radiance, unpack_rgbe
};
import package::lighting::faces::{albedo_of, faces, level_of, normal_of, outwards, spot_of};
import package::lighting::march::{FAR, Ray, march};
import package::lighting::nearby::{BATCH, enclose, mark_lights, near_lights};
import package::lighting::sampling::{cosine_direction, r2, random_pair};
import package::lighting::shadows::{pcf, find_cover};
import package::lighting::voxels::{face_light, grid, radiance_of};
import package::lights::{Incidence, incidence, light_at, lights};
import package::math::{PI, luminance};
import package::sky::sky_radiance;
import package::types::{
    COARSE_MAP, Face, Injection, LIGHT_DIRECTIONAL, Light, NONE, UNSHADOWED, VOXEL_ERROR
};

var<uniform> injection: Injection;
var<storage, read_write> next_light: array<u32>;

// Beside its light, a face counts how often it has been lit, up to this. A young one learns faster.
const AGES = 31.0;

// Negative where a ray must tell. That serves a sun better than wide texels do, but not a lamp,
// since voxels cannot tell its bulb from a wall.
fn mapped_visibility(light: Light, position: vec3f, face: Face, size: f32) -> f32 {
    let out = vec3f(outwards(face));
    if light.shadow >= COARSE_MAP {
        return coarse_visibility(light.shadow, position + out * (size * VOXEL_ERROR) - light.position, out);
    }
    let cover = find_cover(light, position + out * (size * VOXEL_ERROR), out * 2.0, 0.01);
    if cover.map == NONE || (light.kind == LIGHT_DIRECTIONAL && cover.texel > size * 0.35) {
        return select(-1.0, 1.0, light.shadow == UNSHADOWED);
    }
    return pcf(cover);
}

// Irradiance over pi. Within a voxel of a lamp, that at one point says little about the face.
fn arriving(light: Incidence, normal: vec3f, size: f32) -> vec3f {
    let near = min(light.distance / size, 1.0);
    return light.irradiance * (saturate(dot(normal, light.direction)) * near * near / PI);
}

fn has_turn(index: u32) -> bool {
    return face_light[index] == 0u || (index / 64u + injection.iteration) % injection.stride == 0u;
}

// Seeded by the place, since the index depends on the order in which bricks were built.
fn noise_of(face: Face) -> vec2f {
    return fract(random_pair(face.place) + r2(injection.iteration / injection.stride));
}

// What arrives at a face from the lights so far. Of those that no map answers for, one is picked by
// its share, and stands for them all if a ray reaches it.
struct Direct {
    mapped: vec3f,
    picked: u32,
    total: f32,
    choice: f32,
}

fn add_light(sum: ptr<function, Direct>, index: u32, face: Face, spot: vec3f, size: f32) {
    let light = light_at(index);
    let unshadowed = arriving(incidence(light, spot), normal_of(face), size);
    let share = luminance(unshadowed);
    if share > 0.0 {
        let visible = mapped_visibility(light, spot, face, size);
        if visible >= 0.0 {
            sum.mapped += unshadowed * visible;
        } else {
            sum.total += share;
            let chance = share / sum.total;
            sum.picked = select(sum.picked, index, sum.choice < chance);
            sum.choice = select((sum.choice - chance) / max(1.0 - chance, 1e-6), sum.choice / chance, sum.choice < chance);
        }
    }
}

// Leaves that in `next_light`.
@compute @workgroup_size(64)
fn direct(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local_index: u32) {
    let is_due = id.x < grid.face_count && has_turn(id.x);
    let face = faces[min(id.x, grid.face_count - 1u)];
    let size = grid.levels[level_of(face)].voxel_size;
    let spot = spot_of(face);
    enclose(spot, local_index);
    var sum = Direct(vec3f(0.0), NONE, 0.0, noise_of(face).y);
    for (var first = 0u; first < lights.count; first += BATCH) {
        mark_lights(first, local_index);
        let words = select(0u, (min(lights.count - first, BATCH) + 31u) / 32u, is_due);
        for (var word = 0u; word < words; word++) {
            for (var left = atomicLoad(&near_lights[word]); left != 0u; left &= left - 1u) {
                add_light(&sum, first + word * 32u + firstTrailingBit(left), face, spot, size);
            }
        }
    }
    if !is_due {
        return;
    }
    var word = pack_radiance(sum.mapped);
    if sum.picked != NONE {
        let light = incidence(light_at(sum.picked), spot);
        let lit = pack_radiance(sum.mapped + light.irradiance * (sum.total / luminance(light.irradiance)));
        let hit = march(Ray(spot, level_of(face), light.direction, light.distance - size * 1.8));
        word = select(word, lit, hit.distance == FAR);
    }
    next_light[id.x] = word;
}

// Adds what rays find, and blends the face's light into what it was.
@compute @workgroup_size(64)
fn bounce(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= grid.face_count {
        return;
    } else if !has_turn(id.x) {
        next_light[id.x] = face_light[id.x];
        return;
    }
    var gathered = vec3f(0.0);
    for (var i = 0u; i < injection.rays; i++) {
        let face = faces[id.x];
        // The neighbours of a new face are as unlit as it is, but the coarser level is not.
        let level = min(level_of(face) + u32(face_light[id.x] == 0u && injection.blend < 1.0), grid.level_count - 1u);
        let direction = cosine_direction(normal_of(face), i, injection.rays, noise_of(face));
        let hit = march(Ray(spot_of(face), level, direction, FAR));
        gathered += radiance_of(hit.face) * injection.bounce + sky_radiance(direction, 0.5) * f32(hit.distance == FAR);
    }
    let face = faces[id.x];
    let incoming = unpack_radiance(next_light[id.x]) + gathered / f32(injection.rays);
    let light = unpack_rgbe(face.emission) + albedo_of(face) * incoming;
    let old = unpack_found(face_light[id.x]);
    let blended = mix(old.rgb, light, max(injection.blend, 1.0 / (1.0 + old.a * (AGES * 0.7))));
    // Rounding at random keeps small steps from being lost.
    let dither = scale_of(shared_exponent(blended)) * (fract(noise_of(face).x * 61.0) - 0.5) * (0.99 / 127.0);
    next_light[id.x] = pack_found(vec4f(blended + dither, old.a + 1.0 / AGES));
}
