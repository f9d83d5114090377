//! What a cluster's positions say about its other streams.
//!
//! Encoder and decoder must agree to the bit, so this uses only integers and those operations on
//! `f64` that IEEE 754 rounds exactly.

use glam::DVec3;

use super::positions::face;
use super::quantize::nearest_wide;
use super::streams::corners;
use super::topology::{Context, Region};

/// A sliver says nothing about a place more than this many times its height away.
const MOST_LEVERAGE: f64 = 64.0;

/// Where each vertex lies once its triangle is unfolded into the plane of its context's, in
/// multiples of that one's edges. UVs and morphs are nearly linear there.
pub(super) fn unfolded(contexts: &[Context], positions: &[[i32; 3]]) -> Vec<[f64; 2]> {
    let weights = |(&context, own): (&Context, &[i32; 3])| {
        let [a, b, c] = corners(positions, context);
        let edge = |to: &[i32; 3]| {
            let along = |axis: usize| f64::from(to[axis].wrapping_sub(a[axis]));
            DVec3::new(along(0), along(1), along(2))
        };
        let (gate, behind, ahead) = (edge(b), edge(c), edge(own));
        let heights = gate.cross(ahead).length_squared() / gate.cross(behind).length_squared();
        if heights <= MOST_LEVERAGE * MOST_LEVERAGE {
            let to_c = -heights.sqrt();
            [(gate.dot(ahead) - to_c * gate.dot(behind)) / gate.dot(gate), to_c]
        } else {
            [1.0, -1.0]
        }
    };
    contexts.iter().zip(positions).map(weights).collect()
}

/// The normal of each vertex's triangles, in octahedral `steps`.
pub(super) fn normals(region: &Region, positions: &[[i32; 3]], steps: i32) -> Vec<[i32; 2]> {
    directions(region, steps, |triangle| face(corners(positions, triangle)))
}

/// The direction in which U grows over each vertex's triangles, in octahedral `steps`.
pub(super) fn tangents(
    region: &Region,
    positions: &[[i32; 3]],
    uvs: &[[i32; 2]],
    steps: i32,
) -> Vec<[i32; 2]> {
    directions(region, steps, |triangle| {
        let ([a, b, c], [p, q, r]) = (corners(positions, triangle), corners(uvs, triangle));
        let edge = |from: i32, to: i32| i64::from(to.wrapping_sub(from));
        let (v_b, v_c) = (edge(p[1], q[1]), edge(p[1], r[1]));
        let across = |to_b: i64, to_c: i64| (to_b * v_c).wrapping_sub(to_c * v_b);
        let sign = across(edge(p[0], q[0]), edge(p[0], r[0])).signum();
        std::array::from_fn(|i| across(edge(a[i], b[i]), edge(a[i], c[i])).wrapping_mul(sign))
    })
}

#[inline]
fn directions(region: &Region, steps: i32, of: impl Fn([u8; 3]) -> [i64; 3]) -> Vec<[i32; 2]> {
    let mut sums = vec![[0i64; 3]; region.contexts.len()];
    for &triangle in &region.triangles {
        let direction = of(triangle);
        for vertex in triangle {
            let sum = &mut sums[usize::from(vertex)];
            *sum = std::array::from_fn(|i| sum[i].wrapping_add(direction[i]));
        }
    }
    let octahedral = |&[x, y, z]: &[i64; 3]| {
        let (x, y, z) = (x as f64, y as f64, z as f64);
        let scale = f64::from(steps) / (x.abs() + y.abs() + z.abs()).max(1.0);
        let out = |own: f64| if z < 0.0 { (own.abs() - z).copysign(own) } else { own };
        [nearest_wide(out(x) * scale), nearest_wide(out(y) * scale)]
    };
    sums.iter().map(octahedral).collect()
}
