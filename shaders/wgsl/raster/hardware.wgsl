// Draws one bin with no vertex or index buffer. Unless its triangles have been culled, every cluster
// gets the same number of vertices, and those past its last triangle collapse to a point.

import package::lists::{bin_index, bins, draw_list, id_index, id_triangle, pack_id, visible, visible_cluster};
import package::raster::fade::is_faded_out;
import package::raster::mask::{is_cut_out, mask_attributes};
import package::raster::snap::{front_indices, snapped_clip_position};
import package::scene::materials;
import package::types::{NONE, TRIANGLES_LISTED};
import package::view::view;
import package::voxel::{AROUND_CIRCLE, splat_of};

var<storage> triangle_list: array<u32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat, either) id: u32,
    // The mask's UV, the vertex's alpha and the cutoff.
    @if(masked) @location(1) mask: vec4f,
    // The point of a voxel's unit circle, and 1 where it faces away.
    @if(voxels) @location(2) circle: vec3f,
    @if(fading || masked || voxels) @location(3) @interpolate(flat, either) fade: u32,
}

// Its id. That of a dropped cluster has the index `NONE`.
fn nth_triangle(nth: u32) -> u32 {
    let bin = &bins[bin_index];
    if bin.triangle_bits == TRIANGLES_LISTED {
        return triangle_list[bin.first + nth];
    }
    return pack_id(draw_list[bin.first + (nth >> bin.triangle_bits)], nth & ((1u << bin.triangle_bits) - 1u));
}

@vertex
fn corner(@builtin(vertex_index) number: u32) -> Corner {
    let id = nth_triangle(number / 3u);
    let index = id_index(id);
    let triangle = id_triangle(id);
    var out: Corner;
    out.position = vec4f(2.0, 2.0, 2.0, 1.0);
    if index == NONE {
        return out;
    }
    let cluster = visible_cluster(index);
    if triangle >= cluster.triangle_count {
        return out;
    }
    out.id = id;
    @if(fading || masked || voxels) {
        out.fade = visible[index].fade;
    }
    @if(voxels) {
        let splat = splat_of(cluster, triangle);
        let point = AROUND_CIRCLE[number % 3u];
        out.position = view.clip_from_world * vec4f(splat.center + splat.axes * point, 1.0);
        out.circle = vec3f(point, f32(splat.faces_away));
    }
    @if(!voxels) {
        let vertex = front_indices(cluster, triangle)[number % 3u];
        out.position = snapped_clip_position(cluster, vertex);
        @if(masked) {
            let material = visible[index].material;
            out.mask = vec4f(mask_attributes(cluster, material, vertex), materials[material].alpha_cutoff);
        }
    }
    return out;
}

fn test_mask(in: Corner) {
    @if(masked)
    if is_cut_out(in.mask.xyz, dpdx(in.mask.xy), dpdy(in.mask.xy), in.mask.w) {
        discard;
    }
    @if(voxels)
    if dot(in.circle.xy, in.circle.xy) > 1.0 {
        discard;
    }
}

@fragment
fn store_id(in: Corner) -> @location(0) u32 {
    test_mask(in);
    @if(voxels)
    if in.circle.z > 0.5 {
        discard;
    }
    @if(fading || masked || voxels)
    if is_faded_out(in.fade, vec2u(in.position.xy)) {
        discard;
    }
    return in.id;
}

@fragment
fn store_depth(in: Corner) {
    test_mask(in);
}

// Added up, this runs from red (full at five layers) through yellow to white.
@fragment
fn add_layer(in: Corner) -> @location(0) vec4f {
    return vec4f(0.2, 0.06, 0.03, 0.0);
}
