// Walks from the instances down their BVHs to the clusters of every group that may be drawn, one
// dispatch per depth, and reports the pages that it wants.
//
// A few instances a frame are also walked to prefetch, ignoring visibility and a little finer than
// the threshold, so that pages arrive before a turn or a step needs them.

import package::cull::boxes::{displaced_box, instance_box, place_box, reach};
import package::cull::far_field::{can_draw, role_of};
import package::cull::feedback::report;
import package::cull::lod::excess;
import package::cull::sight::{OCCLUDED, SEEN, sight_of_box};
import package::cull::work::{PREFETCH, candidate_queue, cull, culls, instance_note, node_queue, push, queued, work};
import package::scene::{
    Extent, Group, group_address, has_flag, instances, load_group, load_node, world_from_mesh,
};
import package::types::{
    CHILDREN_ARE_GROUPS, COUNT_INSTANCES, CULL_SPECULATIVE,
    INSTANCE_DEFORMED, MOVING_CASTER, NONE, PHASE_EARLY, PHASE_LATE, ROOT_ERROR, STILL_CASTER,
};

@group(1) var<uniform> tree_depth: u32;

// The cluster pass makes the exact decision; the walk only has to lose nothing to rounding.
const LEAST_EXCESS = 0.999;
const LEAST_PREFETCHED_EXCESS = 0.6;

@compute @workgroup_size(64)
fn visit_instances(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    for (var instance = thread.x; instance < cull.instance_count; instance += workgroups.x * 64u) {
        let casters = cull.flags & (STILL_CASTER | MOVING_CASTER);
        if can_draw(instance) && (casters == 0u || has_flag(instance, casters)) {
            visit_instance(instance);
        }
    }
}

fn visit_instance(instance: u32) {
    let children = instances[instance].root_children;
    let role = role_of(instance);
    if role.prefetched && cull.prefetch_period != 0u && instance % cull.prefetch_period == cull.prefetch_turn {
        push(node_queue(PHASE_EARLY, 0u), instance | PREFETCH, children, 1u);
    }
    let drawn = role.kept.x < role.kept.y;
    if !drawn && role.awaited == NONE {
        return;
    }
    let shape = instance_box(instance);
    work.items[instance_note(instance)] = vec2u(pack2x16unorm(role.kept), bitcast<u32>(2.0 * length(reach(shape))));
    let seen = sight_of_box(displaced_box(instance, shape));
    if !drawn {
        if seen == SEEN {
            accept_group(instance, role.awaited, load_group(instance, role.awaited), 1.0, false);
        }
    } else if seen == SEEN {
        atomicAdd(&work.counters[COUNT_INSTANCES], 1u);
        push(node_queue(PHASE_EARLY, 0u), instance, children, 1u);
    } else if seen == OCCLUDED {
        push(node_queue(PHASE_LATE, 0u), instance, 0u, 1u);
    }
}

// One thread per sibling. Deferred items hold a single one.
@compute @workgroup_size(64)
fn visit_nodes(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let queue = node_queue(cull.phase, tree_depth);
    let sibling_bits = select(3u, 0u, cull.phase == PHASE_LATE && tree_depth == 0u);
    let end = queued(queue) << sibling_bits;
    for (var at = thread.x; at < end; at += workgroups.x * 64u) {
        let item = work.items[queue.first + (at >> sibling_bits)];
        let sibling = at & ((1u << sibling_bits) - 1u);
        if sibling <= (item.y & 7u) {
            visit_sibling(item.x, (item.y >> 4u) + sibling, item.y & CHILDREN_ARE_GROUPS);
        }
    }
}

fn visit_sibling(tagged: u32, index: u32, kind: u32) {
    let instance = tagged & ~PREFETCH;
    let prefetch = tagged >= PREFETCH;
    var group: Group;
    var children = 0u;
    if kind == CHILDREN_ARE_GROUPS {
        group = load_group(instance, index);
    } else {
        let node = load_node(instance, index);
        group.extent = node.extent;
        children = node.children;
    }
    let need = excess(instance, group.extent);
    if !(need > select(LEAST_EXCESS, LEAST_PREFETCHED_EXCESS, prefetch)) {
        return;
    }
    var seen = SEEN;
    if !prefetch {
        seen = sight_of_extent(instance, group.extent);
    }
    if seen == OCCLUDED && cull.phase == PHASE_EARLY {
        push(node_queue(PHASE_LATE, 0u), instance, (index << 4u) | kind, 1u);
    } else if seen == SEEN && kind == CHILDREN_ARE_GROUPS {
        accept_group(instance, index, group, need, prefetch);
    } else if seen == SEEN {
        push(node_queue(cull.phase, tree_depth + 1u), tagged, children, 1u);
    }
}

// The cooked boxes of a deformed instance do not hold, so only its own is tested.
fn sight_of_extent(instance: u32, extent: Extent) -> u32 {
    let deformed = has_flag(instance, INSTANCE_DEFORMED);
    let low = select(extent.min, instances[instance].min, deformed);
    let high = select(extent.max, instances[instance].max, deformed);
    return sight_of_box(displaced_box(instance, place_box(world_from_mesh(instance), low, high)));
}

// Needs of 1 and over are for what a camera sees now; speculative ones stay under 1.
fn accept_group(instance: u32, index: u32, group: Group, need: f32, prefetch: bool) {
    if need < ROOT_ERROR {
        let speculative = min(need / (1.0 + need), 0.999);
        let urgency = select(max(need, 1.0), speculative, prefetch || culls(CULL_SPECULATIVE));
        report(instances[instance].first_page + group.page, urgency);
    }
    if !prefetch && group_address(instance, group) != NONE {
        push(candidate_queue(cull.phase), instance, index << 8u, group.cluster_count);
    }
}
