// What culling leaves for the passes after it.

import package::cluster::{Cluster, open_cluster};
import package::types::{Bin, Visible, TRIANGLE_BITS};

var<storage> visible: array<Visible>;
// Indices into `visible`, bin after bin. `NONE` draws nothing.
var<storage> draw_list: array<u32>;
var<storage> bins: array<Bin>;
// The bin of this draw or dispatch.
@group(1) var<uniform> bin_index: u32;

// The compiler drops the loads of what is replaced here, and of what the caller does not read.
fn visible_cluster(index: u32) -> Cluster {
    var cluster = open_cluster(visible[index].instance, visible[index].address);
    let grid = visible[index].grid;
    let contents = visible[index].contents;
    cluster.min = grid.xyz;
    cluster.step = grid.w;
    cluster.triangle_count = contents.x & 0xffffu;
    cluster.vertex_count = contents.x >> 16u;
    cluster.streams = contents.y;
    cluster.triangles = contents.z;
    cluster.attributes = contents.w;
    return cluster;
}

// A texel of the visibility buffer. 0 stands for the sky.
fn pack_id(index: u32, triangle: u32) -> u32 {
    return ((index + 1u) << TRIANGLE_BITS) | triangle;
}

fn id_index(id: u32) -> u32 {
    return (id >> TRIANGLE_BITS) - 1u;
}

fn id_triangle(id: u32) -> u32 {
    return id & ((1u << TRIANGLE_BITS) - 1u);
}
