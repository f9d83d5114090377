// Spreads what will be shown as brighter than white over its surroundings, across and then down.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var<uniform> exposure: f32;
@group(0) @binding(2) var spread: texture_2d<f32>;

const REACH = 16;

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// Of the light over `threshold`.
fn blur(source: texture_2d<f32>, pixel: vec2f, axis: vec2i, threshold: f32) -> vec3f {
    var sum = vec4f(0.0);
    for (var tap = -REACH; tap <= REACH; tap++) {
        let at = clamp(vec2i(pixel) + axis * tap, vec2i(0), vec2i(textureDimensions(source)) - 1);
        let excess = max(textureLoad(source, at, 0).rgb - threshold, vec3f(0.0));
        sum += vec4f(excess, 1.0) * exp(-4.0 * f32(tap * tap) / f32(REACH * REACH));
    }
    return sum.rgb / sum.a;
}

@fragment
fn across(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(blur(picture, pixel.xy, vec2i(1, 0), 1.0 / exposure), 1.0);
}

@fragment
fn down(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return textureLoad(picture, vec2u(pixel.xy), 0) + vec4f(blur(spread, pixel.xy, vec2i(0, 1), 0.0), 0.0);
}
