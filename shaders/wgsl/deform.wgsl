// Where a vertex is and how it faces: after morph targets, skinning, the instance's transform and its
// vertex hook. Without the flag `deformed`, every instance is taken as rigid.

import package::cluster::{
    Cluster, UvStream, has_stream, influence_count, pool, pool_float, rest_normal, rest_position, rest_tangent,
    stream_uv, vertex_color,
};
import package::displace::{displaced_point, is_displaced, offset_at};
import package::math::{linear_part, normal_matrix, transform_point, unit};
import package::scene::{has_flag, instances, poses, world_from_mesh};
import package::types::{
    INSTANCE_DEFORMED, MORPHED_COLOR, MORPHED_TANGENT, MORPHED_UVS, STREAM_MORPHED_SHIFT, STREAM_NORMAL, STREAM_TANGENT,
};

// What a pose does to one vertex: first the two offsets, then the matrix.
struct Deformation {
    position: vec3f,
    normal: vec3f,
    skin: mat3x4f,
}

const IDENTITY = mat3x4f(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0);

fn joint_matrix(pose: u32, joint: u32) -> mat3x4f {
    let row = pose + 3u * joint;
    return mat3x4f(poses[row], poses[row + 1u], poses[row + 2u]);
}

fn is_skinned(cluster: Cluster) -> bool {
    return cluster.skin != 0u && instances[cluster.instance].joint_count != 0u;
}

fn morph_count(cluster: Cluster) -> u32 {
    return select(pool[cluster.morphs], 0u, cluster.morphs == 0u);
}

// The weight of the cluster's `index`th morph target.
fn morph_weight(cluster: Cluster, pose: u32, index: u32) -> f32 {
    let number = pool[cluster.morphs + 2u + 2u * index];
    return poses[pose + 3u * instances[cluster.instance].joint_count + (number >> 2u)][number & 3u];
}

// The farthest that the morph targets move any vertex of the cluster.
fn morph_reach(cluster: Cluster, pose: u32) -> f32 {
    var reach = 0.0;
    for (var index = 0u; index < morph_count(cluster); index++) {
        reach += abs(morph_weight(cluster, pose, index)) * pool_float(cluster.morphs + 3u + 2u * index);
    }
    return reach;
}

fn skin_matrix(cluster: Cluster, vertex: u32, pose: u32) -> mat3x4f {
    if !is_skinned(cluster) {
        return IDENTITY;
    }
    let count = influence_count(cluster);
    let first = cluster.skin + 1u + pool[cluster.skin] + vertex * count;
    var sum = mat3x4f();
    for (var index = 0u; index < count; index++) {
        let influence = pool[first + index];
        if influence > 0xffffu {
            sum += joint_matrix(pose, influence & 0xffffu) * (f32(influence >> 16u) / 65535.0);
        }
    }
    return sum;
}

fn deformation(cluster: Cluster, vertex: u32, pose: u32) -> Deformation {
    var result = Deformation(vec3f(0.0), vec3f(0.0), skin_matrix(cluster, vertex, pose));
    let count = morph_count(cluster);
    for (var index = 0u; index < count; index++) {
        let weight = morph_weight(cluster, pose, index);
        if weight != 0.0 {
            let at = cluster.morphs + 2u + 2u * count + 3u * (index * cluster.vertex_count + vertex);
            let middle = unpack2x16snorm(pool[at + 1u]);
            let change = vec3f(unpack2x16snorm(pool[at]), middle.x) * pool_float(cluster.morphs + 1u);
            result.position += change * weight;
            result.normal += vec3f(middle.y, unpack2x16snorm(pool[at + 2u])) * (2.0 * weight);
        }
    }
    return result;
}

fn posed_position(cluster: Cluster, vertex: u32, pose: u32) -> vec3f {
    let rest = rest_position(cluster, vertex);
    @if(deformed)
    if has_flag(cluster.instance, INSTANCE_DEFORMED) {
        let change = deformation(cluster, vertex, pose);
        return transform_point(change.skin, rest + change.position);
    }
    return rest;
}

// Whether the pose changes one of the `MORPHED_` attributes.
fn morphs(cluster: Cluster, which: u32) -> bool {
    return has_stream(cluster, 1u << (STREAM_MORPHED_SHIFT + which)) && has_flag(cluster.instance, INSTANCE_DEFORMED);
}

// What it adds to that attribute at a vertex.
fn morphed_change(cluster: Cluster, which: u32, vertex: u32) -> vec4f {
    var sum = vec4f(0.0);
    if morphs(cluster, which) {
        let count = morph_count(cluster);
        let deltas = count * cluster.vertex_count;
        let earlier = countOneBits((cluster.streams >> STREAM_MORPHED_SHIFT) & ((1u << which) - 1u));
        let start = cluster.morphs + 2u + 2u * count + 3u * deltas + earlier * (1u + 2u * deltas);
        for (var index = 0u; index < count; index++) {
            let at = start + 1u + 2u * (index * cluster.vertex_count + vertex);
            let change = vec4f(unpack2x16snorm(pool[at]), unpack2x16snorm(pool[at + 1u]));
            sum += change * morph_weight(cluster, instances[cluster.instance].pose, index);
        }
        sum *= pool_float(start);
    }
    return sum;
}

fn posed_color(cluster: Cluster, vertex: u32) -> vec4f {
    @if(deformed) return saturate(vertex_color(cluster, vertex) + morphed_change(cluster, MORPHED_COLOR, vertex));
    @if(!deformed) return vertex_color(cluster, vertex);
}

// `stream` is that of `uv_set`.
fn posed_uv(cluster: Cluster, stream: UvStream, uv_set: u32, vertex: u32) -> vec2f {
    @if(deformed) {
        let change = morphed_change(cluster, MORPHED_UVS, vertex);
        return stream_uv(stream, vertex) + select(change.xy, change.zw, uv_set != 0u);
    }
    @if(!deformed) return stream_uv(stream, vertex);
}

// The directions at a vertex, in mesh space; zero where the mesh has none.
struct Frame {
    normal: vec3f,
    tangent: vec4f,
}

fn posed_frame(cluster: Cluster, index: u32) -> Frame {
    var frame = Frame();
    if has_stream(cluster, STREAM_NORMAL) {
        frame.normal = rest_normal(cluster, index);
    }
    @if(normal_map || clearcoat_normal_map)
    if has_stream(cluster, STREAM_TANGENT) {
        frame.tangent = rest_tangent(cluster, index);
    }
    @if(deformed)
    if has_flag(cluster.instance, INSTANCE_DEFORMED) {
        let change = deformation(cluster, index, instances[cluster.instance].pose);
        let linear = linear_part(change.skin);
        frame.normal = unit(normal_matrix(linear) * (frame.normal + change.normal));
        frame.tangent = vec4f(unit(linear * (frame.tangent + morphed_change(cluster, MORPHED_TANGENT, index)).xyz), frame.tangent.w);
    }
    return frame;
}

// In world space.
struct Triangle {
    origin: vec3f,
    // From its first corner to the other two.
    edges: mat2x3f,
    // What a vertex hook has added to each corner.
    offsets: mat3x3f,
}

// The edges are taken in mesh space, which keeps the digits of a small triangle far from the origin.
fn world_triangle(cluster: Cluster, indices: vec3u) -> Triangle {
    let pose = instances[cluster.instance].pose;
    let a = posed_position(cluster, indices.x, pose);
    let b = posed_position(cluster, indices.y, pose) - a;
    let c = posed_position(cluster, indices.z, pose) - a;
    let rows = world_from_mesh(cluster.instance);
    let origin = transform_point(rows, a);
    let edges = mat2x3f(linear_part(rows) * b, linear_part(rows) * c);
    @if(displaced)
    if is_displaced(cluster.instance) {
        var moves = mat3x3f(origin, origin + edges[0], origin + edges[1]);
        for (var corner = 0u; corner < 3u; corner++) {
            moves[corner] = offset_at(cluster.instance, moves[corner], false);
        }
        return Triangle(origin + moves[0], edges + mat2x3f(moves[1] - moves[0], moves[2] - moves[0]), moves);
    }
    return Triangle(origin, edges, mat3x3f());
}

fn world_position(cluster: Cluster, vertex: u32) -> vec3f {
    let position = posed_position(cluster, vertex, instances[cluster.instance].pose);
    return displaced_point(cluster.instance, transform_point(world_from_mesh(cluster.instance), position), false);
}

fn previous_world_position(cluster: Cluster, vertex: u32) -> vec3f {
    let rows = instances[cluster.instance].previous_world_from_mesh;
    let position = posed_position(cluster, vertex, instances[cluster.instance].previous_pose);
    return displaced_point(cluster.instance, transform_point(mat3x4f(rows[0], rows[1], rows[2]), position), true);
}
