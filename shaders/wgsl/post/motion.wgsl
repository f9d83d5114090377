// Writes motion vectors. Only the triangles of moving instances are rebuilt for that.

import package::displace::is_displaced;
import package::gbuffer::depth;
import package::lists::{id_index, visible};
import package::post::flow::{OWNER_MOVES, camera_motion, is_in_window, motion_window, owner, uv_shift};
import package::scene::has_flag;
import package::shade::motion::previous_position;
import package::shade::surface::{surface_at, visibility};
import package::types::{INSTANCE_MOVING, INSTANCE_STARTING};
import package::view::view;

// What to add to a pixel's UV to find its surface in the last frame.
var new_motion_vectors: texture_storage_2d<rgba16float, write>;
var new_owners: texture_storage_2d<r32uint, write>;
// The last frame's, which lack what was still then. What starts to move adds where it was.
var amended_owners: texture_storage_2d<r32uint, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = motion_window.first + thread.xy;
    if !is_in_window(pixel) {
        return;
    }
    let id = textureLoad(visibility, pixel, 0).x;
    let z = textureLoad(depth, pixel, 0).x;
    var motion = camera_motion(pixel, z);
    var who = 0u;
    if id != 0u {
        let instance = visible[id_index(id)].instance;
        who = instance % 0xffffu + 1u;
        if has_flag(instance, INSTANCE_MOVING) || is_displaced(instance) {
            motion += own_motion(id, pixel, z);
        }
        // What only sways uncovers too little to give up the history around every leaf for it.
        who |= select(0u, OWNER_MOVES, has_flag(instance, INSTANCE_MOVING));
        let before = vec2f(pixel) + 0.5 + motion * vec2f(view.size);
        if has_flag(instance, INSTANCE_STARTING) && all(before >= vec2f(0.0)) && all(before < vec2f(view.size)) {
            textureStore(amended_owners, vec2u(before), vec4u(owner(who, view.frame - 1u)));
        }
    }
    textureStore(new_motion_vectors, pixel, vec4f(motion, 0.0, 0.0));
    textureStore(new_owners, pixel, vec4u(owner(who, view.frame)));
}

fn own_motion(id: u32, pixel: vec2u, z: f32) -> vec2f {
    let surface = surface_at(id, pixel);
    let now = view.clip_from_world * vec4f(surface.position, 1.0);
    if motion_window.has_host_depth != 0u && z > now.z / now.w * 1.005 {
        return vec2f(0.0);
    }
    let before = view.previous_clip_from_world * vec4f(previous_position(surface), 1.0);
    let unmoved = view.previous_clip_from_world * vec4f(surface.position, 1.0);
    return uv_shift(unmoved.xy / max(unmoved.w, 1e-20), before);
}
