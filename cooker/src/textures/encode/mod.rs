//! Block compression of one mip.

mod astc;
mod eac;
mod line;
mod lines;
mod strip;

use std::ops::Range;

use image::RgbaImage;
use nanomesh_format::TextureInfo;
use rayon::prelude::*;

use super::footprint::Footprint;

/// Each strip of this many rows of texels starts afresh, so the bytes do not depend on the threads.
const STRIP_ROWS: u32 = 64;
/// An error in texels that no triangle shows counts this many times less. They are kept roughly,
/// since a coarse level of the mesh may stray onto them.
const UNUSED_DISCOUNT: f32 = 100.0;

/// A mip, and how it is to be encoded.
#[derive(Clone, Copy)]
pub(super) struct Mip<'a> {
    pub image: &'a RgbaImage,
    /// Of the whole texture.
    pub info: TextureInfo,
    /// The sum of squared errors, in steps of 1/255, that is worth a bit on disk.
    pub lambda: f32,
    /// The format's full encoder searches longer.
    pub thorough: bool,
    pub footprint: Option<&'a Footprint>,
}

impl Mip<'_> {
    pub fn encode(&self) -> Vec<u8> {
        let (down, rows) = (self.blocks()[1], STRIP_ROWS / self.info.format.block_side());
        let strip = |index: u32| self.rows(index * rows..down.min((index + 1) * rows)).0;
        let strips: Vec<_> = (0..down.div_ceil(rows)).into_par_iter().map(strip).collect();
        strips.concat()
    }

    /// The error and the price of the bits of eight rows of texels in every `stride`.
    pub fn sample_cost(&self, stride: u32) -> f64 {
        let (side, down) = (self.info.format.block_side(), self.blocks()[1]);
        let first = (stride.min(self.image.height()) / 16 * 8) / side;
        let starts = (first..down).step_by((stride / side) as usize);
        starts.map(|row| self.rows(row..down.min(row + 8 / side)).1).sum()
    }

    fn rows(&self, rows: Range<u32>) -> (Vec<u8>, f64) {
        let mut blocks = Vec::new();
        let cost = match self.info.format.block_side() {
            8 => strip::encode::<64>(self, rows, &mut blocks),
            _ => strip::encode::<16>(self, rows, &mut blocks),
        };
        (blocks, cost)
    }

    /// Across and down.
    fn blocks(&self) -> [u32; 2] {
        <[u32; 2]>::from(self.image.dimensions())
            .map(|it| it.div_ceil(self.info.format.block_side()))
    }

    /// That of one block.
    #[inline]
    fn lambda(&self, place: [u32; 2]) -> f32 {
        let is_used = |footprint: &Footprint| {
            footprint.is_near(place, self.info.format.block_side(), self.image.dimensions().into())
        };
        self.lambda * if self.footprint.is_none_or(is_used) { 1.0 } else { UNUSED_DISCOUNT }
    }
}
