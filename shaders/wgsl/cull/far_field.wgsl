// The hand-over between triangles and the far field that stands in for them.
//
// A far field is an instance of its own, which its parts name as their `stand_in`. It takes over
// once the level that a view wants of it is resident, so that no coarser one ever shows. For a camera
// it does so over a stretch of distance, pixel by pixel.

import package::cull::boxes::place_box;
import package::cull::lod::excess;
import package::cull::work::{cull, culls};
import package::scene::{Extent, group_address, has_flag, instances, load_group, table_word, world_from_mesh};
import package::types::{CULL_DEFORMED, CULL_FADES, INSTANCE_DEFORMED, INSTANCE_FADE_SHIFT, INSTANCE_FAR_FIELD, INSTANCE_VISIBLE, NONE};

// Within this factor of the hand-over's distance, the side that is not drawn fetches its pages.
const LEAD = 1.6;
// From this factor nearer than the hand-over, the far field starts to take pixels. At a walk of 2%
// a frame that is seven frames, and both sides are drawn in them.
const FADE = 1.15;

// What an instance is to do in a view.
struct Role {
    // The dithers of the pixels that it keeps, from x up to y.
    kept: vec2f,
    // It is drawn, or a few steps would make it so.
    prefetched: bool,
    // The group that a far field waits for, or `NONE`.
    awaited: u32,
}

fn can_draw(instance: u32) -> bool {
    return has_flag(instance, INSTANCE_VISIBLE) && !(culls(CULL_DEFORMED) && has_flag(instance, INSTANCE_DEFORMED));
}

// Under parallel projection no distance tells that the eye is among the parts.
fn is_cut_open(far_field: u32, extent: Extent) -> bool {
    let shape = place_box(world_from_mesh(far_field), extent.min, extent.max);
    let near_plane = vec4f(0.0, 0.0, -1.0, 1.0) * cull.clip_from_world;
    return dot(near_plane, vec4f(shape.center, 1.0)) < dot(abs(near_plane.xyz * shape.axes), vec3f(0.5));
}

// The first group of the level that is wanted, which arrives last. `finest` is the excess of
// `error`, and the root is too coarse for any view.
fn wanted_group(far_field: u32, error: f32, finest: f32) -> u32 {
    var index = 0u;
    while load_group(far_field, index).extent.error * max(finest, 1e-6) <= error {
        index++;
    }
    return index;
}

// One loop serves a far field and its parts, so that they agree to the last bit.
fn role_of(instance: u32) -> Role {
    var role = Role(vec2f(0.0, 1.0), true, NONE);
    var next = select(instances[instance].stand_in, instance, has_flag(instance, INSTANCE_FAR_FIELD));
    for (; next != NONE; next = instances[next].stand_in) {
        var extent = load_group(next, 0u).extent;
        extent.error = bitcast<f32>(table_word(instances[next].slots + 1u));
        let finest = excess(next, extent);
        let due = select(f32(finest <= 1.0), saturate((FADE - finest) / (FADE - 1.0)), culls(CULL_FADES));
        var share = 0.0;
        var wanted = NONE;
        if due > 0.0 && can_draw(next) && !is_cut_open(next, extent) {
            wanted = wanted_group(next, extent.error, finest);
            share = select(due, 0.0, group_address(next, load_group(next, wanted)) == NONE);
        }
        if next == instance {
            role = Role(vec2f(0.0, share), finest < LEAD, select(wanted, NONE, share > 0.0));
        } else if share == 1.0 {
            role = Role(vec2f(1.0), role.prefetched && finest * LEAD > 1.0, NONE);
        } else {
            role.kept.x = max(role.kept.x, share);
        }
    }
    // A far field has the fade of its parts, so the two still share what is left.
    let faded = f32((instances[instance].flags >> INSTANCE_FADE_SHIFT) & 255u) / 255.0;
    role.kept *= select(1.0, 1.0 - faded, culls(CULL_FADES));
    return role;
}
