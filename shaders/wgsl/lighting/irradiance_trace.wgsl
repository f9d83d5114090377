// Traces the probes of the irradiance volume whose turn it is, and those that have just scrolled in.
// A workgroup has one probe, and each thread one ray.

import package::lighting::color::{pack_radiance, unpack_radiance};
import package::lighting::irradiance::{IN_CELL, LONGEST_WAY, irradiance_grid, probe_of};
import package::lighting::march::{FAR, Ray, march};
import package::lighting::sampling::{GOLDEN_RATIO, r2};
import package::lighting::voxels::radiance_of;
import package::math::{PI, hash, unit};
import package::sky::sky_radiance;
import package::types::IRRADIANCE_SIDE;

const RAYS = 64u;

var<storage, read_write> irradiance_probes: array<u32>;
var<workgroup> found: array<vec3f, RAYS>;
var<workgroup> directions: array<vec3f, RAYS>;
var<workgroup> ways: array<f32, 28>;

// The three rising sides come first.
fn side_axis(side: u32) -> vec3f {
    return vec3f(vec3u(side % 3u) == vec3u(0u, 1u, 2u)) * select(1.0, -1.0, side >= 3u);
}

// A golden spiral over the sphere.
fn sphere_direction(index: u32, shift: vec2f) -> vec3f {
    let height = 1.0 - 2.0 * (f32(index) + shift.x) / f32(RAYS);
    let angle = 2.0 * PI * fract(f32(index) * GOLDEN_RATIO + shift.y);
    let radius = sqrt(max(1.0 - height * height, 0.0));
    return vec3f(radius * cos(angle), height, radius * sin(angle));
}

fn mean_around(axis: vec3f) -> vec3f {
    var sum = vec4f(0.0);
    for (var ray = 0u; ray < RAYS; ray++) {
        sum += vec4f(found[ray], 1.0) * max(dot(directions[ray], axis), 0.0);
    }
    return sum.rgb / sum.a;
}

// Z runs through the levels.
@compute @workgroup_size(RAYS)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
    let level = workgroup.z / IRRADIANCE_SIDE;
    let window = irradiance_grid.windows[level];
    let before = irradiance_grid.previous_windows[level];
    let cell = window.xyz + vec3f(workgroup % IRRADIANCE_SIDE);
    let is_kept = before.w == window.w && all(cell >= before.xyz) && all(cell < before.xyz + f32(IRRADIANCE_SIDE));
    let probe = probe_of(level, cell);
    let clock = irradiance_grid.frame + (hash(probe) >> 16u);
    if is_kept && clock % irradiance_grid.period != 0u {
        return;
    }
    let frames = select(1u, min(irradiance_probes[16u * probe + 6u], irradiance_grid.history) + 1u, is_kept);
    directions[thread] = sphere_direction(thread, r2(clock / irradiance_grid.period));
    let neighbour = vec3f(vec3u(thread, thread / 3u, thread / 9u) % 3u) - 1.0;
    let longest = LONGEST_WAY * window.w * length(neighbour);
    // Some threads go on to measure the ways.
    for (var turn = 0u; turn < select(1u, 2u, thread < 27u && thread != 13u); turn++) {
        let direction = select(directions[thread], unit(neighbour), turn == 1u);
        let hit = march(Ray((cell + IN_CELL) * window.w, 0u, direction, select(FAR, longest, turn == 1u)));
        if turn == 0u {
            found[thread] = select(radiance_of(hit.face), sky_radiance(direction, 0.5), hit.distance == FAR);
        } else {
            ways[thread] = sqrt(min(hit.distance, longest) / longest);
        }
    }
    storageBarrier();
    workgroupBarrier();
    let word = &irradiance_probes[16u * probe + min(thread, 15u)];
    if thread < 6u {
        *word = pack_radiance(mix(unpack_radiance(*word), mean_around(side_axis(thread)), 1.0 / f32(frames)));
    } else if thread == 6u {
        *word = frames;
    } else if thread >= 8u && thread < 15u {
        let first = 4u * (thread - 8u);
        *word = pack4x8unorm(vec4f(ways[first], ways[first + 1u], ways[first + 2u], ways[first + 3u]));
    }
}
