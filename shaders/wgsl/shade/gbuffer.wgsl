// Writes the normals and the motion of `package::gbuffer`.

import package::shade::motion::previous_position;
import package::shade::surface::{surface_at, visibility};
import package::view::{to_eye, view, world_from_pixel};

var new_normals: texture_storage_2d<rgba16float, write>;
var new_motion: texture_storage_2d<rgba16float, write>;

// Takes homogeneous points, so that the sky can be a direction.
fn motion_between(now: vec4f, before: vec4f) -> vec4f {
    let current = view.unjittered_clip_from_world * now;
    let previous = view.previous_clip_from_world * before;
    if previous.w <= 0.0 || current.w <= 0.0 {
        // Behind the camera is off the screen; under parallel projection the sky stands still.
        return vec4f(select(2.0, 0.0, view.orthographic != 0u), 0.0, 0.0, 0.0);
    }
    let shift = (previous.xy / previous.w - current.xy / current.w) * vec2f(0.5, -0.5);
    return vec4f(clamp(shift, vec2f(-2.0), vec2f(2.0)), (previous.w - current.w) * now.w, 0.0);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= view.size) {
        return;
    }
    let id = textureLoad(visibility, pixel, 0).x;
    if id == 0u {
        let ray = vec4f(-to_eye(world_from_pixel(vec2f(pixel) + 0.5, 1e-5)), 0.0);
        textureStore(new_normals, pixel, vec4f(0.0));
        textureStore(new_motion, pixel, motion_between(ray, ray));
        return;
    }
    let surface = surface_at(id, pixel);
    let before = previous_position(surface);
    textureStore(new_normals, pixel, vec4f(surface.normal, 1.0));
    textureStore(new_motion, pixel, motion_between(vec4f(surface.position, 1.0), vec4f(before, 1.0)));
}
