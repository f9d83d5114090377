// Compact encodings of light.

// The largest finite half float, and so the most light that a texture here can hold.
const BRIGHTEST = 65000.0;

// Three mantissas and an exponent that is biased by 128. Never 0, which marks an unlit face.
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
