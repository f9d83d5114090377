//! The fields of each format's plainest kind of block, and how each is predicted.
//!
//! That kind has two end points and a selector for each texel. End points are predicted from the
//! block before, and each row of selectors from the row above it.

use crate::{ColorSpace, TextureFormat};

/// Some bits of a block: the lowest one, and how many, at most eight.
#[derive(Clone, Copy)]
struct Bits(u32, u32);

#[derive(Clone, Copy)]
enum Base {
    Nothing,
    /// The same field of the block before.
    Before,
    /// That, moved as far as this earlier field has.
    Follows(Bits),
    /// An earlier field, by exclusive or. One that is a bit shorter lacks its second bit.
    Above(Bits),
}

#[derive(Clone, Copy)]
pub(super) struct Field(Bits, Base);

/// The blocks whose bits under `mask` are `pattern`. The fields cover all other bits.
pub(super) struct Layout {
    mask: u128,
    pub pattern: u128,
    pub fields: Vec<Field>,
}

impl Bits {
    #[inline]
    fn of(self, block: u128) -> i32 {
        (block >> self.0) as i32 & ((1 << self.1) - 1)
    }
}

impl Field {
    /// The byte that stands for this field of `block`.
    #[inline]
    pub fn encode(self, block: u128, before: u128) -> u8 {
        let (value, base) = (self.0.of(block), self.base(block, before));
        let byte = if matches!(self.1, Base::Above(_)) { value ^ base } else { value - base };
        (byte & ((1 << self.0.1) - 1)) as u8
    }

    /// Adds this field to a `block` that has the earlier ones.
    #[inline]
    pub fn decode(self, byte: u8, block: u128, before: u128) -> u128 {
        let (byte, base) = (i32::from(byte), self.base(block, before));
        let value = if matches!(self.1, Base::Above(_)) { byte ^ base } else { byte + base };
        block | ((value & ((1 << self.0.1) - 1)) as u128) << self.0.0
    }

    #[inline]
    fn base(self, block: u128, before: u128) -> i32 {
        let Self(own, base) = self;
        match base {
            Base::Nothing => 0,
            Base::Before => own.of(before),
            Base::Follows(lead) => {
                let moved = lead.of(block) - lead.of(before);
                own.of(before) + if lead.1 > own.1 { moved / 2 } else { moved }
            }
            Base::Above(row) if row.1 < own.1 => row.of(block) & 1 | row.of(block) >> 1 << 2,
            Base::Above(row) => row.of(block),
        }
    }
}

impl Layout {
    /// None for a format whose blocks are all stored as they are.
    pub fn of(format: TextureFormat, space: ColorSpace) -> Option<Self> {
        let (mask, pattern, fields) = match format {
            TextureFormat::Bc1 => {
                let ends = [0, 16].map(|at| [Bits(at + 11, 5), Bits(at + 5, 6), Bits(at, 5)]);
                (0, 0, [colors(ends, space), rows([32, 40, 48, 56].map(|at| Bits(at, 8)))].concat())
            }
            TextureFormat::Bc4 => (0, 0, bc4(0)),
            TextureFormat::Bc5 => (0, 0, [bc4(0), bc4(64)].concat()),
            // Mode 5 without rotation, and with one alpha.
            TextureFormat::Bc7 => {
                let ends = [8, 15].map(|at| [0, 14, 28].map(|channel| Bits(at + channel, 7)));
                let selectors = rows([Bits(66, 7), Bits(73, 8), Bits(81, 8), Bits(89, 8)]);
                let fields = [colors(ends, space), pair(Bits(50, 8), Bits(58, 8)), selectors];
                (0xff | u128::MAX << 97, 0x20, fields.concat())
            }
            // One partition of direct RGB, with 4×4 weights of two bits.
            TextureFormat::Astc4x4 | TextureFormat::Astc8x8 => {
                let ends = [17, 25].map(|at| [0, 16, 32].map(|channel| Bits(at + channel, 8)));
                let weights = rows([120, 112, 104, 96].map(|at| Bits(at, 8)));
                (0x1ffff | 0x7fff_ffff << 65, 0x10042, [colors(ends, space), weights].concat())
            }
            TextureFormat::Rgba8 | TextureFormat::Etc2Rgb | TextureFormat::Etc2Rgba => return None,
        };
        Some(Self { mask, pattern, fields })
    }

    #[inline]
    pub fn holds(&self, block: u128) -> bool {
        block & self.mask == self.pattern
    }
}

fn pair(first: Bits, second: Bits) -> Vec<Field> {
    vec![Field(first, Base::Before), Field(second, Base::Follows(first))]
}

/// Red and blue follow green in a colour, and go their own ways in data.
fn colors([[r, g, b], [r1, g1, b1]]: [[Bits; 3]; 2], space: ColorSpace) -> Vec<Field> {
    let follow = |own, data, color| {
        Field(own, if space == ColorSpace::Srgb { Base::Follows(color) } else { data })
    };
    let firsts = [r, b].map(|own| follow(own, Base::Before, g));
    let seconds = [(r1, r), (b1, b)].map(|(own, first)| follow(own, Base::Follows(first), g1));
    [&pair(g, g1)[..], &firsts, &seconds].concat()
}

fn rows(rows: [Bits; 4]) -> Vec<Field> {
    let later = (1..4).map(|row| Field(rows[row], Base::Above(rows[row - 1])));
    std::iter::once(Field(rows[0], Base::Nothing)).chain(later).collect()
}

fn bc4(at: u32) -> Vec<Field> {
    let half = |first: u32| rows([0, 12, 24, 36].map(|row| Bits(at + first + row, 6)));
    [pair(Bits(at, 8), Bits(at + 8, 8)), half(16), half(22)].concat()
}
