// Rebuilds the surfaces under the guide's pixels and under the probes.

import package::lighting::guide::{guide, guide_pixel, pack_normal};
import package::lighting::probes::{probe_grid, probe_index, probe_pixel};
import package::scene::materials;
import package::shade::motion::previous_position;
import package::shade::surface::{surface_at, visibility};
import package::types::{MAP_METALLIC_ROUGHNESS, NONE, Placement};
import package::view::{pixel_from_ndc, view};
import package::voxel::{holds_voxels, paint_of};

var new_guide: texture_storage_2d<r32uint, write>;
var<storage, read_write> placements: array<Placement>;

// A map is not read here, and may make any part of its surface this much smoother than the factor.
// Shading fades the reflection out where the surface turns out to be rough.
const MAPPED_ROUGHNESS = 0.15;

@compute @workgroup_size(8, 8)
fn guide_texels(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= guide.size) {
        return;
    }
    let pixel = guide_pixel(thread.xy);
    let id = textureLoad(visibility, pixel, 0).x;
    var word = pack_normal(vec3f(0.0, 1.0, 0.0), 12u) | (255u << 24u);
    if id != 0u {
        let surface = surface_at(id, pixel);
        let material = &materials[surface.material];
        let mapped = ((material.maps >> MAP_METALLIC_ROUGHNESS) & 1u) != 0u;
        var roughness = material.finish.y * select(1.0, MAPPED_ROUGHNESS, mapped);
        if holds_voxels(surface.cluster) {
            roughness = paint_of(surface.cluster, surface.indices.x).roughness;
        } else if material.specular.a + material.finish.x == 0.0 {
            roughness = 1.0;
        }
        word = pack_normal(surface.normal, 12u) | pack4x8unorm(vec4f(0.0, 0.0, 0.0, roughness));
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
    var placement = Placement(vec3f(0.0), NONE, vec3f(0.0), 0u, vec3f(0.0), 0u);
    if id != 0u {
        let surface = surface_at(id, pixel);
        let now = view.unjittered_clip_from_world * vec4f(surface.position, 1.0);
        placement.position = surface.position;
        placement.normal = surface.normal;
        let previous = previous_position(surface);
        placement.start = previous - surface.position;
        let before = view.previous_clip_from_world * vec4f(previous, 1.0);
        let motion = pixel_from_ndc(before.xy / max(before.w, 1e-20)) - pixel_from_ndc(now.xy / now.w);
        placement.motion = pack2x16float(clamp(motion, vec2f(-3e4), vec2f(3e4)));
    }
    placements[probe_index(thread.xy)] = placement;
}
