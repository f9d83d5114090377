// Rebuilds the surfaces under the guide's pixels and under the probes.

import package::gbuffer::depth;
import package::lighting::guide::{guide, guide_pixel, pack_normal};
import package::lighting::probes::{probe_grid, probe_index, probe_pixel};
import package::lists::{id_index, id_triangle, visible, visible_cluster};
import package::scene::{has_flag, materials};
import package::shade::motion::previous_position;
import package::shade::surface::{surface_at, triangle_surface, visibility};
import package::types::{INSTANCE_MOVING, NONE, Placement};
import package::view::world_from_pixel;
import package::voxel::{holds_voxels, paint_of, splat_normal, splat_of};

var new_guide: texture_storage_2d<r32uint, write>;
var<storage, read_write> placements: array<Placement>;

// A voxel is about a pixel wide, and its middle stands for all of it.
fn normal_at(id: u32, pixel: vec2u) -> vec3f {
    if holds_voxels(visible_cluster(id_index(id))) {
        return splat_normal(splat_of(visible_cluster(id_index(id)), id_triangle(id)), vec2f(0.0));
    }
    return triangle_surface(id, pixel).normal;
}

fn roughness_of(id: u32) -> f32 {
    let cluster = visible_cluster(id_index(id));
    if holds_voxels(cluster) {
        return paint_of(cluster, id_triangle(id)).roughness;
    }
    return materials[visible[id_index(id)].material].traced_roughness;
}

@compute @workgroup_size(8, 8)
fn guide_texels(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= guide.size) {
        return;
    }
    let pixel = guide_pixel(thread.xy);
    let id = textureLoad(visibility, pixel, 0).x;
    var word = pack_normal(vec3f(0.0, 1.0, 0.0), 12u) | (255u << 24u);
    if id != 0u {
        word = pack_normal(normal_at(id, pixel), 12u);
        word |= pack4x8unorm(vec4f(0.0, 0.0, 0.0, roughness_of(id)));
    }
    textureStore(new_guide, thread.xy, vec4u(word));
}

@compute @workgroup_size(8, 8)
fn probe_sites(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= probe_grid.count) {
        return;
    }
    let pixel = probe_pixel(thread.xy);
    let id = textureLoad(visibility, pixel, 0).x;
    let placement = &placements[probe_index(thread.xy)];
    *placement = Placement(vec3f(0.0), NONE, vec3f(0.0), 0u, vec3f(0.0), 0u);
    if id != 0u {
        placement.position = world_from_pixel(vec2f(pixel) + 0.5, max(textureLoad(depth, pixel, 0).x, 1e-9));
        placement.normal = normal_at(id, pixel);
    }
}

// A dispatch of its own, since with the normal it would not fit a phone's registers.
@compute @workgroup_size(8, 8)
fn probe_motion(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= probe_grid.count) {
        return;
    }
    let pixel = probe_pixel(thread.xy);
    let id = textureLoad(visibility, pixel, 0).x;
    if id != 0u && has_flag(visible[id_index(id)].instance, INSTANCE_MOVING) {
        let surface = surface_at(id, pixel);
        placements[probe_index(thread.xy)].start = previous_position(surface) - surface.position;
    }
}
