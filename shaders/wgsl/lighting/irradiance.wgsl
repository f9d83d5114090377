// The irradiance volume, which has indirect light for points that are not on our own surfaces.
//
// A probe is four rows. Six words are an ambient cube: the mean radiance around each side of each
// axis. The seventh counts the tracings that it averages. In the last two rows, a byte for each of the
// 26 probes around it says how far the way is free in that direction.

import package::lighting::color::unpack_radiance;
import package::math::max_component;
import package::sky::sky_diffuse;
import package::types::{IRRADIANCE_SIDE, IrradianceGrid};

var<uniform> irradiance_grid: IrradianceGrid;
var<storage> irradiance_probes: array<vec4u>;

// Where a probe lies in its cell: off the middle, where walls at round coordinates would be.
const IN_CELL = 0.45;
// In steps to that probe. Ways are stored by the root of their share of this, so that short ones are exact.
const LONGEST_WAY = 4.0;

// A cell keeps its probe while the window scrolls.
fn probe_of(level: u32, cell: vec3f) -> u32 {
    let at = vec3u(vec3i(cell) + i32(IRRADIANCE_SIDE << 24u)) % IRRADIANCE_SIDE;
    return at.x + IRRADIANCE_SIDE * (at.y + IRRADIANCE_SIDE * (at.z + IRRADIANCE_SIDE * level));
}

// How many ways one step in a `direction` is. Its components are -1, 0 or 1.
fn ways_per_step(probe: u32, direction: vec3f) -> f32 {
    let way = u32(dot(direction + 1.0, vec3f(1.0, 3.0, 9.0)));
    let root = unpack4x8unorm(irradiance_probes[4u * probe + 2u + (way >> 4u)][(way >> 2u) & 3u])[way & 3u];
    return 1.0 / (root * root * LONGEST_WAY + 0.002);
}

// Over 1 where a point `offset` cells from a probe lies past the plane through the ends of the three
// ways around it: along an axis, across a side of the cell, and through the cell.
fn share_of_way(probe: u32, offset: vec3f) -> f32 {
    let size = abs(offset);
    let most = max_component(size);
    let least = -max_component(-size);
    let middle = clamp(size.x, min(size.y, size.z), max(size.y, size.z));
    return (most - middle) * ways_per_step(probe, sign(offset) * step(vec3f(most), size))
        + (middle - least) * ways_per_step(probe, sign(offset) * step(vec3f(middle), size))
        + least * ways_per_step(probe, sign(offset));
}

// The root of the probe's light around `normal` and its weight, for a point `offset` cells from it.
fn weighed_probe(probe: u32, offset: vec3f, normal: vec3f) -> vec4f {
    let first = irradiance_probes[4u * probe];
    let second = irradiance_probes[4u * probe + 1u];
    // The plane cuts a corner of a room off, so a point a little past it still counts.
    let doubt = max(share_of_way(probe, offset) - 1.0, 0.0) * 12.0;
    let trust = 1.0 / (1.0 + doubt * doubt * doubt * doubt);
    let near = 1.001 - abs(offset);
    let rising = mat3x3f(unpack_radiance(first.x), unpack_radiance(first.y), unpack_radiance(first.z));
    let falling = mat3x3f(unpack_radiance(first.w), unpack_radiance(second.x), unpack_radiance(second.y));
    let all_round = (1.0 - dot(normal, normal)) / 6.0;
    let up = max(normal, vec3f(0.0));
    let down = normal - up;
    let light = rising * (up * up + all_round) + falling * (down * down + all_round);
    return vec4f(sqrt(max(light, vec3f(0.0))), 1.0) * (trust * near.x * near.y * near.z);
}

// The mean radiance over the cosine lobe around a unit `normal`, or from all sides for a zero one.
fn irradiance_at(position: vec3f, normal: vec3f) -> vec3f {
    var sum = vec3f(0.0);
    var left = 1.0;
    for (var level = 0u; level < irradiance_grid.levels && left > 0.0; level++) {
        let window = irradiance_grid.windows[level];
        let at = position / window.w - IN_CELL;
        let middle = f32(IRRADIANCE_SIDE - 1u) * 0.5;
        // Over its last cell, a level hands over to the next.
        let share = left * saturate(middle - max_component(abs(at - window.xyz - middle)));
        // A point that no probe sees is dark. Roots are averaged, so that a bright probe that is
        // trusted wrongly does less harm.
        var found = vec4f(0.0, 0.0, 0.0, 1e-6);
        for (var corner = 0u; corner < 8u && share > 0.0; corner++) {
            let cell = floor(at) + vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u));
            found += weighed_probe(probe_of(level, cell), at - cell, normal);
        }
        sum += found.rgb * found.rgb * (share / (found.a * found.a));
        left -= share;
    }
    return sum + sky_diffuse(normal) * left;
}
