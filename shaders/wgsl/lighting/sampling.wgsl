// Noise, and directions for rays and cones.

import package::math::{PI, hash};
import package::view::view;

const GOLDEN_RATIO = 0.618034;

// Two numbers in 0..1.
fn random_pair(seed: u32) -> vec2f {
    return unpack2x16unorm(hash(seed)) * 0.99998;
}

// Point `index` of the R2 sequence, any run of which covers the square evenly.
fn r2(index: u32) -> vec2f {
    return vec2f((vec2u(3242174889u, 2447445414u) * index) >> vec2u(8u)) / 16777216.0;
}

// Two numbers in 0..1 that differ well between neighbouring pixels. They change from frame to
// frame only where anti-aliasing is there to average them.
fn pixel_noise(pixel: vec2u) -> vec2f {
    let turn = select(0u, view.frame % 8u, any(view.jitter != vec2f(0.0)));
    return fract(mat2x2f(0.75488, 0.41421, 0.56984, 0.13968) * vec2f(pixel) + r2(turn));
}

// Direction `index` of `count` on a golden spiral with a cosine density around `normal`.
fn cosine_direction(normal: vec3f, index: u32, count: u32, shift: vec2f) -> vec3f {
    let area = (f32(index) + shift.x) / f32(count);
    let angle = 2.0 * PI * fract(f32(index) * GOLDEN_RATIO + shift.y);
    // The basis of Duff et al. has one seam; it lies where few surfaces of a level face.
    let side = select(-1.0, 1.0, normal.z > -0.9);
    let a = -1.0 / (side + normal.z);
    let b = normal.x * normal.y * a;
    let tangent = vec3f(1.0 + side * normal.x * normal.x * a, side * b, -side * normal.x);
    let bitangent = vec3f(b, side + normal.y * normal.y * a, -normal.y);
    let across = tangent * cos(angle) + bitangent * sin(angle);
    return across * sqrt(area) + normal * sqrt(max(1.0 - area, 0.0));
}
