// Lights the faces: emission, the lights, the sky, and what the other faces held a pass ago.
//
// A face is lit at a spot just clear of its surface. The way from there to the empty cell before it
// crosses no wall, so that is the way in which lookups in shadow maps are biased.

import package::lighting::coarse::coarse_visibility;
import package::lighting::color::{pack_found, scale_of, shared_exponent, unpack_found, unpack_rgbe};
import package::lighting::faces::{albedo_of, faces, level_of, normal_of, outwards, spot_of};
import package::lighting::march::{FAR, Ray, march};
import package::lighting::sampling::{cosine_direction, r2, random_pair};
import package::lighting::shadows::{pcf, find_cover};
import package::lighting::voxels::{face_light, grid, radiance_of};
import package::lights::{incidence, light_at, lights};
import package::math::{PI, luminance};
import package::sky::sky_radiance;
import package::types::{COARSE_MAP, Injection, LIGHT_DIRECTIONAL, Light, NONE, UNSHADOWED, VOXEL_ERROR};

var<uniform> injection: Injection;
var<storage, read_write> next_light: array<u32>;

// Beside its light, a face counts how often it has been lit, up to this. A young one learns faster.
const AGES = 31.0;

// Irradiance over pi.
struct Direct {
    // From the lights whose shadow maps are fine enough.
    mapped: vec3f,
    // One of the others, picked by its share, standing for them all if `ray` reaches it.
    picked: vec3f,
    ray: Ray,
}

// Negative where a ray must tell. That serves a sun better than wide texels do, but not a lamp,
// since voxels cannot tell its bulb from a wall.
fn mapped_visibility(light: Light, position: vec3f, out: vec3f, size: f32) -> f32 {
    if light.shadow >= COARSE_MAP {
        return coarse_visibility(light.shadow, position + out * (size * VOXEL_ERROR) - light.position, out);
    }
    let cover = find_cover(light, position + out * (size * VOXEL_ERROR), out * 2.0, 0.01);
    if cover.map == NONE || (light.kind == LIGHT_DIRECTIONAL && cover.texel > size * 0.35) {
        return select(-1.0, 1.0, light.shadow == UNSHADOWED);
    }
    return pcf(cover);
}

fn direct_light(position: vec3f, normal: vec3f, out: vec3f, level: u32, random: f32) -> Direct {
    let size = grid.levels[level].voxel_size;
    var direct = Direct(vec3f(0.0), vec3f(0.0), Ray(position, level, normal, 0.0));
    var total = 0.0;
    var choice = random;
    for (var index = 0u; index < lights.count; index++) {
        let source = light_at(index);
        let light = incidence(source, position);
        // Within a voxel of a lamp, the irradiance at one point says little about the face.
        let near = min(light.distance / size, 1.0);
        let arriving = light.irradiance * (saturate(dot(normal, light.direction)) * near * near / PI);
        let share = luminance(arriving);
        if share <= 0.0 {
            continue;
        }
        let visible = mapped_visibility(source, position, out, size);
        if visible >= 0.0 {
            direct.mapped += arriving * visible;
            continue;
        }
        total += share;
        let chance = share / total;
        if choice < chance {
            direct.picked = arriving / share;
            direct.ray = Ray(position, level, light.direction, light.distance - size * 1.8);
        }
        choice = select((choice - chance) / max(1.0 - chance, 1e-6), choice / chance, choice < chance);
    }
    direct.picked *= total;
    return direct;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = id.x;
    if index >= grid.face_count {
        return;
    }
    let word = face_light[index];
    if word != 0u && (index / 64u + injection.iteration) % injection.stride != 0u {
        next_light[index] = word;
        return;
    }
    let face = faces[index];
    let level = level_of(face);
    let normal = normal_of(face);
    let spot = spot_of(face);
    // Seeded by the place, since the index depends on the order in which bricks were built.
    let shift = fract(random_pair(face.place) + r2(injection.iteration / injection.stride));
    let direct = direct_light(spot, normal, vec3f(outwards(face)), level, shift.y);
    var incoming = direct.mapped;
    // The neighbours of a new face are as unlit as it is, but the coarser level is not.
    let gathered_level = min(level + u32(word == 0u && injection.blend < 1.0), grid.level_count - 1u);
    // The last ray is the one to the picked light, so that `march` is inlined once.
    for (var i = 0u; i < injection.rays + u32(direct.ray.reach != 0.0); i++) {
        var ray = Ray(spot, level, direct.ray.direction, direct.ray.reach);
        if i < injection.rays {
            ray = Ray(spot, gathered_level, cosine_direction(normal, i, injection.rays, shift), FAR);
        }
        let hit = march(ray);
        let open = f32(hit.distance == FAR);
        let gathered = radiance_of(hit.face) * injection.bounce + sky_radiance(ray.direction, 0.5) * open;
        incoming += select(direct.picked * open, gathered / f32(injection.rays), i < injection.rays);
    }
    let light = unpack_rgbe(faces[index].emission) + albedo_of(faces[index]) * incoming;
    let old = unpack_found(face_light[index]);
    let blended = mix(old.rgb, light, max(injection.blend, 1.0 / (1.0 + old.a * (AGES * 0.7))));
    // Rounding at random keeps small steps from being lost.
    let dither = scale_of(shared_exponent(blended)) * (fract(shift.x + shift.y) - 0.5) * (0.99 / 127.0);
    next_light[index] = pack_found(vec4f(blended + dither, old.a + 1.0 / AGES));
}
