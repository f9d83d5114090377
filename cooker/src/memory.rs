//! How much memory a cook is expected to hold, and how its images share it.

use crate::import::Size;
use crate::source::SourceImage;

/// What a cook plans for unless it is told otherwise.
pub(crate) const DEFAULT_BUDGET: u64 = 4 << 30;
/// The file, and a copy of its images.
pub(crate) const PER_FILE_BYTE: u64 = 2;
/// The search for layers, and later the clusters of two levels with the encoded pages.
const PER_TRIANGLE: u64 = 170;
/// One stream of a vertex, as floats, and a copy while it is decoded.
const PER_VALUE: u64 = 20;
/// A vertex's morph target in the decoded clusters of all levels.
const PER_DELTA: u64 = 64;
/// The decoded image with its mips and their blocks, or with the occlusion that joins it.
const PER_TEXEL: u64 = 9;
/// The cooked mips, which wait for the pack.
const PER_COOKED_TEXEL: u64 = 1;

pub(crate) fn of_geometry(size: &Size) -> u64 {
    let terms =
        [(size.triangles, PER_TRIANGLE), (size.values, PER_VALUE), (size.deltas, PER_DELTA)];
    terms
        .iter()
        .fold(0, |sum: u64, (count, bytes)| sum.saturating_add(count.saturating_mul(*bytes)))
        .min(1 << 50)
}

/// The most that cooking `images` holds, in the [`waves`] of `budget`.
pub(crate) fn of_images(images: &[SourceImage], budget: u64) -> u64 {
    let cooked = images.iter().map(SourceImage::texels).sum::<u64>() * PER_COOKED_TEXEL;
    cooked + in_flight(images).min(budget.max(largest(images, 1)))
}

/// The lengths of runs of `images` that may each be cooked in parallel within `budget`. An image
/// that is over it by itself is a run of its own.
pub(crate) fn waves(images: &[SourceImage], budget: u64) -> Vec<usize> {
    if in_flight(images) <= budget {
        return vec![images.len()];
    }
    let (mut lengths, mut held) = (Vec::new(), u64::MAX);
    for bytes in images.iter().map(|image| image.texels() * PER_TEXEL) {
        held = held.saturating_add(bytes);
        match lengths.last_mut().filter(|_| held <= budget) {
            Some(length) => *length += 1,
            None => {
                lengths.push(1);
                held = bytes;
            }
        }
    }
    lengths
}

/// A thread that waits for parts of its image may take up another, so twice the threads count.
fn in_flight(images: &[SourceImage]) -> u64 {
    largest(images, 2 * rayon::current_num_threads() - 1)
}

fn largest(images: &[SourceImage], count: usize) -> u64 {
    let mut texels: Vec<_> = images.iter().map(SourceImage::texels).collect();
    texels.sort_unstable();
    texels.iter().rev().take(count).sum::<u64>() * PER_TEXEL
}

#[test]
fn large_images_take_turns_within_the_budget() {
    let image = |side| SourceImage {
        label: String::new(),
        names: Vec::new(),
        is_embedded: true,
        file: Vec::new(),
        digest: crate::fingerprint::Digest(0),
        size: [side; 2],
    };
    let images = [16384, 16384, 1024, 1024, 8192, 16384].map(image);
    assert_eq!(waves(&images, 1 << 30), [1, 1, 3, 1]);
    assert_eq!(waves(&images, 8 << 30), [6]);
}
