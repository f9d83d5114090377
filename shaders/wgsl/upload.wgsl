// Copies many short runs of words into a buffer, one workgroup a run.

// The number of runs; per run its destination, source and length; then the words.
var<storage> patches: array<u32>;
var<storage, read_write> patched: array<u32>;

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) workgroup: vec3u,
    @builtin(num_workgroups) workgroups: vec3u,
    @builtin(local_invocation_index) local_index: u32,
) {
    for (var run = workgroup.x; run < patches[0]; run += workgroups.x) {
        let at = 1u + 3u * run;
        for (var word = local_index; word < patches[at + 2u]; word += 64u) {
            patched[patches[at] + word] = patches[patches[at + 1u] + word];
        }
    }
}
