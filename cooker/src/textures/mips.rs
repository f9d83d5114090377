//! Resampling and mip chains.
//!
//! Texels are averaged in the space where that is right: colours in linear light, weighted by their
//! alpha so that what is invisible does not bleed in, and normals as vectors. Only tables and basic
//! IEEE operations are used, so that every processor gives the same bytes.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};
use image::RgbaImage;
use rayon::prelude::*;

/// How the texels of an image are averaged.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Space {
    Linear,
    Srgb,
    Normal,
}

const LINEAR_STEPS: usize = 1 << 14;
/// Out of 255. Keeps a colour for regions that are wholly transparent.
const LEAST_WEIGHT: f32 = 1.0 / 16.0;

struct SrgbTables {
    to_linear: [f32; 256],
    from_linear: Vec<u8>,
}

static SRGB: LazyLock<SrgbTables> = LazyLock::new(|| {
    let decode = |code: f64| match code / 255.0 {
        dark @ ..=0.04045 => (dark / 12.92) as f32,
        bright => ((bright + 0.055) / 1.055).powf(2.4) as f32,
    };
    let borders: [f32; 255] = std::array::from_fn(|code| decode(code as f64 + 0.5));
    let encode =
        |step| borders.partition_point(|&at| at * LINEAR_STEPS as f32 <= step as f32) as u8;
    SrgbTables {
        to_linear: std::array::from_fn(|code| decode(code as f64)),
        from_linear: (0..=LINEAR_STEPS).map(encode).collect(),
    }
});

pub(super) fn linear_from_srgb(code: u8) -> f32 {
    SRGB.to_linear[usize::from(code)]
}

/// Makes each texel of a normal map a unit vector.
pub(super) fn normalize(image: &mut RgbaImage) {
    let texels = image.as_chunks_mut().0.par_iter_mut().with_min_len(1 << 16);
    texels.for_each(|texel| *texel = store_normal(load_plain(*texel)));
}

fn load_plain([r, g, b, a]: [u8; 4]) -> Vec4 {
    Vec4::new(r.into(), g.into(), b.into(), a.into())
}

fn store_plain(mean: Vec4) -> [u8; 4] {
    let mean = mean + 0.5;
    [mean.x as u8, mean.y as u8, mean.z as u8, mean.w as u8]
}

fn store_normal(mean: Vec4) -> [u8; 4] {
    let normal = (mean.truncate() - 127.5).normalize_or(Vec3::Z);
    store_plain(((normal + 1.0) * 127.5).extend(mean.w))
}

impl SrgbTables {
    fn load(&self, [r, g, b, a]: [u8; 4]) -> Vec4 {
        let linear = |code: u8| self.to_linear[usize::from(code)];
        Vec4::new(linear(r), linear(g), linear(b), 1.0) * (f32::from(a) + LEAST_WEIGHT)
    }

    fn store(&self, mean: Vec4) -> [u8; 4] {
        let steps = mean * (LINEAR_STEPS as f32 / mean.w) + 0.5;
        let code = |step: f32| self.from_linear[usize::from(step as u16).min(LINEAR_STEPS)];
        [code(steps.x), code(steps.y), code(steps.z), (mean.w - LEAST_WEIGHT + 0.5) as u8]
    }
}

/// The source texels, and their shares, that make texel `at` of `to` from `from` texels.
///
/// A box at least one source texel wide: an area average going down, linear interpolation going up.
fn taps(at: u32, from: u32, to: u32) -> Vec<(usize, f32)> {
    let scale = f64::from(from) / f64::from(to);
    let (centre, width) = ((f64::from(at) + 0.5) * scale, scale.max(1.0));
    let (start, end) = (centre - width / 2.0, centre + width / 2.0);
    let tap = |texel: i64| {
        let overlap = end.min(texel as f64 + 1.0) - start.max(texel as f64);
        (texel.clamp(0, i64::from(from) - 1) as usize, (overlap / width) as f32)
    };
    (start.floor() as i64..end.ceil() as i64).map(tap).collect()
}

pub(super) fn resample(image: &RgbaImage, size: [u32; 2], space: Space) -> RgbaImage {
    match (space, &*SRGB) {
        (Space::Linear, _) => filter(image, size, load_plain, store_plain),
        (Space::Normal, _) => filter(image, size, load_plain, store_normal),
        (Space::Srgb, srgb) => {
            filter(image, size, |texel| srgb.load(texel), |mean| srgb.store(mean))
        }
    }
}

fn filter(
    image: &RgbaImage,
    [width, height]: [u32; 2],
    load: impl Fn([u8; 4]) -> Vec4 + Sync,
    store: impl Fn(Vec4) -> [u8; 4] + Sync,
) -> RgbaImage {
    let source_width = image.width() as usize;
    let source_row = |y: usize| &image.as_chunks::<4>().0[y * source_width..][..source_width];
    let mut result = RgbaImage::new(width, height);
    let rows = result.as_chunks_mut().0.par_chunks_mut(width as usize).enumerate().with_min_len(16);
    if image.dimensions() == (2 * width, 2 * height) {
        // Nearly all the work is halving, which needs no lists of taps.
        rows.for_each(|(y, row)| {
            let pairs =
                source_row(2 * y).as_chunks().0.iter().zip(source_row(2 * y + 1).as_chunks().0);
            for (texel, (&[a, b], &[c, d])) in row.iter_mut().zip(pairs) {
                *texel = store((load(a) + load(b) + load(c) + load(d)) * 0.25);
            }
        });
        return result;
    }
    let columns: Vec<_> = (0..width).map(|x| taps(x, image.width(), width)).collect();
    rows.for_each(|(y, row)| {
        let mut sums = vec![Vec4::ZERO; source_width];
        for (source_y, share) in taps(y as u32, image.height(), height) {
            sums.iter_mut()
                .zip(source_row(source_y))
                .for_each(|(sum, &texel)| *sum += load(texel) * share);
        }
        for (texel, taps) in row.iter_mut().zip(&columns) {
            *texel = store(taps.iter().map(|&(x, share)| sums[x] * share).sum());
        }
    });
    result
}

/// `base` and every level below it, down to one texel.
pub(super) fn chain(base: RgbaImage, space: Space) -> Vec<RgbaImage> {
    let next = |finer: &RgbaImage| {
        let size = [finer.width(), finer.height()];
        (size != [1, 1]).then(|| resample(finer, size.map(|side| (side / 2).max(1)), space))
    };
    std::iter::successors(Some(base), next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean(left: [u8; 4], right: [u8; 4], space: Space) -> [u8; 4] {
        resample(&RgbaImage::from_raw(2, 1, [left, right].concat()).unwrap(), [1, 1], space)[(0, 0)]
            .0
    }

    #[test]
    fn colours_average_in_linear_light() {
        assert_eq!(mean([0, 0, 0, 255], [255; 4], Space::Srgb), [188, 188, 188, 255]);
        assert_eq!(mean([0, 0, 0, 255], [254; 4], Space::Linear)[0], 127);
    }

    #[test]
    fn every_flat_colour_is_kept() {
        for code in 0..=255 {
            assert_eq!(mean([code; 4], [code; 4], Space::Srgb), [code; 4]);
        }
    }

    #[test]
    fn invisible_colours_do_not_bleed() {
        assert_eq!(mean([0, 200, 0, 254], [40, 0, 40, 0], Space::Srgb), [0, 200, 0, 127]);
    }

    #[test]
    fn normals_stay_unit_vectors() {
        assert_eq!(mean([37, 128, 218, 255], [218, 128, 218, 255], Space::Normal)[2], 255);
    }
}
