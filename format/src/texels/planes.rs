//! Rearranges the blocks of a mip into planes of like bytes. As they come they are noise to zstd.
//!
//! The first plane says for each block whether it repeats another, is stored as its
//! [fields](super::fields), or as plain bytes. Each field and each plain byte then has a plane.

use std::collections::HashMap;

use super::fields::Layout;
use crate::{ColorSpace, TextureFormat};

const PLAIN: u8 = 0;
const FIELDS: u8 = 1;
const LEFT: u8 = 2;
const ABOVE: u8 = 3;
/// From here on, how many stored blocks lie between the one that is repeated and this.
const RECENT: u8 = 4;

/// What the planes depend on besides the blocks.
#[derive(Clone, Copy)]
pub(crate) struct BlockRows {
    pub format: TextureFormat,
    pub color_space: ColorSpace,
    /// The blocks in a row.
    pub across: u16,
}

impl BlockRows {
    fn parts(self) -> (usize, Option<Layout>) {
        (self.format.block_bytes() as usize, Layout::of(self.format, self.color_space))
    }

    /// The most bytes that the planes of so many bytes of blocks take.
    pub fn most_bytes(self, block_bytes: usize) -> usize {
        let (size, layout) = self.parts();
        block_bytes / size * (1 + size.max(layout.map_or(0, |layout| layout.fields.len())))
    }

    pub fn split(self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let ((size, layout), across) = (self.parts(), usize::from(self.across));
        let fields = layout.as_ref().map_or(&[][..], |layout| &layout.fields);
        let mut planes = vec![Vec::new(); 1 + size + fields.len()];
        let (mut numbers, mut stored, mut before) = (HashMap::new(), 0usize, 0);
        let block = |at: usize| &bytes[at * size..][..size];
        for at in 0..bytes.len() / size {
            let repeats = |back| at.checked_sub(back).is_some_and(|it| block(it) == block(at));
            let bits = widen(block(at));
            let has_fields = layout.as_ref().is_some_and(|layout| layout.holds(bits));
            let code = if repeats(1) {
                LEFT
            } else if repeats(across) {
                ABOVE
            } else {
                let number = numbers.entry(bits).or_insert(stored);
                match u8::try_from(stored - *number + usize::from(RECENT) - 1) {
                    Ok(code @ RECENT..) => code,
                    _ => {
                        (*number, stored) = (stored, stored + 1);
                        if has_fields { FIELDS } else { PLAIN }
                    }
                }
            };
            planes[0].push(code);
            if code == FIELDS {
                let planes = planes[1 + size..].iter_mut().zip(fields);
                planes.for_each(|(plane, field)| plane.push(field.encode(bits, before)));
            } else if code == PLAIN {
                planes[1..].iter_mut().zip(block(at)).for_each(|(plane, &byte)| plane.push(byte));
            }
            before = if has_fields { bits } else { before };
            // Older blocks are out of reach, and would only make the map slow.
            if numbers.len() == 1 << 12 {
                numbers.retain(|_, number| stored - *number < 256);
            }
        }
        planes
    }

    /// The `length` bytes of blocks that `planes`, end to end, were made from.
    pub fn join(self, planes: &[u8], length: usize) -> Option<Vec<u8>> {
        let (size, layout) = self.parts();
        let fields = layout.as_ref().map_or(&[][..], |layout| &layout.fields);
        let (codes, rest) = planes.split_at_checked(length / size)?;
        let count = |wanted: u8| codes.iter().filter(|&&code| code == wanted).count();
        let (plain_count, field_count) = (count(PLAIN), count(FIELDS));
        let (plain, coded) = rest.split_at_checked(plain_count * size)?;
        (coded.len() == field_count * fields.len()).then_some(())?;

        let (mut bytes, mut recent) = (Vec::with_capacity(length), [0; 256]);
        let (mut plain_read, mut fields_read, mut before) = (0, 0, 0);
        for &code in codes {
            let stored = plain_read + fields_read;
            let back = |blocks: usize| {
                let start = bytes.len().checked_sub(blocks * size)?;
                bytes.get(start..start + size).map(widen)
            };
            let block = match code {
                PLAIN => {
                    let byte = |at: usize| u128::from(plain[at * plain_count + plain_read]);
                    let block = (0..size).fold(0, |block, at| block | byte(at) << (8 * at));
                    (recent[stored % 256], plain_read) = (block, plain_read + 1);
                    block
                }
                FIELDS => {
                    let mut block = layout.as_ref()?.pattern;
                    for (at, field) in fields.iter().enumerate() {
                        block = field.decode(coded[at * field_count + fields_read], block, before);
                    }
                    (recent[stored % 256], fields_read) = (block, fields_read + 1);
                    block
                }
                LEFT => back(1)?,
                ABOVE => back(self.across.into())?,
                _ => recent[stored.checked_sub(usize::from(code - RECENT) + 1)? % 256],
            };
            bytes.extend_from_slice(&block.to_le_bytes()[..size]);
            before = if layout.as_ref().is_some_and(|it| it.holds(block)) { block } else { before };
        }
        Some(bytes)
    }
}

#[inline]
fn widen(block: &[u8]) -> u128 {
    let mut bytes = [0; 16];
    bytes[..block.len()].copy_from_slice(block);
    u128::from_le_bytes(bytes)
}
