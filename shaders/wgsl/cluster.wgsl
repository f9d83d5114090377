// Decodes a cluster in the page pool, as `nanomesh_format::page::ClusterHeader` lays it out. The
// loader has made each offset relative to the header that holds it.

import package::math::from_octahedral;
import package::types::{
    STREAM_COLOR, STREAM_INFLUENCE_SHIFT, STREAM_NORMAL, STREAM_TANGENT, STREAM_UV_SHIFT,
};

var<storage> pool: array<u32>;

struct Cluster {
    instance: u32,
    min: vec3f,
    step: f32,
    max: vec3f,
    cone: u32,
    finer_group: u32,
    slot: u32,
    triangle_count: u32,
    vertex_count: u32,
    streams: u32,
    // Words in `pool`. The last two are 0 where there is no such data.
    triangles: u32,
    attributes: u32,
    skin: u32,
    morphs: u32,
}

fn pool_float(at: u32) -> f32 {
    return bitcast<f32>(pool[at]);
}

fn pool_vec3(at: u32) -> vec3f {
    return vec3f(pool_float(at), pool_float(at + 1u), pool_float(at + 2u));
}

fn open_cluster(instance: u32, at: u32) -> Cluster {
    let counts = pool[at + 10u];
    let optional = vec2u(pool[at + 14u], pool[at + 15u]);
    let deformers = select(optional + at, vec2u(0u), optional == vec2u(0u));
    return Cluster(
        instance, pool_vec3(at), pool_float(at + 3u), pool_vec3(at + 4u), pool[at + 7u],
        pool[at + 8u], pool[at + 9u], counts & 0xffffu, counts >> 16u, pool[at + 11u],
        at + pool[at + 12u], at + pool[at + 13u], deformers.x, deformers.y,
    );
}

// Counter-clockwise in mesh space.
fn triangle_indices(cluster: Cluster, triangle: u32) -> vec3u {
    return (vec3u(pool[cluster.triangles + triangle]) >> vec3u(0u, 8u, 16u)) & vec3u(0xffu);
}

fn rest_position(cluster: Cluster, vertex: u32) -> vec3f {
    let words = cluster.streams & 3u;
    let at = cluster.triangles + cluster.triangle_count + vertex * words;
    let a = pool[at];
    var steps = vec3u(a & 0x7ffu, (a >> 11u) & 0x7ffu, a >> 22u);
    if words > 1u {
        let b = pool[at + 1u];
        if words == 3u {
            return bitcast<vec3f>(vec3u(a, b, pool[at + 2u]));
        }
        steps = vec3u(a & 0x1fffffu, (a >> 21u) | ((b & 0x3ffu) << 11u), b >> 10u);
    }
    return cluster.min + vec3f(steps) * cluster.step;
}

fn has_stream(cluster: Cluster, stream: u32) -> bool {
    return (cluster.streams & stream) != 0u;
}

fn influence_count(cluster: Cluster) -> u32 {
    return (cluster.streams >> STREAM_INFLUENCE_SHIFT) & 15u;
}

// The cluster must have normals.
fn rest_normal(cluster: Cluster, vertex: u32) -> vec3f {
    return from_octahedral(unpack2x16snorm(pool[cluster.attributes + vertex]));
}

// The cluster must have tangents. W is the bitangent's sign.
fn rest_tangent(cluster: Cluster, vertex: u32) -> vec4f {
    let normals = select(0u, cluster.vertex_count, has_stream(cluster, STREAM_NORMAL));
    let word = pool[cluster.attributes + normals + vertex];
    return vec4f(from_octahedral(unpack2x16snorm(word)), 1.0 - 2.0 * f32(word & 1u));
}

fn uv_words(cluster: Cluster, uv_set: u32) -> u32 {
    return (cluster.streams >> (STREAM_UV_SHIFT + 2u * uv_set)) & 3u;
}

// Where a UV set starts. The colours start where a third would.
fn uv_address(cluster: Cluster, uv_set: u32) -> u32 {
    let directions = countOneBits(cluster.streams & (STREAM_NORMAL | STREAM_TANGENT));
    let words = vec2u(uv_words(cluster, 0u), uv_words(cluster, 1u));
    let before = select(vec2u(0u), words, vec2u(0u, 1u) < vec2u(uv_set));
    let frames = min(before, vec2u(1u)) * 3u;
    return cluster.attributes + (directions + before.x + before.y) * cluster.vertex_count + frames.x + frames.y;
}

// Where a cluster's UVs of one set are, and the origin and step of their grid.
struct UvStream {
    first: u32,
    words: u32,
    grid: vec3f,
}

fn uv_stream(cluster: Cluster, uv_set: u32) -> UvStream {
    var stream = UvStream(uv_address(cluster, uv_set) + 3u, uv_words(cluster, uv_set), vec3f(0.0));
    if stream.words == 1u {
        stream.grid = pool_vec3(stream.first - 3u);
    }
    return stream;
}

// Zero where the cluster lacks the set.
fn stream_uv(stream: UvStream, vertex: u32) -> vec2f {
    if stream.words == 0u {
        return vec2f(0.0);
    }
    let at = stream.first + vertex * stream.words;
    let word = pool[at];
    if stream.words == 2u {
        return vec2f(bitcast<f32>(word), pool_float(at + 1u));
    }
    return stream.grid.xy + vec2f(vec2u(word & 0xffffu, word >> 16u)) * stream.grid.z;
}

// White where the cluster has no colours.
fn vertex_color(cluster: Cluster, vertex: u32) -> vec4f {
    if !has_stream(cluster, STREAM_COLOR) {
        return vec4f(1.0);
    }
    let stored = unpack4x8unorm(pool[uv_address(cluster, 2u) + vertex]);
    return vec4f(stored.rgb * stored.rgb, stored.a);
}
