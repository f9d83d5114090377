//! The byte planes of an encoded page. Like data goes into one plane, so that zstd's entropy
//! coder sees one distribution at a time.

use crate::PackErrorKind;

#[derive(Clone, Copy)]
pub(super) enum Plane {
    /// Counts, flags and parameters, as LEB128.
    Header,
    /// One symbol per crossed edge.
    Topology,
    /// Vertex indices that the symbols do not imply.
    Index,
    /// High parts of position residuals along the surface.
    Position,
    /// High parts of all other residuals.
    Attribute,
    /// Low bits of residuals, which are noise.
    Bits,
    /// High parts of position residuals across the surface.
    Height,
    /// Which vertices lie where an earlier one does.
    Twin,
    /// High parts of the residuals of normals and tangents.
    Direction,
    /// High parts of the residuals of UVs.
    Uv,
}

pub(super) const PLANES: usize = 10;
/// Version 1 has only the first so many.
const V1_PLANES: usize = 6;
/// A page starts with this, where one of version 1 has a length.
pub(super) const MARK: [u8; 4] = [255; 4];

impl Plane {
    /// Where version 1 has these bytes.
    pub fn in_v1(self) -> Self {
        match self {
            Self::Height => Self::Position,
            Self::Direction | Self::Uv => Self::Attribute,
            same => same,
        }
    }
}

pub(crate) fn zigzag(value: i32) -> u32 {
    (value << 1 ^ value >> 31) as u32
}

pub(crate) fn unzigzag(value: u32) -> i32 {
    (value >> 1) as i32 ^ -((value & 1) as i32)
}

#[derive(Clone, Debug, Default)]
pub(super) struct PlaneWriter {
    pub planes: [Vec<u8>; PLANES],
    pending: u64,
    pending_bits: u32,
}

impl PlaneWriter {
    #[inline]
    pub fn byte(&mut self, plane: Plane, byte: u8) {
        self.planes[plane as usize].push(byte);
    }

    pub fn number(&mut self, mut value: u32) {
        while value >= 128 {
            self.byte(Plane::Header, value as u8 | 128);
            value >>= 7;
        }
        self.byte(Plane::Header, value as u8);
    }

    /// Appends the low `count` bits of `value`, at most 32.
    #[inline]
    pub fn bits(&mut self, value: u32, count: u32) {
        self.pending |= (u64::from(value) & ((1 << count) - 1)) << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= 32 {
            self.planes[Plane::Bits as usize]
                .extend_from_slice(&(self.pending as u32).to_le_bytes());
            (self.pending, self.pending_bits) = (self.pending >> 32, self.pending_bits - 32);
        }
    }

    /// Pads the bits to a byte, so that clusters can be concatenated.
    pub fn end_cluster(&mut self) {
        let bytes = self.pending_bits.div_ceil(8) as usize;
        self.planes[Plane::Bits as usize].extend_from_slice(&self.pending.to_le_bytes()[..bytes]);
        (self.pending, self.pending_bits) = (0, 0);
    }
}

pub(super) struct PlaneReader<'a> {
    planes: [&'a [u8]; PLANES],
    bit: usize,
    is_v1: bool,
}

/// The bytes are no page. It carries nothing, which keeps the decoder's results small.
pub(super) struct Malformed;

impl From<Malformed> for PackErrorKind {
    fn from(_: Malformed) -> Self {
        Self::Invalid("its clusters do not decode".into())
    }
}

pub(super) fn ensure(holds: bool) -> Result<(), Malformed> {
    if holds { Ok(()) } else { Err(Malformed) }
}

impl<'a> PlaneReader<'a> {
    /// Splits a page: the mark, the length of each plane as a `u32`, then the planes.
    pub fn new(page: &'a [u8]) -> Result<Self, Malformed> {
        let (is_v1, mut bytes) = page.strip_prefix(&MARK).map_or((true, page), |it| (false, it));
        let count = if is_v1 { V1_PLANES } else { PLANES };
        let sizes = bytes.split_off(..4 * count).ok_or(Malformed)?;
        let mut planes = [&[][..]; PLANES];
        for (plane, &size) in planes.iter_mut().zip(sizes.as_chunks().0) {
            *plane = bytes.split_off(..u32::from_le_bytes(size) as usize).ok_or(Malformed)?;
        }
        ensure(bytes.is_empty()).map(|()| Self { planes, bit: 0, is_v1 })
    }

    /// Whether the page is of format version 1, which predicts from neighbours alone.
    pub fn is_v1(&self) -> bool {
        self.is_v1
    }

    pub fn bytes(&mut self, plane: Plane, count: usize) -> Result<&'a [u8], Malformed> {
        self.planes[plane as usize].split_off(..count).ok_or(Malformed)
    }

    #[inline]
    pub fn byte(&mut self, plane: Plane) -> Result<u8, Malformed> {
        self.planes[plane as usize].split_off_first().copied().ok_or(Malformed)
    }

    pub fn number(&mut self) -> Result<u32, Malformed> {
        let mut value = 0;
        for shift in (0..32).step_by(7) {
            let byte = self.byte(Plane::Header)?;
            value |= u32::from(byte & 127) << shift;
            if byte < 128 {
                return Ok(value);
            }
        }
        Err(Malformed)
    }

    pub fn number_in(
        &mut self,
        range: std::ops::RangeInclusive<usize>,
    ) -> Result<usize, Malformed> {
        Some(self.number()? as usize).filter(|value| range.contains(value)).ok_or(Malformed)
    }

    /// Reads at most 32 bits. Past the end they are zero, which `end_cluster` then refuses.
    #[inline]
    pub fn bits(&mut self, count: u32) -> u32 {
        let rest = self.planes[Plane::Bits as usize].get(self.bit / 8..).unwrap_or_default();
        let window = match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => rest.iter().rev().fold(0, |window, &byte| window << 8 | u64::from(byte)),
        };
        let value = window >> (self.bit % 8) & ((1 << count) - 1);
        self.bit += count as usize;
        value as u32
    }

    pub fn end_cluster(&mut self) -> Result<(), Malformed> {
        let used = std::mem::take(&mut self.bit).div_ceil(8);
        self.bytes(Plane::Bits, used).map(drop)
    }

    pub fn is_empty(&self) -> bool {
        self.planes.iter().all(|plane| plane.is_empty())
    }
}
