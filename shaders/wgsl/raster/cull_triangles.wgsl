// Triangle culling: lists those of the hardware bins that can cover a pixel. At one pixel of error
// most face away or fall between pixel centres, and the hardware would shade three vertices for each.
//
// The bins of a phase share the list in proportion to their clusters. One whose triangles outgrow
// its part is left as it was, and draws whole clusters.

import package::cluster::Cluster;
import package::cull::work::{cull, culls};
import package::lists::{bins, draw_list, pack_id, visible, visible_cluster};
import package::raster::points::{SLACK, THREADS, may_cover, project_vertices};
import package::raster::snap::{SUBPIXELS, front_indices};
import package::scene::materials;
import package::types::{Bin, CULL_CONES, MATERIAL_DOUBLE_SIDED, NONE, TRIANGLES_LISTED};
import package::voxel::{ellipse_of, holds_voxels, may_hold_a_pixel, splat_of};

// Per bin the number of its triangles, zero between phases; then the ids.
var<storage, read_write> triangle_list: array<atomic<u32>>;
var<storage, read_write> writable_bins: array<Bin>;
var<workgroup> kept: atomic<u32>;
var<workgroup> first_kept: u32;

fn is_kept(cluster: Cluster, number: u32, one_sided: bool) -> bool {
    if holds_voxels(cluster) {
        let splat = splat_of(cluster, number);
        let margin = f32(SLACK) / SUBPIXELS;
        return !(one_sided && splat.faces_away) && may_hold_a_pixel(ellipse_of(splat, margin), margin);
    }
    return may_cover(front_indices(cluster, number), one_sided);
}

// Each thread takes two triangles.
fn list_triangles(index: u32, local_index: u32) {
    let cluster = visible_cluster(index);
    let one_sided = culls(CULL_CONES) && (materials[visible[index].material].flags & MATERIAL_DOUBLE_SIDED) == 0u;
    project_vertices(cluster, local_index);
    workgroupBarrier();
    var ranks = vec2u(NONE);
    for (var number = local_index; number < cluster.triangle_count; number += THREADS) {
        if is_kept(cluster, number, one_sided) {
            ranks = vec2u(ranks.y, (atomicAdd(&kept, 1u) << 8u) | number);
        }
    }
    workgroupBarrier();
    if local_index == 0u {
        first_kept = atomicAdd(&triangle_list[visible[index].bin], atomicExchange(&kept, 0u));
    }
    workgroupBarrier();
    store(index, ranks.x);
    store(index, ranks.y);
}

// `ranked` is a triangle's rank in its cluster times 256, plus its index.
fn store(index: u32, ranked: u32) {
    let part = bins[visible[index].bin].triangle_range;
    let rank = first_kept + (ranked >> 8u);
    if ranked != NONE && rank < part.y {
        atomicStore(&triangle_list[part.x + rank], pack_id(index, ranked & 0xffu));
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) workgroup: vec3u,
    @builtin(num_workgroups) workgroups: vec3u,
    @builtin(local_invocation_index) local_index: u32,
) {
    if local_index == 0u {
        atomicStore(&kept, 0u);
    }
    let last = bins[cull.first_bin + cull.bin_count - 1u];
    for (var at = bins[cull.first_bin + 1u].first + workgroup.x; at < last.first + last.count; at += workgroups.x) {
        if draw_list[at] != NONE {
            list_triangles(draw_list[at], local_index);
        }
    }
}

// Points each bin's draw at its triangles.
@compute @workgroup_size(64)
fn finish(@builtin(global_invocation_id) thread: vec3u) {
    let number = cull.first_bin + 1u + thread.x;
    if number < cull.first_bin + cull.bin_count {
        let bin = &writable_bins[number];
        let part = bin.triangle_range;
        let triangles = atomicExchange(&triangle_list[number], 0u);
        if triangles <= part.y {
            bin.arguments.x = 3u * triangles;
            bin.first = part.x;
            bin.triangle_bits = TRIANGLES_LISTED;
        }
    }
}
