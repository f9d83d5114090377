// Projects the error of a group, or of all groups under a node, onto the screen.

import package::cull::boxes::{instance_box, reach};
import package::cull::work::cull;
import package::math::transform_point;
import package::scene::{Extent, has_flag, instances, world_from_mesh};
import package::types::{INSTANCE_DEFORMED, ROOT_ERROR};

// A sum of rising ramps, so it cannot fall with distance even by rounding.
fn lod_factor(range: f32) -> f32 {
    var factor = cull.curve_start;
    for (var index = 0u; index < cull.curve_segments; index++) {
        let segment = cull.curve[index];
        factor += saturate((range - segment.x) * segment.y) * segment.z;
    }
    return factor;
}

// The spheres of a deformed instance do not hold, so one distance serves all of its groups.
fn lod_distance(instance: u32, sphere: vec4f) -> f32 {
    if has_flag(instance, INSTANCE_DEFORMED) {
        let shape = instance_box(instance);
        return length(max(abs(cull.eye - shape.center) - reach(shape), vec3f(0.0)));
    }
    let center = transform_point(world_from_mesh(instance), sphere.xyz);
    return distance(center, cull.eye) - sphere.w * instances[instance].scale;
}

fn pixels_per_unit(range: f32) -> f32 {
    return cull.pixels_per_unit / select(max(range, cull.near), 1.0, cull.orthographic != 0u);
}

// The projected error over the threshold. Above 1, simplifying the group would show.
fn excess(instance: u32, extent: Extent) -> f32 {
    if extent.error >= ROOT_ERROR {
        return ROOT_ERROR;
    }
    let range = lod_distance(instance, extent.sphere);
    let pixels = extent.error * instances[instance].scale * pixels_per_unit(range);
    return min(pixels / (cull.threshold * lod_factor(range)), 1e9);
}
