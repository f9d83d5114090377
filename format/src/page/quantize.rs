//! Number formats that the encoder, the decoder and the shaders agree on.

use glam::{Vec2, Vec3};

/// Exponents of the steps of positions and UVs. Any 32-bit multiple of one is a finite float.
pub(super) const EXPONENTS: std::ops::RangeInclusive<i32> = -126..=95;

pub(super) fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// Rounds to the nearest integer. `f32::round` is a library call on baseline x86-64.
pub(super) fn nearest(value: f32) -> i32 {
    nearest_wide(value.into())
}

#[inline]
pub(super) fn nearest_wide(value: f64) -> i32 {
    (value + 0.5f64.copysign(value)) as i32
}

pub(super) fn to_octahedral(direction: Vec3) -> Vec2 {
    let flat = direction.truncate() / direction.abs().element_sum().max(f32::MIN_POSITIVE);
    if direction.z >= 0.0 { flat } else { (1.0 - Vec2::new(flat.y, flat.x).abs()).copysign(flat) }
}

pub(super) fn from_octahedral(point: Vec2) -> Vec3 {
    let z = 1.0 - point.abs().element_sum();
    (point - Vec2::splat((-z).max(0.0)).copysign(point)).extend(z).normalize()
}

pub(super) fn unpack_snorm16(word: u32) -> Vec2 {
    (Vec2::new(f32::from(word as i16), f32::from((word >> 16) as i16)) / 32767.0).max(Vec2::NEG_ONE)
}

pub(super) fn pack_halves(low: i32, high: i32) -> u32 {
    (low as u32 & 0xffff) | (high as u32) << 16
}

/// Words per position in GPU memory, for a box of this many steps.
pub(super) fn position_words([x, y, z]: [u32; 3]) -> usize {
    let fits = |xy_bits: u32, z_bits: u32| (x | y) >> xy_bits == 0 && z >> z_bits == 0;
    3 - usize::from(fits(21, 22)) - usize::from(fits(11, 10))
}

/// Words per UV in GPU memory, for a box of this many steps.
pub(super) fn uv_words([u, v]: [u32; 2]) -> usize {
    if (u | v) >> 16 == 0 { 1 } else { 2 }
}

/// The lowest corner of the box around `values`, and its size.
pub(super) fn extent<const N: usize>(values: &[[i32; N]]) -> ([i32; N], [u32; N]) {
    let (mut min, mut max) = ([i32::MAX; N], [i32::MIN; N]);
    for value in values {
        for axis in 0..N {
            (min[axis], max[axis]) = (min[axis].min(value[axis]), max[axis].max(value[axis]));
        }
    }
    (min, std::array::from_fn(|axis| max[axis].abs_diff(min[axis])))
}
