// Compact encodings of light.

// The largest finite half float, and so the most light that a texture here can hold.
const BRIGHTEST = 65000.0;

// Three mantissas and an exponent that is biased by 128.
fn pack_rgbe(color: vec3f) -> u32 {
    let bounded = clamp(color, vec3f(0.0), vec3f(1e30));
    let largest = max(max(bounded.r, bounded.g), max(bounded.b, 1e-30));
    let exponent = (bitcast<u32>(largest) >> 23u) + 2u;
    let scale = bitcast<f32>((255u - exponent) << 23u);
    return pack4x8unorm(vec4f(bounded * scale, 0.0)) | (exponent << 24u);
}

fn unpack_rgbe(bits: u32) -> vec3f {
    return unpack4x8unorm(bits).rgb * bitcast<f32>((max(bits >> 24u, 1u) - 1u) << 23u);
}

fn pack_halves(value: vec4f) -> vec2u {
    let bounded = clamp(value, vec4f(-BRIGHTEST), vec4f(BRIGHTEST));
    return vec2u(pack2x16float(bounded.xy), pack2x16float(bounded.zw));
}

fn unpack_halves(bits: vec2u) -> vec4f {
    return vec4f(unpack2x16float(bits.x), unpack2x16float(bits.y));
}

// The power of two above the largest channel, within the 64 that six bits can name.
fn shared_exponent(color: vec3f) -> u32 {
    return clamp(bitcast<u32>(max(max(color.r, color.g), max(color.b, 0.0))) >> 23u, 95u, 158u) - 95u;
}

fn scale_of(exponent: u32) -> f32 {
    return bitcast<f32>((exponent + 96u) << 23u);
}

// Mantissas of 9, 9 and 8 bits, for radiance from 1e-9 to 4e9.
fn pack_radiance(color: vec3f) -> u32 {
    let exponent = shared_exponent(color);
    let bits = vec3u(saturate(color / scale_of(exponent)) * vec3f(511.0, 511.0, 255.0) + 0.5);
    return bits.r | (bits.g << 9u) | (bits.b << 18u) | (exponent << 26u);
}

fn unpack_radiance(word: u32) -> vec3f {
    let bits = (vec3u(word) >> vec3u(0u, 9u, 18u)) & vec3u(511u, 511u, 255u);
    return vec3f(bits) * (scale_of(word >> 26u) / vec3f(511.0, 511.0, 255.0));
}

// What a ray has found: the same range in 7 bits a channel, and 5 for how much of it is open sky.
fn pack_found(found: vec4f) -> u32 {
    let exponent = shared_exponent(found.rgb);
    let bits = vec4u(saturate(vec4f(found.rgb / scale_of(exponent), found.a)) * vec4f(vec3f(127.0), 31.0) + 0.5);
    return bits.r | (bits.g << 7u) | (bits.b << 14u) | (bits.a << 21u) | (exponent << 26u);
}

fn unpack_found(word: u32) -> vec4f {
    let bits = (vec4u(word) >> vec4u(0u, 7u, 14u, 21u)) & vec4u(vec3u(127u), 31u);
    return vec4f(bits) * vec4f(vec3f(scale_of(word >> 26u) / 127.0), 1.0 / 31.0);
}
