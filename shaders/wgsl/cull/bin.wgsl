// A counting sort of the visible clusters into the draw list, one run per bin.
//
// Blended clusters must be drawn from back to front, but one draw has one set of textures. So they
// are cut into slices of distance, each slice has a bin per set, and each bin is sorted.

import package::cluster::open_cluster;
import package::cull::feedback::report;
import package::cull::lod::pixels_per_unit;
import package::cull::work::{count, cull, has_failed, instance_note, visible, work};
import package::scene::materials;
import package::types::{
    Bin, Visible, BINS_PER_CLASS, BIN_MASKED_SOFTWARE, BIN_SMALL, COARSEST_MASK, MATERIAL_MASKED,
    COUNT_BINS, COUNT_FALLBACKS, COUNT_FARTHEST, COUNT_LISTED, COUNT_NEAREST,
    COUNT_OVERFLOWS, COUNT_SOFTWARE, COUNT_VISIBLE, FIRST_CLASS_BIN, MAX_BINS, NONE, PHASE_BLENDED, SMALL_TRIANGLE_BITS, TRIANGLE_BITS,
};

var<storage, read_write> bins: array<Bin>;
var<storage, read_write> draw_list: array<u32>;
var<storage, read_write> sorted_list: array<u32>;
var<workgroup> sums: array<u32, 64>;

// Sorting takes the square of a bin's length, so a longer one keeps the order that it has.
const LONGEST_SORT = 8192u;

fn ordinary_count() -> u32 {
    return min(count(COUNT_VISIBLE), cull.visible_capacity);
}

fn visible_count() -> u32 {
    return ordinary_count() + min(count(COUNT_FALLBACKS), cull.fallback_capacity);
}

// The index in `visible` of the `nth` cluster, fallbacks last.
fn nth_visible(nth: u32) -> u32 {
    return select(nth, nth - ordinary_count() + cull.visible_capacity, nth >= ordinary_count());
}

fn is_of_this_phase(entry: Visible) -> bool {
    return entry.bin - cull.first_bin < cull.bin_count;
}

@compute @workgroup_size(64)
fn slice_blended(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let slices = cull.bin_count / cull.blend_classes;
    let farthest = bitcast<f32>(count(COUNT_FARTHEST)) + cull.near;
    let span = max(log2(farthest / (bitcast<f32>(~count(COUNT_NEAREST)) + cull.near)), 1e-6);
    for (var nth = thread.x; nth < visible_count(); nth += workgroups.x * 64u) {
        let entry = &visible[nth_visible(nth)];
        if entry.bin == NONE {
            let slice = min(u32(log2(farthest / (entry.distance + cull.near)) / span * f32(slices)), slices - 1u);
            entry.bin = cull.first_bin + slice * cull.blend_classes + materials[entry.material].blend_class;
            entry.rank = atomicAdd(&work.counters[COUNT_BINS + entry.bin], 1u);
        }
    }
}

// One workgroup. Each thread takes a run of bins.
@compute @workgroup_size(64)
fn lay_out(@builtin(local_invocation_index) local_index: u32) {
    let share = (cull.bin_count + 63u) / 64u;
    let start = local_index * share;
    let end = min(start + share, cull.bin_count);
    var sum = 0u;
    for (var bin = start; bin < end; bin++) {
        sum += count(COUNT_BINS + cull.first_bin + bin);
    }
    sums[local_index] = sum + select(0u, count(COUNT_LISTED), local_index == 0u);
    var first = sums[local_index] - sum;
    workgroupBarrier();
    var total = 0u;
    for (var other = 0u; other < 64u; other++) {
        first += select(0u, sums[other], other < local_index);
        total += sums[other];
    }
    let room = min(cull.triangle_capacity / max(total, 1u), 1u << TRIANGLE_BITS);
    for (var bin = start; bin < end; bin++) {
        let clusters = count(COUNT_BINS + cull.first_bin + bin);
        bins[cull.first_bin + bin] = describe(bin, first, clusters);
        bins[cull.first_bin + bin].triangle_range = vec2u(MAX_BINS + first * room, clusters * room);
        first += clusters;
    }
    if local_index == 63u {
        atomicStore(&work.counters[COUNT_LISTED], first);
    }
}

// `bin` counts within the phase.
fn describe(bin: u32, first: u32, clusters: u32) -> Bin {
    let kind = select(0u, (bin - FIRST_CLASS_BIN) % BINS_PER_CLASS, bin >= FIRST_CLASS_BIN);
    var bits = select(TRIANGLE_BITS, SMALL_TRIANGLE_BITS, (kind & BIN_SMALL) != 0u);
    if cull.phase == PHASE_BLENDED {
        // Back faces, then front faces.
        bits = TRIANGLE_BITS + 1u;
    } else if bin == 0u || kind == BIN_MASKED_SOFTWARE {
        atomicAdd(&work.counters[COUNT_SOFTWARE], clusters);
        return Bin(vec4u(min(clusters, 65535u), 1u, 1u, 0u), first, clusters, TRIANGLE_BITS, 0u, vec2u(), vec2u());
    }
    return Bin(vec4u(3u * (clusters << bits), 1u, 0u, 0u), first, clusters, bits, 0u, vec2u(), vec2u());
}

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    for (var nth = thread.x; nth < visible_count(); nth += workgroups.x * 64u) {
        let index = nth_visible(nth);
        let entry = visible[index];
        if is_of_this_phase(entry) {
            let dropped = index < cull.visible_capacity && has_failed(entry.instance);
            draw_list[bins[entry.bin].first + entry.rank] = select(index, NONE, dropped);
            let cluster = open_cluster(entry.instance, entry.address);
            let counts = cluster.triangle_count | (cluster.vertex_count << 16u);
            visible[index].grid = vec4f(cluster.min, cluster.step);
            visible[index].contents = vec4u(counts, cluster.streams, cluster.triangles, cluster.attributes);
            if materials[entry.material].maps != 0u {
                let least = select(0.0, COARSEST_MASK, (materials[entry.material].flags & MATERIAL_MASKED) != 0u);
                // What the whole instance would span at this cluster's distance.
                let pixels = bitcast<f32>(work.items[instance_note(entry.instance)].y) * pixels_per_unit(entry.distance);
                report(cull.material_feedback + entry.material, max(pixels, least));
            }
        }
    }
}

// A total order, so that equal distances do not flicker.
fn is_drawn_before(a: Visible, b: Visible) -> bool {
    if a.distance != b.distance {
        return a.distance > b.distance;
    }
    return select(a.instance < b.instance, a.member < b.member, a.instance == b.instance);
}

// Each cluster counts those of its bin that come before it.
@compute @workgroup_size(64)
fn sort_blended(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    for (var nth = thread.x; nth < visible_count(); nth += workgroups.x * 64u) {
        let entry = visible[nth_visible(nth)];
        if !is_of_this_phase(entry) {
            continue;
        }
        let bin = bins[entry.bin];
        var rank = entry.rank;
        if bin.count <= LONGEST_SORT && count(COUNT_OVERFLOWS) == 0u {
            rank = 0u;
            for (var other = bin.first; other < bin.first + bin.count; other++) {
                rank += u32(is_drawn_before(visible[draw_list[other]], entry));
            }
        }
        sorted_list[bin.first + rank] = draw_list[bin.first + entry.rank];
    }
}
