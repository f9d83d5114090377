//! Keeps the share of a masked texture that passes its alpha test, through all of its mips.
//!
//! Plain averaging thins out leaves and fences until they vanish, or closes them. So each mip's alpha
//! is scaled until as much passes as of the source, sampled between texels as a GPU does.

use glam::{Vec2, Vec4};
use image::RgbaImage;
use rayon::prelude::*;

/// The chain ends with the first mip of at most this many texels a side. A smaller one can only be
/// mostly solid or mostly gone, while this one, sampled sparsely, still passes its share of pixels.
const LAST_SIDE: u32 = 16;
/// They measure a share to about a thousandth.
const SAMPLES: u32 = 1 << 14;
/// Alpha is scaled by no more than this, up or down.
const MAX_SCALE: f32 = 64.0;

/// The `index`th of a sequence that fills the unit square evenly (Roberts' R2).
pub(crate) fn spread(index: u32) -> Vec2 {
    let fraction = |step: u32| ((index + 1).wrapping_mul(step) >> 8) as f32 / (1 << 24) as f32;
    Vec2::new(fraction(0xc13f_a9a9), fraction(0x91e1_0da5))
}

/// The alphas of four texels, and their bilinear weights, at each sample.
struct Taps(Vec<[Vec4; 2]>);

impl Taps {
    fn new(image: &RgbaImage) -> Self {
        let (width, height) = image.dimensions();
        let tap = |index: u32| {
            let at = spread(index) * Vec2::new(width as f32, height as f32);
            let (x, y, far) = (at.x as u32, at.y as u32, at.fract());
            let alpha = |dx, dy| f32::from(image[((x + dx) % width, (y + dy) % height)][3]);
            let (across, down) = (Vec2::new(1.0 - far.x, far.x), Vec2::new(1.0 - far.y, far.y));
            let weights = Vec4::from((across * down.x, across * down.y));
            [Vec4::new(alpha(0, 0), alpha(1, 0), alpha(0, 1), alpha(1, 1)), weights]
        };
        Self((0..SAMPLES).map(tap).collect())
    }

    /// How many pass once alpha is scaled.
    fn passing(&self, scale: f32, cutoff: u8) -> usize {
        let alpha = |&[alphas, weights]: &[Vec4; 2]| {
            (alphas * scale + 0.5).floor().min(Vec4::splat(255.0)).dot(weights)
        };
        self.0.iter().filter(|tap| alpha(tap) > f32::from(cutoff) - 0.5).count()
    }
}

/// How much of an image passes an alpha test.
#[derive(Clone, Copy)]
pub(super) struct Coverage {
    cutoff: u8,
    passing: usize,
}

impl Coverage {
    pub fn of(image: &RgbaImage, cutoff: u8) -> Self {
        Self { cutoff, passing: Taps::new(image).passing(1.0, cutoff) }
    }

    /// Gives this coverage to a chain of mips, and drops those that are too small to have it.
    pub fn keep(self, levels: &mut Vec<RgbaImage>) {
        let larger = levels.iter().filter(|mip| mip.width().max(mip.height()) > LAST_SIDE).count();
        levels.truncate(larger + 1);
        levels.par_iter_mut().for_each(|level| {
            let scale = self.scale(&Taps::new(level));
            for texel in level.pixels_mut().filter(|_| scale != 1.0) {
                texel[3] = (f32::from(texel[3]) * scale + 0.5) as u8;
            }
        });
    }

    /// Of the scales that come nearest, the first that bisection finds, which is one if that will do.
    fn scale(self, taps: &Taps) -> f32 {
        let (mut low, mut high) = (MAX_SCALE.recip(), MAX_SCALE);
        let mut best = (usize::MAX, 1.0);
        for _ in 0..12 {
            let scale = (low * high).sqrt();
            let passing = taps.passing(scale, self.cutoff);
            // Passing nothing is never the nearest: far foliage had better be solid than gone.
            let miss = if passing == 0 && self.passing > 0 {
                usize::MAX
            } else {
                passing.abs_diff(self.passing)
            };
            if miss < best.0 {
                best = (miss, scale);
            }
            *if passing < self.passing { &mut low } else { &mut high } = scale;
        }
        best.1
    }
}
