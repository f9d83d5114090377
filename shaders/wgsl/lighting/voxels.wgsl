// Looks cells up in the voxel scene. `shaders/src/lighting/voxels.rs` gives the layout.

import package::lighting::color::unpack_found;
import package::types::{BRICK_HEADER_WORDS, CHUNK_WORDS, MAPPING_WORDS, NONE, VoxelGrid, WINDOW_CHUNKS};

var<uniform> grid: VoxelGrid;
var<storage, read> voxels: array<u32>;
// Radiance, packed as what a ray finds; 0 until a face is lit.
var<storage, read> face_light: array<u32>;

const OCCUPIED = 0;
// The chunk is not built, so a coarser level knows better.
const ABSENT = -1;

struct Cell {
    // `OCCUPIED`, `ABSENT`, or the side of the largest aligned empty cube around the cell.
    clearance: i32,
    // Of an occupied cell: the offset of its brick, and its bit there.
    brick: u32,
    bit: u32,
}

fn in_cells(level: u32, position: vec3f) -> vec3f {
    return (position - grid.levels[level].corner) / grid.levels[level].voxel_size;
}

fn holds(level: u32, cell: vec3i) -> bool {
    return all(cell >= grid.levels[level].min) && all(cell < grid.levels[level].max);
}

fn side_direction(side: u32) -> vec3i {
    return vec3i(vec3u(side >> 1u) == vec3u(0u, 1u, 2u)) * (1 - 2 * i32(side & 1u));
}

// The Morton index of a cell within its chunk.
fn morton(cell: vec3u) -> u32 {
    var bits = cell & vec3u(31u);
    bits = (bits * 0x101u) & vec3u(0x100fu);
    bits = (bits * 0x11u) & vec3u(0x10c3u);
    bits = (bits * 0x5u) & vec3u(0x1249u);
    return bits.x | (bits.y << 1u) | (bits.z << 2u);
}

// `cell` must lie in the window whose chunks start at `first_chunk`.
fn find_cell(first_chunk: u32, cell: vec3i) -> Cell {
    let at = vec3u(cell) >> vec3u(5u);
    let side = u32(WINDOW_CHUNKS);
    let chunk = first_chunk + (at.x + side * (at.y + side * at.z)) * CHUNK_WORDS;
    let brick_texture = voxels[chunk + 2u];
    if brick_texture == 0u || brick_texture == NONE {
        return Cell(select(32, ABSENT, brick_texture == NONE), 0u, 0u);
    }
    let index = morton(vec3u(cell));
    let brick_clearance = clearance(voxels[chunk + (index >> 14u)], index >> 9u);
    if brick_clearance != OCCUPIED {
        return Cell(brick_clearance * 8, 0u, 0u);
    }
    let pointer = voxels[brick_texture + (index >> 9u)];
    let bit = index & 511u;
    if ((pointer >> (24u + (bit >> 6u))) & 1u) == 0u {
        return Cell(4, 0u, 0u);
    }
    let brick = pointer & 0xffffffu;
    return Cell(clearance(voxels[brick + (bit >> 5u)], bit), brick, bit);
}

// In Morton order each byte of a mask is a cube of 2³.
fn clearance(mask: u32, bit: u32) -> i32 {
    let octet = (mask >> (bit & 24u)) & 255u;
    return select(i32(~(octet >> (bit & 7u)) & 1u), 2, octet == 0u);
}

// A cell outside the level is `ABSENT`.
fn cell_at(level: u32, cell: vec3i) -> Cell {
    if !holds(level, cell) {
        return Cell(ABSENT, 0u, 0u);
    }
    return find_cell(grid.levels[level].first_chunk, cell);
}

// The offset of an occupied cell's mapping entry.
fn entry_of(cell: Cell) -> u32 {
    let word = cell.bit >> 5u;
    let before = (voxels[cell.brick + 16u + (word >> 1u)] >> ((word & 1u) * 16u)) & 0xffffu;
    let rank = countOneBits(voxels[cell.brick + word] & ((1u << (cell.bit & 31u)) - 1u));
    return cell.brick + BRICK_HEADER_WORDS + (before + rank) * MAPPING_WORDS;
}

// The first face shifted by 6, and a bit for each side that has a face; 0 unless occupied.
fn mapping(cell: Cell) -> u32 {
    if cell.clearance != OCCUPIED {
        return 0u;
    }
    return voxels[entry_of(cell)];
}

// What holds a voxel's surfaces, measured from its centre: a box, and the slab in which
// `dot(normal, point)` lies within `planes`. Both are grown a little, so that neighbours overlap.
struct Shape {
    min: vec3f,
    max: vec3f,
    normal: vec3f,
    planes: vec2f,
}

fn shape_at(entry: u32) -> Shape {
    let bits = vec3u(voxels[entry + 1u]) >> vec3u(0u, 5u, 10u);
    let slab = unpack4x8snorm(voxels[entry + 2u]);
    return Shape(
        vec3f(bits & vec3u(31u)) / 31.0 - 0.504,
        vec3f((bits >> vec3u(15u)) & vec3u(31u)) / 31.0 - 0.496,
        vec3f(slab.xy, 1.0 - abs(slab.x) - abs(slab.y)),
        slab.zw * 0.5 + vec2f(-0.004, 0.004),
    );
}

// `NONE` where that side has no face.
fn face_on(entry: u32, side: u32) -> u32 {
    let face = (entry >> 6u) + countOneBits(entry & ((1u << side) - 1u));
    return select(NONE, face, ((entry >> side) & 1u) == 1u);
}

// Black for `NONE`.
fn radiance_of(face: u32) -> vec3f {
    if face == NONE {
        return vec3f(0.0);
    }
    return unpack_found(face_light[face]).rgb;
}
