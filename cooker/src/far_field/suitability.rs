//! Whether voxels can look like a subject at all.

use nanomesh_format::page::Morphed;
use nanomesh_format::{Placement, stretch};

use super::subject::Asset;
use crate::geometry::corners;
use crate::source::Primitive;

/// Clear glass leaves no voxels. The windows of a car are not missed at that size, but a vase would
/// be, so glass may be at most this share of the area.
const MOST_GLASS: f64 = 0.25;

/// By mesh.
pub(super) struct Suitability(Vec<Survey>);

#[derive(Default)]
struct Survey {
    area: f64,
    glass_area: f64,
    /// Morph targets change its colours, which voxels would not follow.
    is_repainted: bool,
}

impl Suitability {
    pub fn new(Asset { table, geometries, .. }: Asset) -> Self {
        let is_repainted =
            |it: &Primitive| it.morphs_change(Morphed::Color) || it.morphs_change(Morphed::Uvs);
        let has_glass = table.materials.iter().any(|material| material.factors.is_clear());
        let surveys = table.meshes.iter().map(|mesh| {
            let mut survey = Survey::default();
            for primitive in &geometries[mesh.geometry.index()].primitives {
                let material = &table.materials[mesh.materials[primitive.slot as usize].index()];
                let area = if has_glass { area(primitive) } else { 0.0 };
                survey.area += area;
                survey.glass_area += if material.factors.is_clear() { area } else { 0.0 };
                survey.is_repainted |= is_repainted(primitive);
            }
            survey
        });
        Self(surveys.collect())
    }

    pub fn holds(&self, placements: &[Placement]) -> bool {
        let survey = |placement: &Placement| &self.0[placement.mesh.index()];
        let excess = |placement: &Placement| {
            let Survey { area, glass_area, .. } = survey(placement);
            (glass_area - MOST_GLASS * area)
                * f64::from(stretch(&placement.world_from_mesh)).powi(2)
        };
        placements.iter().map(excess).sum::<f64>() <= 0.0
            && !placements.iter().any(|placement| survey(placement).is_repainted)
    }
}

/// Twice that of its triangles.
fn area(primitive: &Primitive) -> f64 {
    let triangles = primitive.triangles.iter().map(|&it| corners(&primitive.positions, it));
    triangles.map(|[a, b, c]| (b - a).as_dvec3().cross((c - a).as_dvec3()).length()).sum()
}
