// Writes motion vectors. Only the triangles of moving instances are rebuilt for that.

import package::gbuffer::depth;
import package::lists::{id_index, visible};
import package::post::flow::{camera_motion, is_within, motion_windows, uv_shift};
import package::scene::has_flag;
import package::shade::motion::previous_position;
import package::shade::surface::{surface_at, visibility};
import package::types::INSTANCE_MOVING;
import package::view::view;

// xy: add to a pixel's UV to find its surface in the last frame. zw: the share of that which is the
// surface's own, and not the camera's.
var new_motion_vectors: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = motion_windows.now.xy + thread.xy;
    if !is_within(motion_windows.now, pixel) {
        return;
    }
    let id = textureLoad(visibility, pixel, 0).x;
    var own = vec2f(0.0);
    if id != 0u && has_flag(visible[id_index(id)].instance, INSTANCE_MOVING) {
        let surface = surface_at(id, pixel);
        let unmoved = view.previous_clip_from_world * vec4f(surface.position, 1.0);
        own = uv_shift(unmoved.xy / max(unmoved.w, 1e-20), view.previous_clip_from_world * vec4f(previous_position(surface), 1.0));
    }
    textureStore(new_motion_vectors, pixel, vec4f(camera_motion(pixel, textureLoad(depth, pixel, 0).x) + own, own));
}
