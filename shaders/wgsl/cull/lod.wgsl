// Projects the error of a group, or of all groups under a node, onto the screen.

import package::cull::boxes::{distance_to_box, instance_box};
import package::cull::work::cull;
import package::displace::is_displaced;
import package::hook_inputs::displacement_of;
import package::math::{PI, transform_point};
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
        return distance_to_box(cull.eye, instance_box(instance));
    }
    let center = transform_point(world_from_mesh(instance), sphere.xyz);
    return distance(center, cull.eye) - sphere.w * instances[instance].scale;
}

fn pixels_per_unit(range: f32) -> f32 {
    return cull.pixels_per_unit / select(max(range, cull.near), 1.0, cull.orthographic != 0u);
}

// In world units. A flat sea loses nothing by being simplified until a hook makes waves in it, so there
// the error is at least how far an edge strays from a wave. A simplified group is about two dozen
// edges across, and its sphere never shrinks towards coarser groups, so neither does this.
fn world_error(instance: u32, extent: Extent) -> f32 {
    let error = extent.error * instances[instance].scale;
    @if(displaced)
    if is_displaced(instance) {
        let waves = displacement_of(instance);
        let angle = PI * extent.sphere.w * instances[instance].scale / (12.0 * waves.wavelength);
        return max(error, waves.largest * min(0.5 * angle * angle, 1.0));
    }
    return error;
}

// The projected error over the threshold. Above 1, simplifying the group would show.
fn excess(instance: u32, extent: Extent) -> f32 {
    if extent.error >= ROOT_ERROR {
        return ROOT_ERROR;
    }
    let range = lod_distance(instance, extent.sphere);
    let pixels = world_error(instance, extent) * pixels_per_unit(range);
    return min(pixels / (cull.threshold * lod_factor(range)), 1e9);
}
