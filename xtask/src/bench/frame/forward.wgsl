// A forward renderer with the runtime's own BRDF. The material, the sun and the sky are constants,
// and there are no maps, all of which favours it.

import package::shade::brdf::{brdf_of, indirect_shares, reflect_direct};
import package::shade::material::Sample;

// The view's clip_from_world, its world_from_view, then every instance's matrices.
var<storage> matrices: array<mat4x4f>;

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) normal: vec3f,
    @location(1) to_eye: vec3f,
}

fn place(world_from_mesh: mat4x4f, position: vec3f, normal: vec3f) -> Varyings {
    let world = world_from_mesh * vec4(position, 1.0);
    return Varyings(matrices[0] * world, (world_from_mesh * vec4(normal, 0.0)).xyz, (matrices[1][3] - world).xyz);
}

@vertex
fn rigid(@location(0) first: u32, @location(1) position: vec3f, @location(2) normal: vec3f) -> Varyings {
    return place(matrices[first], position, normal);
}

@vertex
fn skinned(
    @location(0) first: u32,
    @location(1) position: vec3f,
    @location(2) normal: vec3f,
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
) -> Varyings {
    let at = joints + first;
    let blend = matrices[at.x] * weights.x + matrices[at.y] * weights.y + matrices[at.z] * weights.z + matrices[at.w] * weights.w;
    return place(blend, position, normal);
}

@fragment
fn shade(in: Varyings) -> @location(0) vec4f {
    let normal = normalize(in.normal);
    let to_eye = normalize(in.to_eye);
    let brdf = brdf_of(Sample(vec4(0.7), vec3(0.0), 0.1, 0.6, normal, 1.0, 1.0, vec3(1.0)), 0.04);
    let sky = indirect_shares(brdf, dot(normal, to_eye)) * vec2(0.1);
    return vec4(sky + 3.0 * reflect_direct(brdf, normal, to_eye, vec3(0.41, 0.82, -0.41)), 1.0);
}
