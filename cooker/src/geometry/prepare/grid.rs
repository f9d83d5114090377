//! Quantization grids: steps that are powers of two, anchored at the mesh's origin.

use glam::{Vec3, Vec3A};
use nanomesh_format::Aabb;
use nanomesh_format::page::Precision;
use rayon::prelude::*;

use super::RUN;
use crate::geometry::{GeometrySettings, SAMPLES, at_corners, corners, median};
use crate::source::{Primitive, SourceGeometry};

/// Coordinates stay under two to this power of steps, with room for vertices that move outwards.
const RANGE_BITS: i32 = 28;

/// A mesh's grid has at least this many steps along its usual edge, as a thin triangle's has across.
const STEPS_PER_USUAL_EDGE: f32 = 16.0;

/// A grid whose step is two to this power.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::geometry) struct Grid(pub i32);

impl Grid {
    /// The coarsest grid whose step is at most `length`.
    pub fn within(length: f32) -> Self {
        Self(((length.to_bits() >> 23 & 255) as i32 - 127).clamp(-100, 90))
    }

    /// The finest grid on which coordinates up to `reach` can be stored.
    fn reaching(reach: f32) -> Self {
        Self((Self::within(reach).0 + 1 - RANGE_BITS).max(-100))
    }

    pub fn step(self) -> f32 {
        f32::from_bits(((self.0 + 127) as u32) << 23)
    }

    #[inline]
    pub fn snap(self, position: Vec3A) -> Vec3A {
        // Adding zero turns -0.0 into 0.0, so that equal positions have equal bits.
        (position * Self(-self.0).step()).round() * self.step() + 0.0
    }
}

/// How large a geometry is.
pub(in crate::geometry) struct Extent {
    /// Around the vertices that triangles use.
    pub bounds: Aabb,
    pub area: f32,
    /// The median of the triangles' longest edges.
    usual_edge: f32,
    /// The longest side of the box around the usual triangles.
    usual_size: f32,
}

impl Extent {
    pub fn of(geometry: &SourceGeometry) -> Self {
        let measure = |positions: &[Vec3], run: &[[u32; 3]]| {
            let (mut min, mut max, mut area) = (Vec3A::MAX, Vec3A::MIN, 0.0);
            for triangle in run {
                let [a, b, c] = corners(positions, *triangle);
                (min, max) = (min.min(a).min(b.min(c)), max.max(a).max(b.max(c)));
                area += (b - a).cross(c - a).as_dvec3().length() * 0.5;
            }
            (Aabb::new(min.into(), max.into()), area)
        };
        // Collected before they are summed, so that the sum does not depend on the threads.
        let runs: Vec<(Aabb, f64)> = (geometry.primitives.par_iter())
            .flat_map(|part| {
                part.triangles.par_chunks(RUN).map(|run| measure(&part.positions, run))
            })
            .collect();
        let bounds = runs.iter().fold(Aabb::EMPTY, |all, run| all.union(run.0));
        let area = (runs.iter().map(|run| run.1).sum::<f64>() as f32).min(f32::MAX);
        let stride = (geometry.triangle_count() / SAMPLES) | 1;
        let around = |(part, triangle): (&Primitive, &[u32; 3])| {
            Aabb::around(at_corners(&part.positions, *triangle))
        };
        let all = geometry.primitives.iter().flat_map(|p| p.triangles.iter().map(move |t| (p, t)));
        let mut some: Vec<Aabb> = all.step_by(stride).map(around).collect();
        let usual_edge = median(some.iter().map(|triangle| triangle.size().max_element()));
        some.retain(|triangle| triangle.size().max_element() <= 16.0 * usual_edge);
        let usual_size = some.into_iter().fold(Aabb::EMPTY, Aabb::union).size().max_element();
        Self { bounds, area, usual_edge, usual_size }
    }

    /// The finest grid that this geometry can be stored on.
    pub fn finest_grid(&self) -> Grid {
        let [min, max] = self.bounds.corners();
        Grid::reaching(min.abs().max(max.abs()).max_element())
    }

    /// The grid of most vertices.
    pub fn grid(&self, settings: &GeometrySettings) -> Grid {
        let steps = (1 << settings.position_bits) as f32;
        let fitted = self.bounds.size().max_element() / steps;
        // One huge triangle must not set the precision of all the others.
        let coarsest = self.usual_edge / STEPS_PER_USUAL_EDGE;
        let fitted =
            if fitted <= coarsest { fitted } else { coarsest.min(self.usual_size / steps) };
        Grid::within(settings.position_step.unwrap_or(fitted)).max(self.finest_grid())
    }
}

pub(super) fn precision(
    primitives: &[Primitive],
    extent: &Extent,
    settings: &GeometrySettings,
) -> Precision {
    let uv_exponent = |set: usize| {
        let uvs = primitives.iter().flat_map(|primitive| &primitive.uvs[set]);
        let reach = uvs.map(|uv| uv.abs().max_element()).fold(0.0, f32::max);
        let stretch = primitives.iter().map(|it| it.uv_stretch[set]).fold(1.0, f32::max);
        Grid::reaching(reach).0.max(Grid::within(stretch.recip()).0 - settings.uv_bits as i32)
    };
    let displacements =
        primitives.iter().flat_map(|p| &p.morphs).flat_map(|morph| &morph.positions);
    Precision {
        position_exponent: extent.finest_grid().0,
        uv_exponents: [0, 1].map(uv_exponent),
        normal_bits: settings.normal_bits,
        morph_scale: displacements.map(|delta| delta.abs().max_element()).fold(0.0, f32::max),
    }
}
