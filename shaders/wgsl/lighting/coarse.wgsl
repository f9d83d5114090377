// Looks points up in the coarse maps that every lamp has: six small squares in a row, whose
// outermost texels lie on the edges of the cube.

import package::lighting::shadows::{cube_side, shadows};
import package::math::max_component;

// The distance along the axis of each side.
var coarse_maps: texture_2d<f32>;
var coarse_sampler: sampler;

// The four texels around a direction, in the order of a gather, and their bilinear weights.
struct CoarseTexels {
    depths: vec4f,
    weights: vec4f,
}

// `word` is the lamp's `Light::shadow`.
fn coarse_texels(word: u32, offset: vec3f) -> CoarseTexels {
    let side = cube_side(offset);
    let across = select(select(offset.xy, offset.zx, side < 4u), offset.yz, side < 2u);
    let last = shadows.coarse_side - 1.0;
    let at = clamp((across / max_component(abs(offset)) * 0.5 + 0.5) * last, vec2f(0.0), vec2f(last - 0.01));
    let corner = vec2f(vec2u(word, word >> 12u) & vec2u(4095u)) + vec2f(f32(side) * shadows.coarse_side, 0.0);
    let depths = textureGather(0, coarse_maps, coarse_sampler, (corner + floor(at) + 1.0) * shadows.coarse_texel_uv);
    let f = fract(at);
    return CoarseTexels(depths, vec4f(1.0 - f.x, f.x, f.x, 1.0 - f.x) * vec4f(f.y, f.y, 1.0 - f.y, 1.0 - f.y));
}

// How much of a lamp reaches a surface at `offset` from it. The point moves off its surface by the
// filter's reach and the error of the casters.
fn coarse_visibility(word: u32, offset: vec3f, normal: vec3f) -> f32 {
    let texel = max_component(abs(offset)) * shadows.coarse_texel;
    let slant = length(cross(normal, normalize(offset)));
    let moved = offset + normal * (texel * (0.4 + 1.1 * slant));
    let texels = coarse_texels(word, moved);
    return dot(texels.weights, vec4f(texels.depths >= vec4f(max_component(abs(moved)))));
}
