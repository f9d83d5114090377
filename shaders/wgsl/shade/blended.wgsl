// Draws one sorted bin of blended clusters over the shaded picture. A double-sided cluster comes
// twice, back faces first, which orders the two sides of a small closed shape.

import package::gbuffer::depth;
import package::lists::{bin_index, bins, pack_id, visible, visible_cluster};
import package::raster::snap::{front_indices, snapped_clip_position};
import package::scene::materials;
import package::shade::radiance::shade;
import package::types::{MATERIAL_DOUBLE_SIDED, NONE, TRIANGLE_BITS};

var<storage> sorted_list: array<u32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat, either) id: u32,
}

@vertex
fn corner(@builtin(vertex_index) number: u32) -> Corner {
    let nothing = Corner(vec4f(2.0, 2.0, 2.0, 1.0), 0u);
    let turn = (number / 3u) >> TRIANGLE_BITS;
    let triangle = (number / 3u) & ((1u << TRIANGLE_BITS) - 1u);
    let index = sorted_list[bins[bin_index].first + turn / 2u];
    if index == NONE {
        return nothing;
    }
    let cluster = visible_cluster(index);
    let back = (turn & 1u) == 0u;
    let one_sided = (materials[visible[index].material].flags & MATERIAL_DOUBLE_SIDED) == 0u;
    if triangle >= cluster.triangle_count || (back && one_sided) {
        return nothing;
    }
    let indices = front_indices(cluster, triangle);
    let vertex = select(indices, indices.xzy, back)[number % 3u];
    return Corner(snapped_clip_position(cluster, vertex), pack_id(index, triangle));
}

// Premultiplied. A decal in the very plane of an opaque surface passes the depth test.
@fragment
fn blend(in: Corner) -> @location(0) vec4f {
    let pixel = vec2u(in.position.xy);
    if in.position.z * 1.00001 < textureLoad(depth, pixel, 0).x {
        return vec4f(0.0);
    }
    let color = shade(in.id, pixel, true);
    return vec4f(color.rgb, 1.0) * saturate(color.a);
}
