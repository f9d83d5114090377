//! A tile of blue noise, made by filling the largest void again and again.

use bytemuck::cast_slice_mut;
use nanomesh_shaders::lighting::{BLUE_NOISE_SIDE, BlueNoise};

const SIDE: usize = BLUE_NOISE_SIDE as usize;
const TEXELS: usize = SIDE * SIDE;

/// Each texel's turn; the texels of any first few turns are spread evenly over the torus.
fn ranks() -> [u32; TEXELS] {
    let squared = |offset: usize| offset.min(SIDE - offset).pow(2) as f32;
    // A bell with a long tail, so that even the first few points push each other apart.
    let kernel: [f32; TEXELS] =
        std::array::from_fn(|i| (1.0 + (squared(i % SIDE) + squared(i / SIDE)) / 9.0).powi(-3));
    // A faint unevenness breaks the ties, which would give a regular grid.
    let mut energy: [f32; TEXELS] = std::array::from_fn(|i| (i * i * 7919 % 1021) as f32 * 1e-5);
    let mut ranks = [0; TEXELS];
    for rank in 0..TEXELS as u32 {
        let void = (0..TEXELS).min_by(|&a, &b| energy[a].total_cmp(&energy[b])).unwrap_or(0);
        (ranks[void], energy[void]) = (rank, f32::INFINITY);
        for (i, sum) in energy.iter_mut().enumerate() {
            let (x, y) = ((i + SIDE - void % SIDE) % SIDE, (i / SIDE + SIDE - void / SIDE) % SIDE);
            *sum += kernel[x + y * SIDE];
        }
    }
    ranks
}

/// A Fibonacci lattice, dealt out by rank: the tile covers the square evenly, and neighbours get
/// distant points.
pub fn blue_noise() -> BlueNoise {
    let mut noise = BlueNoise::default();
    for (point, rank) in cast_slice_mut::<_, u32>(&mut noise.points).iter_mut().zip(ranks()) {
        let across = (2 * rank + 1) * 0x8000 / TEXELS as u32;
        *point = across | rank.wrapping_mul(0x9e37_79b9) & 0xffff_0000;
    }
    noise
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_averages_far_closer_to_a_half_than_white_noise() {
        let ranks = ranks();
        let mut sorted = ranks;
        sorted.sort_unstable();
        assert!(sorted.into_iter().eq(0..TEXELS as u32));
        let deviation = |first: usize| {
            let at = |i: usize| (first + i % 4) % SIDE + (first / SIDE + i / 4) % SIDE * SIDE;
            (0..16).map(|i| ranks[at(i)] as f32 / TEXELS as f32).sum::<f32>() / 16.0 - 0.5
        };
        let variance = (0..TEXELS).map(|i| deviation(i).powi(2)).sum::<f32>() / TEXELS as f32;
        assert!(variance < 1.0 / 12.0 / 16.0 / 4.0, "{variance}");
    }
}
