// Culls lights for a workgroup of 64 threads whose points lie close together, as the faces of a
// brick do. Each thread then visits only those that reach the sphere around them all.

import package::lights::{light_rows, lights};
import package::types::LIGHT_ROWS;

const BATCH = 2048u;

// A bit for each light of a batch.
var<workgroup> near_lights: array<atomic<u32>, (BATCH / 32u)>;
var<workgroup> centre: vec3f;
// The bits of a float.
var<workgroup> radius: atomic<u32>;

fn enclose(point: vec3f, local_index: u32) {
    if local_index == 0u {
        centre = point;
    }
    workgroupBarrier();
    atomicMax(&radius, bitcast<u32>(distance(point, centre)));
}

// Fills `near_lights` for the batch that starts at `first`.
fn mark_lights(first: u32, local_index: u32) {
    workgroupBarrier();
    atomicStore(&near_lights[local_index], 0u);
    workgroupBarrier();
    for (var nth = local_index; nth < min(lights.count - first, BATCH); nth += 64u) {
        let place = bitcast<vec4f>(light_rows[(first + nth) * LIGHT_ROWS]);
        if place.w == 0.0 || distance(place.xyz, centre) < place.w + bitcast<f32>(atomicLoad(&radius)) {
            atomicOr(&near_lights[nth >> 5u], 1u << (nth & 31u));
        }
    }
    workgroupBarrier();
}
