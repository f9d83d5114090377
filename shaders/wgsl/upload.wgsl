// Copies many short runs of words into a buffer, one workgroup a run.

// The number of runs; per run its destination, source and length; then the words.
var<storage> patches: array<u32>;
var<storage, read_write> patched: array<u32>;

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    for (var run = group.x; run < patches[0]; run += groups.x) {
        let at = 1u + 3u * run;
        for (var word = lane; word < patches[at + 2u]; word += 64u) {
            patched[patches[at] + word] = patches[patches[at + 1u] + word];
        }
    }
}
