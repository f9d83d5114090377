//! Measures a cut against its source.

use glam::{Affine3A, Vec3};
use nanomesh_cooker::internals::TriangleSoup;
use nanomesh_fixtures::Rng;
use rayon::prelude::*;

/// Places drawn at random, evenly by area, on each of the two surfaces.
const SAMPLES: usize = 60_000;

#[derive(Clone, Copy)]
pub struct Triangle {
    pub positions: [Vec3; 3],
    /// Zero where the triangle is shaded flat.
    pub normals: [Vec3; 3],
}

impl Triangle {
    pub fn transformed(self, to_from: &Affine3A) -> Self {
        let for_normals = to_from.matrix3.inverse().transpose();
        Self {
            positions: self.positions.map(|position| to_from.transform_point3(position)),
            normals: self.normals.map(|normal| (for_normals * normal).normalize_or_zero()),
        }
    }

    fn normal_at(&self, place: Vec3) -> Vec3 {
        let [a, b, c] = self.positions.map(|corner| corner - place);
        let weights = [b.cross(c), c.cross(a), a.cross(b)].map(Vec3::length);
        let smooth: Vec3 =
            self.normals.iter().zip(weights).map(|(normal, weight)| normal * weight).sum();
        smooth.try_normalize().unwrap_or((b - a).cross(c - a).normalize_or(Vec3::Z))
    }
}

/// A surface with its samples.
pub struct Sampled {
    pub triangles: Vec<Triangle>,
    surface: TriangleSoup,
    /// Places and their shading normals.
    samples: Vec<(Vec3, Vec3)>,
}

/// How a cut differs from the source, counting both directions.
#[derive(Clone, Copy)]
pub struct Quality {
    pub triangles: f64,
    pub rms: f64,
    pub hausdorff: f64,
    /// The RMS angle between shading normals, in degrees.
    pub normal: f64,
}

impl Sampled {
    pub fn new(triangles: Vec<Triangle>) -> Self {
        let area = |total: &mut f64, Triangle { positions: [a, b, c], .. }: &Triangle| {
            *total += f64::from((b - a).cross(c - a).length());
            Some(*total)
        };
        let ends: Vec<f64> = triangles.iter().scan(0.0, area).collect();
        let mut rng = Rng::new(1);
        let sample = |index: usize| {
            let at = (index as f64 + f64::from(rng.unit())) / SAMPLES as f64 * ends[ends.len() - 1];
            let triangle = &triangles[ends.partition_point(|&end| end < at).min(ends.len() - 1)];
            let [a, b, c] = triangle.positions;
            let place = a.lerp(b.lerp(c, rng.unit()), rng.unit().sqrt());
            (place, triangle.normal_at(place))
        };
        let samples = (0..SAMPLES).map(sample).collect();
        Self {
            surface: TriangleSoup::new(triangles.iter().map(|triangle| triangle.positions)),
            triangles,
            samples,
        }
    }

    pub fn compare(&self, cut: &Self) -> Quality {
        let towards = |other: &Self, &(place, normal): &(Vec3, Vec3)| {
            let foot = other.surface.foot(place);
            let angle = other.triangles[foot.triangle]
                .normal_at(foot.position)
                .angle_between(normal)
                .to_degrees();
            [f64::from(place.distance(foot.position)), angle.into()]
        };
        let there = self.samples.par_iter().map(|sample| towards(cut, sample));
        let both: Vec<[f64; 2]> =
            there.chain(cut.samples.par_iter().map(|sample| towards(self, sample))).collect();
        let [rms, normal] = [0, 1].map(|i| {
            (both.iter().map(|pair| pair[i] * pair[i]).sum::<f64>() / both.len() as f64).sqrt()
        });
        let hausdorff = both
            .iter()
            .map(|pair| pair[0])
            .fold(self.surface.hausdorff(&cut.surface).into(), f64::max);
        Quality { triangles: cut.triangles.len() as f64, rms, hausdorff, normal }
    }
}

/// What a `curve` of cuts, finest first, gives at an RMS distance, by power laws between them.
pub fn at_rms(curve: &[Quality], rms: f64) -> Option<Quality> {
    let [a, b] =
        *curve.array_windows().find(|[a, b]| a.rms > 0.0 && a.rms <= rms && rms < b.rms)?;
    let share = (rms / a.rms).ln() / (b.rms / a.rms).ln();
    let mix = |of: fn(&Quality) -> f64| of(&a).powf(1.0 - share) * of(&b).powf(share);
    Some(Quality {
        triangles: mix(|q| q.triangles),
        rms,
        hausdorff: mix(|q| q.hausdorff),
        normal: mix(|q| q.normal),
    })
}
