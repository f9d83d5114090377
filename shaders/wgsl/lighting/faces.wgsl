// The faces of the voxel scene, and what the passes over them share.

import package::lighting::voxels::{grid, side_direction};
import package::math::unit;
import package::types::{FACE_CELL_PERIOD, Face};

var<storage, read> faces: array<Face>;

// The empty cell that a face looks into.
fn air_cell(face: Face) -> vec3i {
    let stored = vec3i(vec3u(face.place) >> vec3u(0u, 9u, 18u));
    let cell = (stored - grid.levels[level_of(face)].first_cell) & vec3i(FACE_CELL_PERIOD - 1);
    return cell + side_direction(face.place >> 27u);
}

fn level_of(face: Face) -> u32 {
    return face.albedo >> 24u;
}

fn albedo_of(face: Face) -> vec3f {
    let root = unpack4x8unorm(face.albedo).rgb;
    return root * root;
}

// Of the surface that the face stands for, not of the voxel's side.
fn normal_of(face: Face) -> vec3f {
    return unit(unpack4x8snorm(face.normal).xyz);
}
