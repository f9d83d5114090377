// The counters and queues of one culling run.
//
// An instance that finds any queue full is marked as failed. Whatever it has listed is dropped,
// and its roots are drawn instead from room that is set aside, so overflow never opens a hole.

import package::types::{
    Cull, Visible, COUNTERS, COUNT_CANDIDATES, COUNT_NODES, COUNT_OVERFLOWS, NODE_QUEUES, PHASE_LATE,
};

struct Work {
    counters: array<atomic<u32>, COUNTERS>,
    // Three queues of nodes, two of candidates, then two items per instance: a failure mark, and
    // its `Visible::fade` with the bits of its diagonal.
    items: array<vec2u>,
}

var<uniform> cull: Cull;
var<storage, read_write> work: Work;
var<storage, read_write> visible: array<Visible>;

// Set on a queued instance that only looks ahead for pages.
const PREFETCH = 0x80000000u;

struct Queue {
    counter: u32,
    first: u32,
    capacity: u32,
}

fn culls(flag: u32) -> bool {
    return (cull.flags & flag) != 0u;
}

fn count(counter: u32) -> u32 {
    return atomicLoad(&work.counters[counter]);
}

// Items are an instance and a run of siblings, packed like a node's children.
fn node_queue(phase: u32, depth: u32) -> Queue {
    let region = select(depth & 1u, 2u, phase == PHASE_LATE && depth == 0u);
    return Queue(COUNT_NODES + phase * NODE_QUEUES + depth, region * cull.node_capacity, cull.node_capacity);
}

// Items are an instance and a `Visible::member`.
fn candidate_queue(phase: u32) -> Queue {
    let first = 3u * cull.node_capacity + phase * cull.candidate_capacity;
    return Queue(COUNT_CANDIDATES + phase, first, cull.candidate_capacity);
}

fn queued(queue: Queue) -> u32 {
    return min(count(queue.counter), queue.capacity);
}

// Adds `amount` items whose second words count up from `value`.
fn push(queue: Queue, instance: u32, value: u32, amount: u32) {
    let start = atomicAdd(&work.counters[queue.counter], amount);
    let end = min(start + amount, queue.capacity);
    for (var at = start; at < end; at++) {
        work.items[queue.first + at] = vec2u(instance, value + at - start);
    }
    if end < start + amount && instance < PREFETCH {
        fail(instance);
    }
}

fn failure_mark(instance: u32) -> u32 {
    return 3u * cull.node_capacity + 2u * cull.candidate_capacity + 2u * instance;
}

fn instance_note(instance: u32) -> u32 {
    return failure_mark(instance) + 1u;
}

fn fail(instance: u32) {
    atomicAdd(&work.counters[COUNT_OVERFLOWS], 1u);
    if work.items[failure_mark(instance)].x != cull.stamp {
        work.items[failure_mark(instance)] = vec2u(cull.stamp, cull.phase);
    }
}

fn has_failed(instance: u32) -> bool {
    return count(COUNT_OVERFLOWS) != 0u && work.items[failure_mark(instance)].x == cull.stamp;
}
