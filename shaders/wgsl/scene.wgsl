// Instances with their poses, materials, and the tables of the loaded packs.

import package::types::{Instance, Material, GROUP_ROWS, HEADER_WORDS, NODE_ROWS, NONE};

var<storage> instances: array<Instance>;
var<storage> materials: array<Material>;
var<storage> tables: array<vec4u>;
var<storage> poses: array<vec4f>;

// What a group and a node of the BVH have in common.
struct Extent {
    sphere: vec4f,
    min: vec3f,
    max: vec3f,
    error: f32,
}

struct Group {
    extent: Extent,
    page: u32,
    first_cluster: u32,
    first_in_page: u32,
    cluster_count: u32,
    level: u32,
}

struct Node {
    extent: Extent,
    children: u32,
}

fn table_word(address: u32) -> u32 {
    return tables[address >> 2u][address & 3u];
}

fn has_flag(instance: u32, flag: u32) -> bool {
    return (instances[instance].flags & flag) != 0u;
}

fn world_from_mesh(instance: u32) -> mat3x4f {
    let rows = instances[instance].world_from_mesh;
    return mat3x4f(rows[0], rows[1], rows[2]);
}

fn load_extent(row: u32, error: u32) -> Extent {
    let a = bitcast<vec4f>(tables[row + 1u]);
    let b = bitcast<vec2f>(tables[row + 2u].xy);
    return Extent(bitcast<vec4f>(tables[row]), a.xyz, vec3f(a.w, b), bitcast<f32>(error));
}

fn load_group(instance: u32, index: u32) -> Group {
    let row = instances[instance].groups + index * GROUP_ROWS;
    let last = tables[row + 3u];
    let extent = load_extent(row, tables[row + 2u].w);
    return Group(extent, last.x, last.y, last.z & 0xffffu, last.z >> 16u, last.w & 0xffffu);
}

fn load_node(instance: u32, index: u32) -> Node {
    let row = instances[instance].nodes + index * NODE_ROWS;
    return Node(load_extent(row, tables[row + 2u].z), tables[row + 2u].w);
}

// The word in `pool` of the group's first cluster, or `NONE` while its page is not resident.
fn group_address(instance: u32, group: Group) -> u32 {
    let page = table_word(instances[instance].page_table + group.page);
    return select(page + group.first_in_page * HEADER_WORDS, NONE, page == NONE);
}
