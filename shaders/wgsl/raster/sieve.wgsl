// Lists the triangles of the hardware bins that can cover a pixel. At one pixel of error most face
// away or fall between pixel centres, and the hardware would shade three vertices for each.
//
// The bins of a phase share the list in proportion to their clusters. One whose triangles outgrow
// its part is left as it was, and draws whole clusters.

import package::cluster::Cluster;
import package::cull::work::{cull, culls};
import package::lists::{bins, draw_list, pack_id, visible, visible_cluster};
import package::raster::points::{THREADS, WIDEST, corner_depths, outline, project_vertices};
import package::raster::snap::front_indices;
import package::scene::materials;
import package::types::{Bin, CULL_CONES, MATERIAL_DOUBLE_SIDED, NONE, SIEVED};
import package::voxel::{ellipse_of, holds_voxels, splat_of};

// Per bin the number of its triangles, zero between phases; then the ids.
var<storage, read_write> triangle_list: array<atomic<u32>>;
var<storage, read_write> sieved_bins: array<Bin>;
var<workgroup> kept: atomic<u32>;
var<workgroup> first_kept: u32;

// How far hardware with only four bits of subpixel precision may move a vertex, in subpixels.
const SLACK = 9;

fn may_cover(cluster: Cluster, number: u32, one_sided: bool) -> bool {
    if holds_voxels(cluster) {
        let splat = splat_of(cluster, number);
        let ellipse = ellipse_of(splat, f32(SLACK) / 256.0);
        return all(ellipse.first <= ellipse.last) && !(one_sided && splat.faces_away);
    }
    let indices = front_indices(cluster, number);
    let shape = outline(indices, SLACK);
    if any(corner_depths(indices) < vec3f(0.0)) || any(shape.extent > vec2i(WIDEST)) {
        return true;
    }
    let faces_away = shape.area < -2 * SLACK * (shape.extent.x + shape.extent.y + 4 * SLACK);
    return all(shape.first <= shape.last) && !(one_sided && faces_away);
}

// Each thread takes two triangles.
fn sieve_cluster(index: u32, lane: u32) {
    let cluster = visible_cluster(index);
    let one_sided = culls(CULL_CONES) && (materials[visible[index].material].flags & MATERIAL_DOUBLE_SIDED) == 0u;
    project_vertices(cluster, lane);
    workgroupBarrier();
    var ranks = vec2u(NONE);
    for (var number = lane; number < cluster.triangle_count; number += THREADS) {
        if may_cover(cluster, number, one_sided) {
            ranks = vec2u(ranks.y, (atomicAdd(&kept, 1u) << 8u) | number);
        }
    }
    workgroupBarrier();
    if lane == 0u {
        first_kept = atomicAdd(&triangle_list[visible[index].bin], atomicExchange(&kept, 0u));
    }
    workgroupBarrier();
    store(index, ranks.x);
    store(index, ranks.y);
}

// `ranked` is a triangle's rank in its cluster times 256, plus its index.
fn store(index: u32, ranked: u32) {
    let part = bins[visible[index].bin].sieve_part;
    let rank = first_kept + (ranked >> 8u);
    if ranked != NONE && rank < part.y {
        atomicStore(&triangle_list[part.x + rank], pack_id(index, ranked & 0xffu));
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    if lane == 0u {
        atomicStore(&kept, 0u);
    }
    let last = bins[cull.first_bin + cull.bin_count - 1u];
    for (var at = bins[cull.first_bin + 1u].first + group.x; at < last.first + last.count; at += groups.x) {
        if draw_list[at] != NONE {
            sieve_cluster(draw_list[at], lane);
        }
    }
}

// Points each bin's draw at its triangles.
@compute @workgroup_size(64)
fn finish(@builtin(global_invocation_id) thread: vec3u) {
    let number = cull.first_bin + 1u + thread.x;
    if number < cull.first_bin + cull.bin_count {
        let bin = &sieved_bins[number];
        let part = bin.sieve_part;
        let triangles = atomicExchange(&triangle_list[number], 0u);
        if triangles <= part.y {
            bin.arguments.x = 3u * triangles;
            bin.first = part.x;
            bin.triangle_bits = SIEVED;
        }
    }
}
