// What the views want of pages and materials. The first report of a slot also lists it, so that the
// CPU reads back what was seen, and not every slot.

import package::types::Need;

struct Feedback {
    count: atomic<u32>,
    // Even words hold the bits of a slot's greatest need, and odd ones the list of reported slots.
    words: array<atomic<u32>>,
}

var<storage, read_write> feedback: Feedback;
// The `slot` of the first entry counts those after it.
var<storage, read_write> needs: array<Need>;

// `need` must not be negative, so that its bits order as it does.
fn report(slot: u32, need: f32) {
    let bits = bitcast<u32>(need);
    if atomicLoad(&feedback.words[2u * slot]) < bits {
        if atomicMax(&feedback.words[2u * slot], bits) == 0u {
            atomicStore(&feedback.words[2u * atomicAdd(&feedback.count, 1u) + 1u], slot);
        }
    }
}

// Moves the reported slots into `needs`. The count is cleared afterwards.
@compute @workgroup_size(64)
fn drain(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let count = atomicLoad(&feedback.count);
    if thread.x == 0u {
        needs[0].slot = count;
    }
    for (var nth = thread.x; nth < count; nth += workgroups.x * 64u) {
        let slot = atomicLoad(&feedback.words[2u * nth + 1u]);
        needs[nth + 1u] = Need(slot, bitcast<f32>(atomicExchange(&feedback.words[2u * slot], 0u)));
    }
}
