// Lists, for each shading bin, the tiles that hold any of its pixels. A workgroup takes a tile.

import package::shade::bins::{shade_bin, tiling};
import package::shade::surface::visibility;
import package::types::MAX_SHADE_BINS;
import package::view::view;

// Per bin four words of indirect arguments, the second of which counts its tiles.
var<storage, read_write> tile_arguments: array<atomic<u32>>;
var<storage, read_write> tile_lists: array<u32>;
var<workgroup> present: array<atomic<u32>, (MAX_SHADE_BINS / 32u)>;

@compute @workgroup_size(8, 8)
fn main(
    @builtin(workgroup_id) tile: vec3u,
    @builtin(local_invocation_id) offset: vec3u,
    @builtin(local_invocation_index) local_index: u32,
) {
    let words = (tiling.bins + 31u) / 32u;
    for (var word = local_index; word < words; word += 64u) {
        atomicStore(&present[word], 0u);
    }
    workgroupBarrier();
    let start = tile.xy * tiling.side + offset.xy;
    let end = min((tile.xy + 1u) * tiling.side, view.size);
    for (var y = start.y; y < end.y; y += 8u) {
        for (var x = start.x; x < end.x; x += 8u) {
            let bin = shade_bin(textureLoad(visibility, vec2u(x, y), 0).x);
            if (atomicLoad(&present[bin >> 5u]) & (1u << (bin & 31u))) == 0u {
                atomicOr(&present[bin >> 5u], 1u << (bin & 31u));
            }
        }
    }
    workgroupBarrier();
    for (var word = local_index; word < words; word += 64u) {
        for (var left = atomicLoad(&present[word]); left != 0u; left &= left - 1u) {
            let bin = word * 32u + firstTrailingBit(left);
            let rank = atomicAdd(&tile_arguments[4u * bin + 1u], 1u);
            tile_lists[bin * tiling.count.x * tiling.count.y + rank] = tile.x | (tile.y << 16u);
        }
    }
}
