// The boxes and cones that hold instances and clusters, in any pose.

import package::cluster::{Cluster, pool};
import package::deform::{IDENTITY, is_skinned, joint_matrix, morph_reach};
import package::displace::{is_displaced, strength};
import package::hook_inputs::displacement_of;
import package::math::{linear_part, transform_point};
import package::scene::{has_flag, instances, tables, world_from_mesh};
import package::types::{BONE_BOUNDS_ROWS, INSTANCE_DEFORMED, NONE};
import package::view::view;

// A parallelepiped.
struct Box {
    center: vec3f,
    // From the centre to the middle of three faces.
    axes: mat3x3f,
}

// A box and a normal cone in a space of their own.
struct Bounds {
    min: vec3f,
    max: vec3f,
    cone: u32,
    mesh_from_bounds: mat3x4f,
}

const OPEN_CONE = 0x7f7f0000u;

fn place_box(rows: mat3x4f, low: vec3f, high: vec3f) -> Box {
    let linear = linear_part(rows);
    let extent = (high - low) * 0.5;
    let axes = mat3x3f(linear[0] * extent.x, linear[1] * extent.y, linear[2] * extent.z);
    return Box(transform_point(rows, (low + high) * 0.5), axes);
}

// Half the size of the axis-aligned box around it.
fn reach(shape: Box) -> vec3f {
    return abs(shape.axes[0]) + abs(shape.axes[1]) + abs(shape.axes[2]);
}

fn instance_box(instance: u32) -> Box {
    return place_box(world_from_mesh(instance), instances[instance].min, instances[instance].max);
}

fn distance_to_box(point: vec3f, shape: Box) -> f32 {
    return length(max(abs(point - shape.center) - reach(shape), vec3f(0.0)));
}

// The farthest that the instance's vertex hook moves anything in `shape`.
fn largest_offset(instance: u32, shape: Box) -> f32 {
    @if(displaced)
    if is_displaced(instance) {
        let largest = displacement_of(instance).largest;
        return largest * strength(largest, distance_to_box(view.hook_camera.xyz, shape));
    }
    return 0.0;
}

// A box that holds what the instance has in `shape`, wherever its vertex hook has put that.
fn displaced_box(instance: u32, shape: Box) -> Box {
    let growth = largest_offset(instance, shape);
    if growth == 0.0 {
        return shape;
    }
    let half = reach(shape) + growth;
    return Box(shape.center, mat3x3f(half.x, 0.0, 0.0, 0.0, half.y, 0.0, 0.0, 0.0, half.z));
}

fn world_from_bounds(instance: u32, bounds: Bounds) -> mat3x4f {
    let outer = world_from_mesh(instance);
    let inner = bounds.mesh_from_bounds;
    return mat4x4f(inner[0], inner[1], inner[2], vec4f(0.0, 0.0, 0.0, 1.0)) * outer;
}

// `number` counts among all clusters of the geometry.
fn cluster_bounds(cluster: Cluster, number: u32) -> Bounds {
    @if(deformed)
    if has_flag(cluster.instance, INSTANCE_DEFORMED) {
        if instances[cluster.instance].bone_bounds != NONE && is_skinned(cluster) {
            return main_bone_bounds(cluster.instance, number);
        }
        return any_pose_bounds(cluster);
    }
    return Bounds(cluster.min, cluster.max, cluster.cone, IDENTITY);
}

fn main_bone_bounds(instance: u32, number: u32) -> Bounds {
    let row = instances[instance].bone_bounds + number * BONE_BOUNDS_ROWS;
    let a = bitcast<vec4f>(tables[row]);
    let b = tables[row + 1u];
    return Bounds(a.xyz, vec3f(a.w, bitcast<vec2f>(b.xy)), b.z, joint_matrix(instances[instance].pose, b.w));
}

// A skinned vertex is a weighted mean of where each of its bones would put it, so it lies in the
// box around all of those places. The cone holds only where the cluster moves as one piece.
fn any_pose_bounds(cluster: Cluster) -> Bounds {
    let pose = instances[cluster.instance].pose;
    let growth = morph_reach(cluster, pose);
    let cone = select(OPEN_CONE, cluster.cone, growth == 0.0);
    let rest = Bounds(cluster.min - growth, cluster.max + growth, cone, IDENTITY);
    if !is_skinned(cluster) {
        return rest;
    }
    let joints = pool[cluster.skin];
    if joints == 1u {
        return Bounds(rest.min, rest.max, cone, joint_matrix(pose, pool[cluster.skin + 1u]));
    }
    var around = Bounds(vec3f(1e30), vec3f(-1e30), OPEN_CONE, IDENTITY);
    for (var index = 1u; index <= joints; index++) {
        let moved = place_box(joint_matrix(pose, pool[cluster.skin + index]), rest.min, rest.max);
        around.min = min(around.min, moved.center - reach(moved));
        around.max = max(around.max, moved.center + reach(moved));
    }
    return around;
}
