// The faces of the voxel scene, and what the passes over them share.

import package::lighting::voxels::{grid, side_direction};
import package::math::unit;
import package::types::{FACE_CELL_PERIOD, Face};

var<storage, read> faces: array<Face>;

fn cell_of(face: Face) -> vec3i {
    let stored = vec3i(vec3u(face.place) >> vec3u(0u, 9u, 18u));
    return (stored - grid.levels[level_of(face)].first_cell) & vec3i(FACE_CELL_PERIOD - 1);
}

fn outwards(face: Face) -> vec3i {
    return side_direction(face.place >> 27u);
}

// The empty cell that a face looks into.
fn air_cell(face: Face) -> vec3i {
    return cell_of(face) + outwards(face);
}

// Where a face is lit, in world space: just clear of its surface, on its own side.
fn spot_of(face: Face) -> vec3f {
    let steps = (vec3u(face.normal, face.normal, face.albedo) >> vec3u(24u, 28u, 28u)) & vec3u(15u);
    let level = level_of(face);
    return grid.levels[level].corner + (vec3f(cell_of(face)) + (vec3f(steps) - 0.5) / 14.0) * grid.levels[level].voxel_size;
}

// A face outlives a change of the finest level, so it knows its width and not its level. One whose
// level is gone is no longer pointed at, and takes any.
fn level_of(face: Face) -> u32 {
    let finest = bitcast<u32>(grid.levels[0].voxel_size) >> 23u;
    return min(((face.albedo >> 24u) - finest) & 15u, grid.level_count - 1u);
}

fn albedo_of(face: Face) -> vec3f {
    let root = unpack4x8unorm(face.albedo).rgb;
    return root * root;
}

// Of the surface that the face stands for, not of the voxel's side.
fn normal_of(face: Face) -> vec3f {
    return unit(unpack4x8snorm(face.normal).xyz);
}
