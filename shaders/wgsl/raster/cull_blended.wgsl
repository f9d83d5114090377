// Triangle culling for the blended bins, which must keep their order. `mark` sets a bit for each
// side of a triangle that can cover a pixel, `place` sums the counts, and `list` writes the ids.
// If the list has no room the bins are left as they were, and draw whole clusters.

import package::cull::work::cull;
import package::lists::{bins, pack_id, visible, visible_cluster};
import package::raster::points::{THREADS, may_cover, project_vertices};
import package::raster::snap::front_indices;
import package::scene::materials;
import package::types::{Bin, BACK_SIDE, MATERIAL_DOUBLE_SIDED, MAX_BINS, NONE, TRIANGLES_LISTED};

var<storage> sorted_list: array<u32>;
// From `MAX_BINS` on: a record per cluster, one more for the total, then the ids.
var<storage, read_write> triangle_list: array<u32>;
var<storage, read_write> writable_bins: array<Bin>;
var<workgroup> marks: array<atomic<u32>, MARKS>;
var<workgroup> sums: array<u32, THREADS>;

// A record is four words of bits for back sides, four for front sides, and the place of its ids.
const MARKS = 8u;

fn record(nth: u32) -> u32 {
    return MAX_BINS + nth * (MARKS + 1u);
}

fn has_room(clusters: u32, triangles: u32) -> bool {
    return record(clusters + 1u) + triangles <= MAX_BINS + cull.triangle_capacity;
}

// The first entry of the sorted list, and how many there are.
fn extent(first: Bin, last: Bin) -> vec2u {
    return vec2u(first.first, last.first + last.count - first.first);
}

fn mark_cluster(index: u32, local_index: u32) {
    let cluster = visible_cluster(index);
    let double_sided = (materials[visible[index].material].flags & MATERIAL_DOUBLE_SIDED) != 0u;
    project_vertices(cluster, local_index);
    workgroupBarrier();
    for (var number = local_index; number < cluster.triangle_count; number += THREADS) {
        let indices = front_indices(cluster, number);
        if double_sided && may_cover(indices.xzy, true) {
            atomicOr(&marks[number >> 5u], 1u << (number & 31u));
        }
        if may_cover(indices, true) {
            atomicOr(&marks[4u + (number >> 5u)], 1u << (number & 31u));
        }
    }
}

@compute @workgroup_size(THREADS)
fn mark(
    @builtin(workgroup_id) workgroup: vec3u,
    @builtin(num_workgroups) workgroups: vec3u,
    @builtin(local_invocation_index) local_index: u32,
) {
    let clusters = extent(bins[cull.first_bin], bins[cull.first_bin + cull.bin_count - 1u]);
    for (var nth = workgroup.x; nth < clusters.y && has_room(clusters.y, 0u); nth += workgroups.x) {
        if local_index < MARKS {
            atomicStore(&marks[local_index], 0u);
        }
        if sorted_list[clusters.x + nth] != NONE {
            mark_cluster(sorted_list[clusters.x + nth], local_index);
        }
        workgroupBarrier();
        if local_index == 0u {
            var count = 0u;
            for (var word = 0u; word < MARKS; word++) {
                triangle_list[record(nth) + word] = atomicLoad(&marks[word]);
                count += countOneBits(atomicLoad(&marks[word]));
            }
            triangle_list[record(nth) + MARKS] = count;
        }
        workgroupBarrier();
    }
}

// One workgroup. Each thread takes a run of clusters, and then of bins.
@compute @workgroup_size(THREADS)
fn place(@builtin(local_invocation_index) local_index: u32) {
    let clusters = extent(writable_bins[cull.first_bin], writable_bins[cull.first_bin + cull.bin_count - 1u]);
    let marked = select(0u, clusters.y, has_room(clusters.y, 0u));
    let share = (marked + THREADS - 1u) / THREADS;
    let end = min((local_index + 1u) * share, marked);
    var sum = 0u;
    for (var nth = local_index * share; nth < end; nth++) {
        sum += triangle_list[record(nth) + MARKS];
    }
    sums[local_index] = sum;
    workgroupBarrier();
    var at = record(marked + 1u);
    var total = 0u;
    for (var other = 0u; other < THREADS; other++) {
        at += select(0u, sums[other], other < local_index);
        total += sums[other];
    }
    for (var nth = local_index * share; nth < end; nth++) {
        let count = triangle_list[record(nth) + MARKS];
        triangle_list[record(nth) + MARKS] = at;
        at += count;
    }
    if local_index == THREADS - 1u {
        triangle_list[record(marked) + MARKS] = at;
    }
    storageBarrier();
    for (var nth = local_index; nth < cull.bin_count && has_room(clusters.y, total); nth += THREADS) {
        let bin = &writable_bins[cull.first_bin + nth];
        let start = triangle_list[record(bin.first - clusters.x) + MARKS];
        bin.arguments.x = 3u * (triangle_list[record(bin.first + bin.count - clusters.x) + MARKS] - start);
        bin.triangle_range.x = start;
        bin.triangle_bits = TRIANGLES_LISTED;
    }
}

// A thread for each word of marks.
@compute @workgroup_size(THREADS)
fn list(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let clusters = extent(bins[cull.first_bin], bins[cull.first_bin + cull.bin_count - 1u]);
    let words = select(0u, MARKS * clusters.y, bins[cull.first_bin].triangle_bits == TRIANGLES_LISTED);
    for (var nth = thread.x; nth < words; nth += workgroups.x * THREADS) {
        let first = record(nth / MARKS);
        let word = nth % MARKS;
        var at = triangle_list[first + MARKS];
        for (var earlier = 0u; earlier < word; earlier++) {
            at += countOneBits(triangle_list[first + earlier]);
        }
        let id = pack_id(sorted_list[clusters.x + nth / MARKS], 32u * (word & 3u)) | select(0u, BACK_SIDE, word < 4u);
        for (var left = triangle_list[first + word]; left != 0u; left &= left - 1u) {
            triangle_list[at] = id | firstTrailingBit(left);
            at++;
        }
    }
}
