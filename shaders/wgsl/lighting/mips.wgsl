// Builds the radiance mips of one dense level in a scratch buffer, from which they are copied:
// GLES cannot read one mip of a texture while it writes another.
//
// Mip 0 is the sparse faces. Each coarser texel has six values, one for each side that it can be
// seen from: premultiplied radiance, and in alpha how much of it is covered from there.

import package::lighting::color::{pack_halves, unpack_halves};
import package::lighting::voxels::{cell_at, face_on, grid, mapping, radiance_of};
import package::types::{DensePass, NONE};

var<uniform> dense: DensePass;
// Rows of six runs of texels, one run for each side.
var<storage, read_write> texels: array<vec2u>;

// Corner `i` of a 2×2×2 block.
fn corner(i: u32) -> vec3u {
    return (vec3u(i) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
}

// Column `i` of the four along the axis of `side`: the corner in front, and the one behind.
fn column(side: u32, i: u32) -> vec2u {
    let bit = 1u << (side >> 1u);
    let low = (i & (bit - 1u)) | ((i & ~(bit - 1u)) << 1u);
    return select(vec2u(low | bit, low), vec2u(low, low | bit), (side & 1u) == 1u);
}

fn over(front: vec4f, behind: vec4f) -> vec4f {
    return front + behind * (1.0 - front.a);
}

fn index_of(texel: vec3u, side: u32, width: u32, pitch: u32) -> u32 {
    return texel.x + side * width + pitch * (texel.y + width * texel.z);
}

fn store(texel: vec3u, side: u32, sum: vec4f) {
    let index = index_of(texel, side, dense.side, dense.destination_pitch);
    texels[dense.destination + index] = pack_halves(sum * 0.25);
}

fn shown(entry: u32, side: u32) -> vec4f {
    let face = face_on(entry, side);
    return vec4f(radiance_of(face), f32(face != NONE));
}

@compute @workgroup_size(4, 4, 4)
fn from_faces(@builtin(global_invocation_id) id: vec3u) {
    let first = grid.levels[dense.level].min + vec3i(id * 2u);
    var entries: array<u32, 8>;
    var sides = 0u;
    // The block is aligned, so one look tells whether all of it is empty.
    let count = select(8u, 0u, cell_at(dense.level, first).clearance >= 2);
    for (var i = 0u; i < count; i++) {
        entries[i] = mapping(cell_at(dense.level, first + vec3i(corner(i))));
        sides |= entries[i];
    }
    for (var side = 0u; side < 6u; side++) {
        var sum = vec4f(0.0);
        for (var i = 0u; i < 4u * ((sides >> side) & 1u); i++) {
            let pair = column(side, i);
            sum += over(shown(entries[pair.x], side), shown(entries[pair.y], side));
        }
        store(id, side, sum);
    }
}

fn finer(texel: vec3u, side: u32) -> vec4f {
    return unpack_halves(texels[dense.source + index_of(texel, side, dense.side * 2u, dense.source_pitch)]);
}

// X covers the runs of all six sides.
@compute @workgroup_size(4, 4, 4)
fn from_finer(@builtin(global_invocation_id) id: vec3u) {
    if any(id >= vec3u(6u, 1u, 1u) * dense.side) {
        return;
    }
    let side = id.x / dense.side;
    let texel = vec3u(id.x % dense.side, id.yz);
    var sum = vec4f(0.0);
    for (var i = 0u; i < 4u; i++) {
        let pair = column(side, i);
        sum += over(finer(texel * 2u + corner(pair.x), side), finer(texel * 2u + corner(pair.y), side));
    }
    store(texel, side, sum);
}
