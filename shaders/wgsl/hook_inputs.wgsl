// What hooks are told of an instance. It lies in the rows before the instance's pose.

import package::scene::{has_flag, instances, poses};
import package::types::INSTANCE_HOOKED;

// What a vertex hook moves. Copies of a vertex at a seam or in two clusters differ in nothing here,
// so they move alike.
struct Vertex {
    // In world space, after any skinning.
    position: vec3f,
    // Where the model or the instance that was given the hook stands.
    origin: vec3f,
    values: vec4f,
    time: f32,
    // The vertex is asked for as it was a frame ago, for its motion vector.
    is_previous: bool,
}

// An instance's vertex hook. Lengths are in world units.
struct Displacement {
    hook: u32,
    largest: f32,
    wavelength: f32,
}

// The instance must have a vertex hook.
fn displacement_of(instance: u32) -> Displacement {
    let row = poses[instances[instance].pose - 3u];
    return Displacement(u32(row.x), row.y, row.z);
}

fn vertex_at(position: vec3f, pose: u32, time: f32, is_previous: bool) -> Vertex {
    return Vertex(position, poses[pose - 2u].xyz, poses[pose - 1u], time, is_previous);
}

// What the host has set for the instance, or zero.
fn hook_values(instance: u32) -> vec4f {
    if !has_flag(instance, INSTANCE_HOOKED) {
        return vec4f(0.0);
    }
    return poses[instances[instance].pose - 1u];
}
