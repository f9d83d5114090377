// Outlines the boxes by which the clusters of one bin were culled. It borrows the bin's own draw,
// and needs the first 24 vertices of each cluster.

import package::cull::boxes::{cluster_bounds, place_box, world_from_bounds};
import package::debug::colors::random_color;
import package::gbuffer::depth;
import package::lists::{bin_index, bins, draw_list, visible, visible_cluster};
import package::scene::load_group;
import package::types::NONE;
import package::view::view;

struct End {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn line_end(@builtin(vertex_index) number: u32) -> End {
    let bin = bins[bin_index];
    let index = draw_list[bin.first + ((number / 3u) >> bin.triangle_bits)];
    let end = number % (3u << bin.triangle_bits);
    if index == NONE || end >= 24u {
        return End(vec4f(2.0, 2.0, 2.0, 1.0), vec3f(0.0));
    }
    let entry = visible[index];
    let first = load_group(entry.instance, entry.member >> 8u).first_cluster;
    let bounds = cluster_bounds(visible_cluster(index), first + (entry.member & 0xffu));
    let shape = place_box(world_from_bounds(entry.instance, bounds), bounds.min, bounds.max);
    // Four edges along each axis in turn.
    let bits = (vec3u(0u, 1u, 2u) + end / 8u) % 3u;
    let signs = vec3f((vec3u(end) >> bits) & vec3u(1u)) * 2.0 - 1.0;
    return End(view.clip_from_world * vec4f(shape.center + shape.axes * signs, 1.0), random_color(entry.member));
}

@fragment
fn line_color(in: End) -> @location(0) vec4f {
    if in.position.z * 1.001 < textureLoad(depth, vec2u(in.position.xy), 0).x {
        discard;
    }
    return vec4f(in.color, 1.0);
}
