// The plainest forward renderer: one sun, one colour.

// The view's clip_from_world, then every instance's matrices.
@group(0) @binding(0) var<storage> matrices: array<mat4x4f>;

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) normal: vec3f,
}

fn place(world_from_mesh: mat4x4f, position: vec3f, normal: vec3f) -> Varyings {
    return Varyings(matrices[0] * (world_from_mesh * vec4(position, 1.0)), (world_from_mesh * vec4(normal, 0.0)).xyz);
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
    return vec4(vec3(0.1 + 0.6 * saturate(dot(normalize(in.normal), vec3(0.41, 0.82, 0.41)))), 1.0);
}
