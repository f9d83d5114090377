// Chooses the cut among the candidates, culls its clusters, and gives each survivor a bin.

import package::cluster::{Cluster, open_cluster};
import package::cull::boxes::{cluster_bounds, displaced_box, largest_offset, place_box, reach, world_from_bounds};
import package::cull::lod::excess;
import package::cull::sight::{OCCLUDED, OUTSIDE, faces_away, project, sight};
import package::cull::work::{
    candidate_queue, count, cull, culls, fail, failure_mark, instance_note, push, queued, visible, work,
};
import package::scene::{group_address, has_flag, instances, load_group, materials, table_word};
import package::types::{
    Visible, BINS_PER_CLASS, BIN_DEFORMED, BIN_FADING, BIN_MASKED_SOFTWARE, BIN_SMALL, COUNT_BINS, COUNT_FALLBACKS,
    COUNT_FARTHEST, COUNT_NEAREST, COUNT_OVERFLOWS, COUNT_TRIANGLES, COUNT_VISIBLE, COUNT_VOXELS, CULL_BLENDED,
    CULL_BLENDED_AS_OPAQUE, CULL_CONES, CULL_TO_SOFTWARE, HEADER_WORDS, INSTANCE_DEFORMED,
    MATERIAL_BLENDED, MATERIAL_CLEAR, MATERIAL_DOUBLE_SIDED, MATERIAL_MASKED, NONE, PHASE_EARLY, PHASE_LATE,
    SMALL_TRIANGLE_BITS, SOFTWARE_EXTENT, FIRST_CLASS_BIN, UNFADED,
};
import package::voxel::holds_voxels;

@compute @workgroup_size(64)
fn visit_candidates(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let queue = candidate_queue(cull.phase);
    let end = queued(queue);
    for (var at = thread.x; at < end; at += workgroups.x * 64u) {
        let item = work.items[queue.first + at];
        visit_cluster(item.x, item.y, false);
    }
}

// Lists the roots of the instances that failed in this phase.
@compute @workgroup_size(64)
fn fall_back(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let end = select(cull.instance_count, 0u, count(COUNT_OVERFLOWS) == 0u);
    for (var instance = thread.x; instance < end; instance += workgroups.x * 64u) {
        let failed = all(work.items[failure_mark(instance)] == vec2u(cull.stamp, cull.phase));
        let roots = instances[instance].roots;
        for (var root = 0u; failed && root < table_word(roots); root++) {
            let index = table_word(roots + 1u + root);
            let group = load_group(instance, index);
            let clusters = select(group.cluster_count, 0u, group_address(instance, group) == NONE);
            for (var member = 0u; member < clusters; member++) {
                visit_cluster(instance, (index << 8u) | member, true);
            }
        }
    }
}

// Whether a group's own clusters stand in for those made from it. Every cluster on either side of
// the choice asks this one function, so they agree to the last bit.
fn is_refined(instance: u32, index: u32) -> bool {
    let group = load_group(instance, index);
    return excess(instance, group.extent) > 1.0 && group_address(instance, group) != NONE;
}

fn is_in_cut(instance: u32, group: u32, finer_group: u32) -> bool {
    // One call in a loop, since two inlined copies might be rounded differently.
    var refined = 0u;
    for (var side = 0u; side < select(2u, 1u, finer_group == NONE); side++) {
        refined |= u32(is_refined(instance, select(group, finer_group, side == 1u))) << side;
    }
    return refined == 1u;
}

fn visit_cluster(instance: u32, member: u32, fallback: bool) {
    let group = load_group(instance, member >> 8u);
    let address = group_address(instance, group) + (member & 0xffu) * HEADER_WORDS;
    if !fallback && !is_in_cut(instance, member >> 8u, open_cluster(instance, address).finer_group) {
        return;
    }
    let cluster = open_cluster(instance, address);
    let material = table_word(instances[instance].slots + cluster.slot);
    let flags = materials[material].flags;
    let bounds = cluster_bounds(cluster, group.first_cluster + (member & 0xffu));
    let placement = world_from_bounds(instance, bounds);
    let placed = place_box(placement, bounds.min, bounds.max);
    let shape = displaced_box(instance, placed);
    let one_sided = culls(CULL_CONES) && (flags & MATERIAL_DOUBLE_SIDED) == 0u && largest_offset(instance, placed) == 0.0;
    let unwanted = culls(CULL_BLENDED) && (flags & MATERIAL_CLEAR) != 0u;
    if unwanted || (one_sided && faces_away(bounds, placement, shape.center)) {
        return;
    }
    let offset = shape.center - cull.eye;
    let middle = select(length(offset), max(dot(offset, cull.forward), 0.0), cull.orthographic != 0u);
    let range = middle - select(length(reach(shape)), 0.0, is_blended(flags));
    let footprint = project(cull.clip_from_world, shape);
    // Only the hardware clips.
    let compact = !footprint.crosses_near && !footprint.outside && footprint.farthest > 0.0
        && all(footprint.max - footprint.min < vec2f(SOFTWARE_EXTENT));
    let seen = sight(shape, footprint);
    let occluded = seen == OCCLUDED && !fallback;
    if occluded && cull.phase == PHASE_EARLY {
        push(candidate_queue(PHASE_LATE), instance, member, 1u);
    } else if !occluded && seen != OUTSIDE {
        let fade = work.items[instance_note(instance)].x;
        let bin = choose_bin(cluster, material, compact, fade);
        list(Visible(instance, address, material, member, bin, 0u, range, fade, vec4f(), vec4u()), cluster, fallback);
    }
}

fn is_blended(flags: u32) -> bool {
    return (flags & MATERIAL_BLENDED) != 0u && !culls(CULL_BLENDED | CULL_BLENDED_AS_OPAQUE);
}

// A `compact` cluster is small enough for the compute rasterizer.
fn choose_bin(cluster: Cluster, material: u32, compact: bool, fade: u32) -> u32 {
    let flags = materials[material].flags;
    if is_blended(flags) {
        return NONE;
    }
    let masked = (flags & MATERIAL_MASKED) != 0u;
    let of_class = cull.first_bin + FIRST_CLASS_BIN + materials[material].raster_class * BINS_PER_CLASS;
    if culls(CULL_TO_SOFTWARE) && compact {
        return select(cull.first_bin, of_class + BIN_MASKED_SOFTWARE, masked);
    }
    if fade != UNFADED && !masked && !holds_voxels(cluster) {
        return cull.first_bin + BIN_FADING + u32((flags & MATERIAL_DOUBLE_SIDED) != 0u);
    }
    let size = select(0u, BIN_SMALL, cluster.triangle_count <= (1u << SMALL_TRIANGLE_BITS));
    let kind = select(0u, BIN_DEFORMED, has_flag(cluster.instance, INSTANCE_DEFORMED));
    return of_class + kind + size;
}

fn list(entry: Visible, cluster: Cluster, fallback: bool) {
    var index: u32;
    if fallback {
        index = cull.visible_capacity + atomicAdd(&work.counters[COUNT_FALLBACKS], 1u);
    } else {
        index = atomicAdd(&work.counters[COUNT_VISIBLE], 1u);
    }
    if index >= cull.visible_capacity + select(0u, cull.fallback_capacity, fallback) {
        fail(entry.instance);
        return;
    }
    atomicAdd(&work.counters[select(COUNT_TRIANGLES, COUNT_VOXELS, holds_voxels(cluster))], cluster.triangle_count);
    var ranked = entry;
    if entry.bin == NONE {
        atomicMax(&work.counters[COUNT_FARTHEST], bitcast<u32>(entry.distance));
        atomicMax(&work.counters[COUNT_NEAREST], ~bitcast<u32>(entry.distance));
    } else {
        ranked.rank = atomicAdd(&work.counters[COUNT_BINS + entry.bin], 1u);
    }
    visible[index] = ranked;
}
