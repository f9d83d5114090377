// The irradiance volume, which has indirect light for points that are not on our own surfaces.
//
// A probe is eight words. Six are an ambient cube: the mean radiance around each side of each axis.
// Six bytes say how far the way is free along those, and one how many tracings it averages.

import package::lighting::color::unpack_radiance;
import package::math::max_component;
import package::sky::sky_diffuse;
import package::types::{IRRADIANCE_SIDE, IrradianceGrid};

var<uniform> irradiance_grid: IrradianceGrid;
var<storage> irradiance_probes: array<vec4u>;

// Where a probe lies in its cell: off the middle, where walls at round coordinates would be.
const IN_CELL = 0.45;
// In cells. Ways are stored by the root of their share of this, so that short ones are exact.
const LONGEST_WAY = 4.0;

// A cell keeps its probe while the window scrolls.
fn probe_of(level: u32, cell: vec3f) -> u32 {
    let at = vec3u(vec3i(cell) + i32(IRRADIANCE_SIDE << 24u)) % IRRADIANCE_SIDE;
    return at.x + IRRADIANCE_SIDE * (at.y + IRRADIANCE_SIDE * (at.z + IRRADIANCE_SIDE * level));
}

// The probe's light around `normal` and its weight, for a point `offset` cells from it.
fn weighed_probe(probe: u32, offset: vec3f, normal: vec3f) -> vec4f {
    let first = irradiance_probes[2u * probe];
    let second = irradiance_probes[2u * probe + 1u];
    let roots = select(unpack4x8unorm(second.w).xyz, unpack4x8unorm(second.z).xyz, offset > vec3f(0.0));
    let shares = abs(offset) / (roots * roots * LONGEST_WAY + 0.01);
    // Past a wall along any axis, the point is hidden. Past the plane through all three, it may be.
    let doubt = max(shares.x + shares.y + shares.z - 1.0, 0.0);
    let trust = mix(1.0, 1e-6, smoothstep(1.0, 1.05, max_component(shares))) / (1.0 + 64.0 * doubt * doubt);
    let near = 1.001 - abs(offset);
    let rising = mat3x3f(unpack_radiance(first.x), unpack_radiance(first.y), unpack_radiance(first.z));
    let falling = mat3x3f(unpack_radiance(first.w), unpack_radiance(second.x), unpack_radiance(second.y));
    let all_round = (1.0 - dot(normal, normal)) / 6.0;
    let up = max(normal, vec3f(0.0));
    let down = normal - up;
    let light = rising * (up * up + all_round) + falling * (down * down + all_round);
    return vec4f(light, 1.0) * (trust * near.x * near.y * near.z);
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
        var found = vec4f(0.0, 0.0, 0.0, 1e-30);
        for (var corner = 0u; corner < 8u && share > 0.0; corner++) {
            let cell = floor(at) + vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u));
            found += weighed_probe(probe_of(level, cell), at - cell, normal);
        }
        sum += found.rgb / found.a * share;
        left -= share;
    }
    return sum + sky_diffuse(normal) * left;
}
