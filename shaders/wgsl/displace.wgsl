// What vertex hooks do to a surface. Without the flag `displaced`, no instance has one.

import package::hook_inputs::{displacement_of, vertex_at};
import package::math::{max_component, unit};
import package::scene::{has_flag, instances};
import package::types::INSTANCE_DISPLACED;
import package::vertex_hooks::run_hook;
import package::view::view;

@if(displaced) const DISPLACES = true;
@if(!displaced) const DISPLACES = false;

fn is_displaced(instance: u32) -> bool {
    return DISPLACES && has_flag(instance, INSTANCE_DISPLACED);
}

// The share of a displacement that is applied at `range` from the camera: all of it while the
// largest spans a pixel, and none under half of one.
fn strength(largest: f32, range: f32) -> f32 {
    let pixel = max(view.hook_camera.w * range, -view.hook_camera.w);
    return saturate(2.0 * largest / max(pixel, 1e-20) - 1.0);
}

// How far a displaced instance's hook moves a point in world space, now or a frame ago.
fn offset_at(instance: u32, position: vec3f, is_previous: bool) -> vec3f {
    let limits = displacement_of(instance);
    let share = strength(limits.largest, distance(position, view.hook_camera.xyz));
    if share == 0.0 {
        return vec3f(0.0);
    }
    let pose = select(instances[instance].pose, instances[instance].previous_pose, is_previous);
    let offset = run_hook(limits.hook, vertex_at(position, pose, view.times[u32(is_previous)], is_previous));
    // Culling counts on the limit, whatever the hook returns. NaN fails the comparison.
    let size = length(offset);
    return select(vec3f(0.0), offset * (share * min(limits.largest / max(size, 1e-20), 1.0)), size < 1e30);
}

fn displaced_point(instance: u32, position: vec3f, is_previous: bool) -> vec3f {
    @if(displaced)
    if is_displaced(instance) {
        return position + offset_at(instance, position, is_previous);
    }
    return position;
}

// What becomes of the unit `normal` at `position`, by how the hook moves two points beside it.
fn displaced_normal(instance: u32, position: vec3f, normal: vec3f) -> vec3f {
    // Short beside a wave, and long beside the rounding of a position.
    let step = max(displacement_of(instance).wavelength * 0.01, max_component(abs(position)) * 1e-5);
    let u = unit(cross(normal, select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.7)));
    var points = mat3x3f(vec3f(0.0), u * step, cross(normal, u) * step);
    for (var index = 0u; index < 3u; index++) {
        points[index] += offset_at(instance, position + points[index], false);
    }
    return unit(cross((points[1] - points[0]) / step, (points[2] - points[0]) / step));
}
