// Traces a cone through the radiance mips.
//
// Filtered voxels let a cone seep through a thin wall. So its axis is first marched through the
// masks, and the cone ends where that hits. What the mips have not covered by then is filled with
// the face that was hit, which is mip 0, or with the sky.

import package::lighting::march::Start;
import package::lighting::voxels::{grid, holds, in_cells};
import package::types::Cones;

var<uniform> cones: Cones;
// The six sides lie side by side along X, and the levels along Z. Its first mip is mip 1.
var radiance_mips: texture_3d<f32>;
var radiance_sampler: sampler;

// A cone stops once it is this opaque.
const OPAQUE = 0.95;

// Premultiplied radiance as seen along `direction`, at a `mip` of 1 or more.
fn sample_radiance(level: u32, position: vec3f, direction: vec3f, mip: f32) -> vec4f {
    let resolution = f32(grid.resolution);
    let bounded = min(mip, log2(resolution));
    // Keeps the filter from reaching into the neighbouring side or level.
    let margin = exp2(ceil(bounded)) * 0.5 / resolution;
    let cube = (in_cells(level, position) - vec3f(grid.levels[level].min)) / resolution;
    let uvw = clamp(cube, vec3f(margin), vec3f(1.0 - margin)) + vec3f(0.0, 0.0, f32(level));
    let sides = vec3f(0.0, 2.0, 4.0) + vec3f(direction > vec3f(0.0));
    var sum = vec4f(0.0);
    for (var axis = 0; axis < 3; axis++) {
        let at = (uvw + vec3f(sides[axis], 0.0, 0.0)) / vec3f(6.0, 1.0, f32(grid.dense_levels));
        let texel = textureSampleLevel(radiance_mips, radiance_sampler, at, bounded - 1.0);
        sum += texel * (direction[axis] * direction[axis]);
    }
    return sum;
}

// 1 well inside the dense levels, falling to 0 at the edge of a volume that the host has given.
fn volume_weight(position: vec3f) -> f32 {
    var weight = f32(grid.fades == 0u);
    for (var level = 0u; level < grid.dense_levels; level++) {
        let cell = in_cells(level, position);
        let inside = min(cell - vec3f(grid.levels[level].min), vec3f(grid.levels[level].max) - cell);
        weight = max(weight, min(inside.x, min(inside.y, inside.z)) / cones.fade_cells);
    }
    return smoothstep(0.0, 1.0, weight);
}

// The light of the voxels, and in alpha the share of the cone that reaches the sky. `spread` is
// the tangent of half the cone's angle, and `jitter` lies in 0..1. Its axis has found `end` at
// the distance `reach`.
fn trace_cone(start: Start, direction: vec3f, spread: f32, jitter: f32, reach: f32, end: vec4f) -> vec4f {
    var level = start.level;
    var stride = cones.first_step * grid.levels[level].voxel_size * (0.5 + jitter);
    var offset = stride;
    var sum = vec4f(0.0);
    for (var i = 0u; i < cones.max_steps && sum.a < OPAQUE && offset < reach; i++) {
        let position = start.position + direction * offset;
        level += u32(!holds(level, vec3i(floor(in_cells(level, position)))));
        if level >= grid.dense_levels {
            break;
        }
        let mip = log2(max(2.0 * offset * spread / grid.levels[level].voxel_size, 1.0));
        if mip > 0.0 {
            let found = sample_radiance(level, position, direction, max(mip, 1.0)) * min(mip, 1.0);
            sum += (1.0 - pow(saturate(sum.a) + 1e-9, cones.opacity_power)) * found;
        }
        offset += stride;
        stride *= cones.step_scale;
    }
    let rest = saturate(1.0 - sum.a);
    return vec4f(sum.rgb / max(sum.a, 1.0), 0.0) + end * rest;
}
