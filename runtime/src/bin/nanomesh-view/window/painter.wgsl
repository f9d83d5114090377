// Draws egui's meshes, whose colours are premultiplied sRGB. Positions arrive in clip space.

override TARGET_IS_SRGB: bool;

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn vertex(@location(0) position: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Varyings {
    return Varyings(vec4f(position, 0.0, 1.0), uv, color);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    let color = in.color * textureSample(image, bilinear, in.uv);
    return vec4f(select(color.rgb, pow(color.rgb, vec3f(2.2)), TARGET_IS_SRGB), color.a);
}
