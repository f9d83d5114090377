//! Filters a latitude-longitude image for diffuse and for glossy reflection.

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3, Vec4};

/// Mip `n` is blurred for a roughness of `(n / LAST_MIP)²`.
pub(super) const LAST_MIP: u32 = 5;
const WIDTHS: [u32; 2] = [512, 2048];

struct Image {
    size: UVec2,
    texels: Vec<Vec3>,
}

/// An image twice as wide as it is high, and its box-filtered halvings.
pub(super) struct Pyramid(Vec<Image>);

/// The direction of each texel of an image, row by row.
fn directions(size: UVec2) -> impl Iterator<Item = Vec3> {
    (0..size.y).flat_map(move |y| {
        let (ring, up) = ((y as f32 + 0.5) / size.y as f32 * PI).sin_cos();
        (0..size.x).map(move |x| {
            let around = Vec2::from_angle(((x as f32 + 0.5) / size.x as f32 - 0.5) * TAU) * ring;
            Vec3::new(around.x, up, around.y)
        })
    })
}

impl Image {
    /// Averages the source texels under each new one, or takes the nearest where there are none.
    fn resampled(size: UVec2, source: UVec2, texel: impl Fn(usize) -> Vec3) -> Self {
        let span = |at: u32, from: u32, to: u32| {
            let [start, end] =
                [at, at + 1].map(|at| (u64::from(at) * u64::from(from) / u64::from(to)) as usize);
            start..end.max(start + 1)
        };
        let average = |index: u32| {
            let (xs, ys) =
                (span(index % size.x, source.x, size.x), span(index / size.x, source.y, size.y));
            let share = 1.0 / (xs.len() * ys.len()) as f32;
            let under = ys.flat_map(|y| xs.clone().map(move |x| y * source.x as usize + x));
            under.map(|at| texel(at) * share).sum()
        };
        Self { size, texels: (0..size.x * size.y).map(average).collect() }
    }

    fn sample(&self, direction: Vec3) -> Vec3 {
        let uv = Vec2::new(
            direction.z.atan2(direction.x) / TAU + 0.5,
            direction.y.clamp(-1.0, 1.0).acos() / PI,
        );
        let (at, size) = (uv * self.size.as_vec2() - 0.5, self.size.as_ivec2());
        let (corner, share) = (at.floor().as_ivec2(), at - at.floor());
        let texel = |x: i32, y: i32| {
            self.texels[(y.clamp(0, size.y - 1) * size.x + x.rem_euclid(size.x)) as usize]
        };
        let row = |y| texel(corner.x, y).lerp(texel(corner.x + 1, y), share.x);
        row(corner.y).lerp(row(corner.y + 1), share.y)
    }
}

impl Pyramid {
    pub fn new(source: UVec2, pixels: &[[f32; 3]]) -> Self {
        let width = source.x.clamp(WIDTHS[0], WIDTHS[1]).next_power_of_two();
        let clean =
            |at: usize| Vec3::from(pixels[at].map(|c| if c > 0.0 { c.min(1e30) } else { 0.0 }));
        let first = Image::resampled(UVec2::new(width, width / 2), source, clean);
        let halve = |image: &Image| {
            (image.size.y > 4)
                .then(|| Image::resampled(image.size / 2, image.size, |at| image.texels[at]))
        };
        Self(std::iter::successors(Some(first), halve).collect())
    }

    pub fn size(&self) -> UVec2 {
        self.0[0].size
    }

    pub fn peak(&self) -> f32 {
        self.0[0].texels.iter().map(|texel| texel.max_element()).fold(0.0, f32::max)
    }

    /// The coefficients that `sky_diffuse` in WGSL takes.
    pub fn harmonics(&self) -> [Vec4; 9] {
        // Each band's squared normalization, times the cosine lobe's factor for it over pi.
        let weights = [1.0, 2.0, 2.0, 2.0, 3.75, 3.75, 0.3125, 3.75, 0.9375];
        let (image, mut sums, mut area) = (&self.0[2], [Vec3::ZERO; 9], 0.0);
        for (Vec3 { x, y, z }, &texel) in directions(image.size).zip(&image.texels) {
            let basis = [1.0, y, z, x, x * y, y * z, 3.0 * z * z - 1.0, x * z, x * x - y * y];
            let ring = x.hypot(z);
            sums.iter_mut().zip(basis).for_each(|(sum, basis)| *sum += texel * (basis * ring));
            area += ring;
        }
        std::array::from_fn(|term| (sums[term] * (weights[term] / area)).extend(0.0))
    }

    /// The texels of every mip in turn. The first two are sharp enough as they are.
    pub fn glossy_mips(&self) -> impl Iterator<Item = Vec3> {
        let sharp = self.0[..2].iter().flat_map(|image| image.texels.iter().copied());
        sharp.chain((2..=LAST_MIP).flat_map(|mip| {
            let lobe = self.lobe((mip as f32 / LAST_MIP as f32).powi(2), 8 << mip);
            directions(self.0[mip as usize].size).map(move |normal| {
                let (tangent, bitangent) = normal.any_orthonormal_pair();
                let tap = |&(at, image): &(Vec3, &Image)| {
                    image.sample(tangent * at.x + bitangent * at.y + normal * at.z) * at.z
                };
                lobe.iter().map(tap).sum::<Vec3>() / lobe.iter().map(|(at, _)| at.z).sum::<f32>()
            })
        }))
    }

    /// Directions around +Z, spread as GGX reflects, each with the image whose texels are about as
    /// wide as the gap between them.
    fn lobe(&self, roughness: f32, samples: u32) -> Vec<(Vec3, &Image)> {
        let (squared, texel_area) = (roughness.powi(4), 4.0 * PI / self.0[0].texels.len() as f32);
        let sample = |index: u32| {
            let share = (index as f32 + 0.5) / samples as f32;
            let cosine_squared = (1.0 - share) / (1.0 + (squared - 1.0) * share);
            let around = Vec2::from_angle(index as f32 * 2.399_963) * (1.0 - cosine_squared).sqrt();
            let middle = around.extend(cosine_squared.sqrt());
            let density = squared / (4.0 * PI * (cosine_squared * (squared - 1.0) + 1.0).powi(2));
            let level = 0.5 * (1.0 / (samples as f32 * density * texel_area)).log2() + 1.0;
            (2.0 * middle.z * middle - Vec3::Z, &self.0[(level as usize).min(self.0.len() - 1)])
        };
        (0..samples).map(sample).filter(|(direction, _)| direction.z > 0.0).collect()
    }
}
