// Lights the faces: emission, the lights, the sky, and what the other faces held a pass ago.
//
// A face is lit at the centre of the empty cell before it. That point is half a voxel clear of
// every surface and on the face's own side of a wall, so no bias is needed and no light leaks.

import package::lighting::color::{pack_rgbe, unpack_rgbe};
import package::lighting::faces::{air_cell, albedo_of, faces, level_of, normal_of};
import package::lighting::march::{FAR, Ray, march};
import package::lighting::sampling::{cosine_direction, r2, random_pair};
import package::lighting::shadows::{pcf, find_cover};
import package::lighting::voxels::{OCCUPIED, cell_at, face_light, grid, radiance_of};
import package::lights::{incidence, light_at, lights};
import package::math::{PI, luminance};
import package::sky::sky_radiance;
import package::types::{Injection, NONE};

var<uniform> injection: Injection;
var<storage, read_write> next_light: array<u32>;

// Irradiance over pi.
struct Direct {
    // From the lights whose shadow maps are fine enough.
    mapped: vec3f,
    // One of the others, picked by its share, standing for them all if `ray` reaches it.
    picked: vec3f,
    ray: Ray,
}

fn direct_light(position: vec3f, normal: vec3f, level: u32, random: f32) -> Direct {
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
        let cover = find_cover(source, position, 0.01);
        if cover.map != NONE && cover.texel < size * 0.35 {
            let cosine = dot(normal, light.direction);
            let clear = position + light.direction * (cover.texel * min(1.0 / cosine, 1.4));
            direct.mapped += arriving * pcf(cover.map, clear);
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

// A slanted surface is a staircase of voxels, and rays from its hollows would hit its own steps.
// A neighbouring empty cell is on the same side of every wall, so they may start there.
fn ray_origin(level: u32, air: vec3i, normal: vec3f) -> vec3f {
    let centre = vec3f(air) + 0.5;
    let raised = centre + normal * (dot(abs(normal), vec3f(1.2)) - 1.2);
    let blocked = cell_at(level, vec3i(floor(raised))).clearance == OCCUPIED;
    return grid.levels[level].corner + select(raised, centre, blocked) * grid.levels[level].voxel_size;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = id.x;
    if index >= grid.face_count {
        return;
    }
    let old = face_light[index];
    if old != 0u && (index / 64u + injection.iteration) % injection.stride != 0u {
        next_light[index] = old;
        return;
    }
    let face = faces[index];
    let level = level_of(face);
    let normal = normal_of(face);
    let air = air_cell(face);
    let centre = grid.levels[level].corner + (vec3f(air) + 0.5) * grid.levels[level].voxel_size;
    let origin = ray_origin(level, air, normal);
    // Seeded by the place, since the index depends on the order in which bricks were built.
    let shift = fract(random_pair(face.place) + r2(injection.iteration / injection.stride));
    let direct = direct_light(centre, normal, level, shift.y);
    var incoming = direct.mapped;
    // The last ray is the one to the picked light, so that `march` is inlined once.
    for (var i = 0u; i < injection.rays + u32(direct.ray.reach != 0.0); i++) {
        var ray = Ray(origin, level, direct.ray.direction, direct.ray.reach);
        if i < injection.rays {
            ray = Ray(origin, level, cosine_direction(normal, i, injection.rays, shift), FAR);
        }
        let hit = march(ray);
        let open = f32(hit.distance == FAR);
        let gathered = radiance_of(hit.face) * injection.bounce + sky_radiance(ray.direction, 0.5) * open;
        incoming += select(direct.picked * open, gathered / f32(injection.rays), i < injection.rays);
    }
    let light = unpack_rgbe(face.emission) + albedo_of(face) * incoming;
    next_light[index] = pack_rgbe(mix(unpack_rgbe(old), light, select(injection.blend, 1.0, old == 0u)));
}
