//! Codes a stream of small integer vectors.
//!
//! Each component picks a shift that fits its values. The part above the shift is a byte for zstd's
//! entropy coder, and the bits below are stored as they are. So fine and coarse clusters give bytes
//! of one distribution, and one table serves a whole page. Hard surfaces mix exact predictions with
//! far misses, so zero has a byte of its own, and large parts are coded by their length.

use super::planes::{Malformed, Plane, PlaneReader, PlaneWriter, ensure, unzigzag, zigzag};

/// High parts with up to this many bits have a byte each. Longer ones share two for each length.
const DIRECT_BITS: u32 = 4;
const FIRST_LONG: u32 = 1 + (1 << DIRECT_BITS);
/// In version 1, in place of a high part: all 32 bits of the residual are among the raw bits.
const V1_ESCAPE: u8 = 255;

/// Writes at least one residual, each component to its plane.
#[inline]
pub(super) fn write<const N: usize>(
    writer: &mut PlaneWriter,
    planes: [Plane; N],
    residuals: &[[i32; N]],
) {
    let (mut lengths, mut counts) = ([0; N], [0; N]);
    for residual in &residuals[1..] {
        for i in 0..N {
            lengths[i] += 32 - zigzag(residual[i]).leading_zeros();
            counts[i] += u32::from(residual[i] != 0);
        }
    }
    let shifts: [Option<u32>; N] =
        std::array::from_fn(|i| Some(lengths[i].checked_div(counts[i])?.saturating_sub(2)));
    for (shift, first) in shifts.into_iter().zip(residuals[0]) {
        writer.number(shift.map_or(0, |shift| shift + 1));
        writer.number(zigzag(first));
    }
    for residual in &residuals[1..] {
        for i in 0..N {
            let Some(shift) = shifts[i] else { continue };
            let (part, is_zero) = (zigzag(residual[i]).wrapping_sub(1), residual[i] == 0);
            let (byte, raw) = match part >> shift {
                _ if is_zero => (0, 0),
                high if high < 1 << DIRECT_BITS => (1 + high, shift),
                high => {
                    let top = high.ilog2();
                    let byte = FIRST_LONG + 2 * (top - DIRECT_BITS) + (high >> (top - 1) & 1);
                    (byte, shift + top - 1)
                }
            };
            writer.byte(planes[i], byte as u8);
            writer.bits(part, raw);
        }
    }
}

/// Reads `count` residuals, which is at least one.
#[inline]
pub(super) fn read<const N: usize>(
    reader: &mut PlaneReader,
    planes: [Plane; N],
    count: usize,
) -> Result<Vec<[i32; N]>, Malformed> {
    let (mut residuals, mut shifts, is_v1) = (vec![[0; N]; count], [None; N], reader.is_v1());
    let bias = usize::from(!is_v1);
    for (shift, first) in shifts.iter_mut().zip(&mut residuals[0]) {
        *shift = reader.number_in(0..=31 + bias)?.checked_sub(bias).map(|shift| shift as u32);
        *first = unzigzag(reader.number()?);
    }
    let planes = if is_v1 { planes.map(Plane::in_v1) } else { planes };
    for residual in &mut residuals[1..] {
        for i in 0..N {
            let Some(shift) = shifts[i] else { continue };
            let byte = reader.byte(planes[i])?;
            residual[i] = unzigzag(match (is_v1, byte) {
                (true, V1_ESCAPE) => reader.bits(32),
                (true, high) => u32::from(high) << shift | reader.bits(shift),
                (false, byte) => part(reader, byte.into(), shift)?,
            });
        }
    }
    Ok(residuals)
}

#[inline(always)]
fn part(reader: &mut PlaneReader, byte: u32, shift: u32) -> Result<u32, Malformed> {
    let (high, raw) = match byte.checked_sub(FIRST_LONG) {
        None if byte == 0 => return Ok(0),
        None => (byte - 1, shift),
        Some(long) => (2 + long % 2, shift + long / 2 + DIRECT_BITS - 1),
    };
    ensure(raw < 32)?;
    Ok((high << raw | reader.bits(raw)).wrapping_add(1))
}
