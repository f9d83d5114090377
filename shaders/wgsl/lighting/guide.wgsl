// The guide: the surface at one pixel of each small square of the screen. Indirect light is
// resolved for these, and shading interpolates it.

import package::gbuffer::depth;
import package::math::from_octahedral;
import package::types::Guide;
import package::view::{view, world_from_pixel};

var<uniform> guide: Guide;
// A normal in 24 bits, then the roughness that reflections are traced for.
var guide_surfaces: texture_2d<u32>;

// Rougher surfaces reflect the probes, and have no ray of their own.
const ROUGHEST_RAY = 0.6;

struct Spot {
    pixel: vec2u,
    is_sky: bool,
    position: vec3f,
    normal: vec3f,
    roughness: f32,
}

fn guide_pixel(texel: vec2u) -> vec2u {
    return min(texel * guide.stride + guide.stride / 2u, view.size - 1u);
}

fn load_spot(texel: vec2u) -> Spot {
    let pixel = guide_pixel(texel);
    let z = textureLoad(depth, pixel, 0).x;
    let word = textureLoad(guide_surfaces, texel, 0).x;
    let position = world_from_pixel(vec2f(pixel) + 0.5, max(z, 1e-9));
    return Spot(pixel, z == 0.0, position, unpack_normal(word, 12u), f32(word >> 24u) / 255.0);
}

// Octahedral, in the low `2 * bits` bits. The axes are exact.
fn pack_normal(normal: vec3f, bits: u32) -> u32 {
    let flat = normal.xy / max(dot(abs(normal), vec3f(1.0)), 1e-20);
    let folded = (1.0 - abs(flat.yx)) * select(vec2f(-1.0), vec2f(1.0), flat >= vec2f(0.0));
    let half = f32((1u << (bits - 1u)) - 1u);
    let point = vec2u(select(flat, folded, normal.z < 0.0) * half + half + 0.5);
    return point.x | (point.y << bits);
}

fn unpack_normal(word: u32, bits: u32) -> vec3f {
    let point = vec2u(word, word >> bits) & vec2u((1u << bits) - 1u);
    return from_octahedral(vec2f(point) / f32((1u << (bits - 1u)) - 1u) - 1.0);
}

// How far a point lies before the plane of the camera.
fn view_depth(position: vec3f) -> f32 {
    return dot(position - view.eye, view.forward);
}

// The width of a pixel at `position`.
fn pixel_width(position: vec3f) -> f32 {
    return select(view_depth(position), 1.0, view.orthographic != 0u) / view.pixels_per_unit;
}
