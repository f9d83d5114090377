// Draws one sorted bin of blended clusters over the shaded picture. A double-sided cluster comes
// twice, back faces first, which orders the two sides of a small closed shape.
//
// With the flag `transmission` they are glass. That takes the picture behind it from a copy if the
// flag `refraction` is on, and is otherwise drawn twice: to `tint` the picture, then to blend.

import package::gbuffer::depth;
import package::lists::{bin_index, bins, id_index, id_triangle, pack_id, visible, visible_cluster};
import package::raster::fade::is_faded_out;
import package::raster::snap::{front_indices, snapped_clip_position};
import package::scene::materials;
import package::shade::glass::{left_of_picture, passage, refracted};
import package::shade::radiance::shade;
import package::types::{BACK_SIDE, MATERIAL_DOUBLE_SIDED, NONE, TRIANGLES_LISTED, TRIANGLE_BITS};

var<storage> sorted_list: array<u32>;
var<storage> triangle_list: array<u32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat, either) id: u32,
}

// Its id, with `BACK_SIDE` for that side. That of a dropped cluster has the index `NONE`.
fn nth_triangle(nth: u32) -> u32 {
    let bin = &bins[bin_index];
    if bin.triangle_bits == TRIANGLES_LISTED {
        return triangle_list[bin.triangle_range.x + nth];
    }
    let turn = nth >> TRIANGLE_BITS;
    let id = pack_id(sorted_list[bin.first + turn / 2u], nth & ((1u << TRIANGLE_BITS) - 1u));
    return id | select(0u, BACK_SIDE, (turn & 1u) == 0u);
}

fn nth_corner(number: u32) -> Corner {
    let nothing = Corner(vec4f(2.0, 2.0, 2.0, 1.0), 0u);
    let sided = nth_triangle(number / 3u);
    let id = sided & ~BACK_SIDE;
    let index = id_index(id);
    if index == NONE {
        return nothing;
    }
    let cluster = visible_cluster(index);
    let back = sided != id;
    let one_sided = (materials[visible[index].material].flags & MATERIAL_DOUBLE_SIDED) == 0u;
    if id_triangle(id) >= cluster.triangle_count || (back && one_sided) {
        return nothing;
    }
    let indices = front_indices(cluster, id_triangle(id));
    let vertex = select(indices, indices.xzy, back)[number % 3u];
    return Corner(snapped_clip_position(cluster, vertex), id);
}

@vertex
fn corner(@builtin(vertex_index) number: u32) -> Corner {
    return nth_corner(number);
}

// For the depth of the nearest glass. It lies a little behind, so that glass passes a test against
// it however another pipeline rounds.
@vertex
fn glass_corner(@builtin(vertex_index) number: u32) -> Corner {
    var behind = nth_corner(number);
    behind.position.z *= 0.99999;
    return behind;
}

// A decal in the very plane of an opaque surface passes the depth test.
fn is_hidden(in: Corner) -> bool {
    let pixel = vec2u(in.position.xy);
    return in.position.z * 1.00001 < textureLoad(depth, pixel, 0).x || is_faded_out(visible[id_index(in.id)].fade, pixel);
}

@fragment
fn tint(in: Corner) -> @location(0) vec4f {
    if is_hidden(in) {
        return vec4f(1.0);
    }
    return vec4f(left_of_picture(passage(in.id, vec2u(in.position.xy))).rgb, 1.0);
}

// Premultiplied.
@fragment
fn blend(in: Corner) -> @location(0) vec4f {
    if is_hidden(in) {
        return vec4f(0.0);
    }
    let pixel = vec2u(in.position.xy);
    @if(!transmission) {
        let color = shade(in.id, pixel, true);
        return vec4f(color.rgb, 1.0) * saturate(color.a);
    }
    @if(transmission) {
        let way = passage(in.id, pixel);
        @if(refraction) let through = vec4f(way.share * refracted(way, in.position.xyz), 1.0) * way.coverage;
        @if(!refraction) let through = vec4f(vec3f(0.0), 1.0 - left_of_picture(way).a);
        // A debug view's colour is the whole of the surface's, and gives way to what is behind.
        @if(unshaded) let own = through.a;
        @if(!unshaded) let own = way.coverage;
        return through + vec4f(shade(in.id, pixel, true).rgb * own, 0.0);
    }
}
