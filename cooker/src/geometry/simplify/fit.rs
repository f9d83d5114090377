//! Fits the normals of a simplified patch to those that it had before.
//!
//! A collapse gives a vertex the normal of one spot, which aliases as the triangles grow. One
//! Jacobi step towards the least-squares fit, from samples that are taken anyway, filters it.

use glam::{Vec3A, Vec4};

use super::attributes::{emphasis, is_panel};
use super::mesh::Mesh;
use crate::geometry::at_corners;
use crate::geometry::cluster::Patch;
use crate::geometry::distance::{Match, Place};
use crate::geometry::prepare::AttributeLayout;

/// Samples whose normals are further apart than this lie on two sides of a hard edge.
const MAX_RESIDUAL: f32 = 0.8;

/// The normals of a patch.
pub(super) struct Shading {
    /// The wedges of each triangle.
    triangles: Vec<[u32; 3]>,
    /// Per wedge.
    normals: Vec<Vec3A>,
    /// Per triangle: its area up to a constant factor, and how much more than that it counts.
    weights: Vec<[f32; 2]>,
}

impl Shading {
    /// Nothing where the geometry has no normals.
    pub fn new(
        patch: &Patch,
        mesh: &Mesh,
        positions: &[Vec3A],
        layout: &AttributeLayout,
    ) -> Option<Self> {
        let normals = patch.values.iter().skip(layout.normal?).step_by(layout.count);
        let normals: Vec<Vec3A> = normals.map(|&normal| Vec3A::from_vec4(normal)).collect();
        let weigh = |(&wedges, &points): (&[u32; 3], &[u32; 3])| {
            let ([p, q, r], [a, b, c]) =
                (at_corners(&normals, wedges), at_corners(positions, points));
            let panel = is_panel([(q - p).extend(0.0), (r - p).extend(0.0)]);
            [(b - a).cross(c - a).length(), emphasis(panel)]
        };
        let weights = patch.triangles.iter().zip(&mesh.triangles).map(weigh).collect();
        Some(Self { triangles: patch.triangles.clone(), normals, weights })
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
        // A panel holds its own corners. Its samples may all lie on its rim, and side with the bevels.
        let mut sums = vec![Vec4::ZERO; after.normals.len()];
        for (wedges, &[area, emphasis]) in after.triangles.iter().zip(&after.weights) {
            wedges
                .iter()
                .for_each(|&wedge| sums[wedge as usize].w += area * (emphasis - 1.0) / 3.0);
        }
        Self { before, after, sums }
    }

    #[inline]
    pub fn add(&mut self, sample: Match) {
        let residual = self.before.at(sample.before) - self.after.at(sample.after);
        let [old_area, emphasis] = self.before.weights[sample.before.triangle];
        let area = if sample.from_before {
            old_area
        } else {
            self.after.weights[sample.after.triangle][0]
        };
        let same_side = residual.length_squared() < MAX_RESIDUAL * MAX_RESIDUAL;
        let pull = residual.extend(1.0) * (area * emphasis * f32::from(same_side));
        let shares = sample.after.weights.max(Vec3A::ZERO).to_array();
        for (&wedge, share) in self.after.triangles[sample.after.triangle].iter().zip(shares) {
            self.sums[wedge as usize] += pull * share;
        }
    }

    /// Leaves the wedges of `locked` points as they are, since the next group shares them.
    pub fn apply(self, patch: &mut Patch, layout: &AttributeLayout, locked: &[bool]) {
        let normals =
            patch.values.iter_mut().skip(layout.normal.unwrap_or_default()).step_by(layout.count);
        for ((normal, wedge), sum) in normals.zip(&patch.wedges).zip(self.sums) {
            if sum.w > 0.0 && !locked[wedge.point as usize] {
                *normal = Vec3A::from_vec4(*normal + sum / sum.w).normalize_or_zero().extend(0.0);
            }
        }
    }
}
