// The texture through which shading gets all indirect light: a texel for each of the guide's.

import package::lighting::color::{pack_found, pack_radiance, unpack_found, unpack_radiance};
import package::lighting::guide::guide;

var indirect_texels: texture_2d<u32>;

struct Resolved {
    diffuse: vec3f,
    // For a normal `n`, `diffuse` is multiplied by `dot(tilt, vec4(n, 1))`.
    tilt: vec4f,
    // What is reflected of the scene, and how much of the sky.
    specular: vec4f,
    // What nothing close by hides.
    open: f32,
}

// The steepest tilt that is stored.
const TILT = 2.0;

// Four bits an axis, in which 0 is exact.
fn coarse_normal(word: u32) -> vec3f {
    return vec3f((vec3u(word) >> vec3u(0u, 4u, 8u)) & vec3u(15u)) / 7.0 - 1.0;
}

// `slope` is relative to the luminance of `diffuse`. The last word is the depth, as a float of 20
// bits, and the normal.
fn pack_resolved(diffuse: vec3f, slope: vec3f, specular: vec4f, open: f32, depth: f32, normal: vec3f) -> vec4u {
    let bits = vec3u(normal * 7.0 + 7.5);
    let key = (bitcast<u32>(depth) & ~0xfffu) | bits.x | (bits.y << 4u) | (bits.z << 8u);
    let moved = diffuse * max(1.0 + dot(slope, coarse_normal(key) - normal), 0.1);
    return vec4u(pack_radiance(moved), pack4x8snorm(vec4f(slope / TILT, open)), pack_found(specular), key);
}

// From the four texels around a pixel, as far as they lie on its surface.
fn interpolate(pixel: vec2u, depth: f32, pixel_width: f32, normal: vec3f, to_eye: vec3f) -> Resolved {
    let at = (vec2f(pixel) - f32(guide.stride / 2u)) * guide.texels_per_pixel;
    // At a slant, the depth of one plane changes fast from texel to texel.
    let strictness = (abs(dot(normal, to_eye)) + 0.05) * guide.texels_per_pixel * 0.5 / pixel_width;
    var sum = Resolved();
    var total = 0.0;
    // If this cannot be unrolled, shading takes twice the registers on Adreno.
    for (var i = 0u; i < 4u; i++) {
        let corner = floor(at) + vec2f(vec2u(i & 1u, i >> 1u));
        let texel = textureLoad(indirect_texels, min(vec2u(max(corner, vec2f(0.0))), guide.size - 1u), 0);
        let apart = min(abs(bitcast<f32>(texel.w) - depth) * strictness, 1e3);
        let own_normal = coarse_normal(texel.w);
        let alike = saturate(dot(own_normal, normal)) + 0.05;
        let near = 1.0 - abs(at - corner);
        let weight = (near.x * near.y + 0.01) * alike * alike / (1.0 + apart * apart * apart);
        let tilt = unpack4x8snorm(texel.y) * weight;
        sum.diffuse += unpack_radiance(texel.x) * weight;
        sum.tilt += vec4f(tilt.xyz, -dot(tilt.xyz, own_normal));
        sum.specular += unpack_found(texel.z) * weight;
        sum.open += tilt.w;
        total += weight;
    }
    let scale = 1.0 / total;
    let tilt = sum.tilt * (scale * TILT) + vec4f(0.0, 0.0, 0.0, 1.0);
    return Resolved(sum.diffuse * scale, tilt, sum.specular * scale, sum.open * scale);
}
