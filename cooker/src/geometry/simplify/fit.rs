//! Fits the normals of a simplified patch to those that it had before.
//!
//! A collapse gives a vertex the normal of one spot, which aliases as the triangles grow. One
//! Jacobi step towards the least-squares fit, from samples that are taken anyway, filters it.

use glam::{Vec3A, Vec4};

use super::attributes::{PANEL_WEIGHT, is_panel};
use crate::geometry::cluster::Patch;
use crate::geometry::distance::{Match, Place};
use crate::geometry::prepare::Lanes;

/// Samples whose normals are further apart than this lie on two sides of a hard edge.
const MAX_RESIDUAL: f32 = 0.8;

/// The normal of each wedge, and the wedges of each triangle.
pub(super) struct Shading {
    triangles: Vec<[u32; 3]>,
    normals: Vec<Vec3A>,
}

impl Shading {
    /// Nothing where the geometry has no normals.
    pub fn new(patch: &Patch, lanes: &Lanes) -> Option<Self> {
        let normals = patch.values.iter().skip(lanes.normal?).step_by(lanes.count);
        Some(Self {
            triangles: patch.triangles.clone(),
            normals: normals.map(|&normal| Vec3A::from_vec4(normal)).collect(),
        })
    }

    #[inline]
    fn is_panel(&self, triangle: usize) -> bool {
        let [a, b, c] = self.triangles[triangle].map(|wedge| self.normals[wedge as usize]);
        is_panel([b - a, c - a].map(|change| change.extend(0.0)))
    }

    #[inline]
    fn at(&self, Place { triangle, weights }: Place) -> Vec3A {
        let [a, b, c] = self.triangles[triangle];
        self.normals[a as usize] * weights.x
            + self.normals[b as usize] * weights.y
            + self.normals[c as usize] * weights.z
    }
}

pub(super) struct NormalFit<'a> {
    before: &'a Shading,
    after: Shading,
    /// Per wedge, the weighted sum of the residuals around it, and in W that of the weights.
    sums: Vec<Vec4>,
}

impl<'a> NormalFit<'a> {
    pub fn new((before, after): (&'a Shading, Shading)) -> Self {
        Self { sums: vec![Vec4::ZERO; after.normals.len()], before, after }
    }

    #[inline]
    pub fn add(&mut self, sample: Match) {
        let residual = self.before.at(sample.before) - self.after.at(sample.after);
        if residual.length_squared() < MAX_RESIDUAL * MAX_RESIDUAL {
            let weight =
                if self.before.is_panel(sample.before.triangle) { PANEL_WEIGHT } else { 1.0 };
            let pull = residual.extend(1.0) * (sample.area * weight);
            for (corner, &wedge) in self.after.triangles[sample.after.triangle].iter().enumerate() {
                self.sums[wedge as usize] += pull * sample.after.weights[corner].max(0.0);
            }
        }
    }

    /// Leaves the wedges of `locked` points as they are, since the next group shares them.
    pub fn apply(self, patch: &mut Patch, lanes: &Lanes, locked: &[bool]) {
        let normals =
            patch.values.iter_mut().skip(lanes.normal.unwrap_or_default()).step_by(lanes.count);
        for ((normal, wedge), sum) in normals.zip(&patch.wedges).zip(self.sums) {
            if sum.w > 0.0 && !locked[wedge.point as usize] {
                *normal = Vec3A::from_vec4(*normal + sum / sum.w).normalize_or_zero().extend(0.0);
            }
        }
    }
}
