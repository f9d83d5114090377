// Spreads direct light through the empty cells of one dense level, a cell a step.
//
// A cell becomes the mean of its six neighbours, and an occupied neighbour gives only the light
// of the face that it shows. So nothing passes a wall, and no cell outshines its sources.

import package::lighting::color::{pack_found, pack_rgbe, unpack_found, unpack_rgbe};
import package::lighting::faces::{air_cell, albedo_of, faces, level_of};
import package::lighting::voxels::{
    OCCUPIED, cell_at, face_light, face_on, grid, holds, mapping, radiance_of, side_direction
};
import package::types::{DensePass, NONE};

var<uniform> dense: DensePass;
// RGBE. `dense.source` is `NONE` in the first step.
var<storage, read_write> air_light: array<u32>;
var<storage, read_write> next_light: array<u32>;

fn air_index(cell: vec3i) -> u32 {
    let at = vec3u(cell - grid.levels[dense.level].min);
    return at.x + dense.side * (at.y + dense.side * at.z);
}

fn light_in(cell: vec3i) -> vec3f {
    if dense.source == NONE || !holds(dense.level, cell) {
        return vec3f(0.0);
    }
    return unpack_rgbe(air_light[dense.source + air_index(cell)]);
}

@compute @workgroup_size(4, 4, 4)
fn spread(@builtin(global_invocation_id) id: vec3u) {
    let cell = grid.levels[dense.level].min + vec3i(id);
    var sum = vec3f(0.0);
    for (var side = 0u; side < 6u; side++) {
        let neighbour = cell + side_direction(side);
        let found = cell_at(dense.level, neighbour);
        let shown = radiance_of(face_on(mapping(found), side ^ 1u));
        sum += select(light_in(neighbour), shown, found.clearance == OCCUPIED);
    }
    air_light[dense.destination + air_index(cell)] = pack_rgbe(sum * (dense.attenuation / 6.0));
}

// Adds to each face of the level what it reflects of the light before it.
@compute @workgroup_size(64)
fn absorb(@builtin(global_invocation_id) id: vec3u) {
    if id.x < grid.face_count && level_of(faces[id.x]) == dense.level {
        let face = faces[id.x];
        let bounced = albedo_of(face) * light_in(air_cell(face));
        next_light[id.x] = pack_found(unpack_found(face_light[id.x]) + vec4f(bounced, 0.0));
    }
}
