//! The far field: levels of voxels that stand in for a mesh or a whole scene where that is small on
//! the screen. They hold only what is seen from outside, filtered to about a pixel.
//!
//! `plan` picks the subjects and their levels. `bake` rasterizes a `subject` into `picture`s, and
//! adds up what they show in a `grid`, which `reach` completes. For each level, `merge` joins cells
//! that look alike and `cover` sizes their voxels. `clusters` and `hierarchy` make a geometry of them.

mod bake;
mod clusters;
mod cost;
mod cover;
mod grid;
mod hierarchy;
mod joints;
mod lattice;
mod merge;
mod paint;
mod picture;
mod plan;
mod reach;
mod subject;
mod suitability;
mod sums;

use nanomesh_format::owned::FarField;
use nanomesh_format::{GeometryId, Pose};
use rayon::prelude::*;

pub(crate) use self::cost::cut_size;

use self::hierarchy::Clustered;
use self::joints::Joints;
use self::plan::Candidate;
use self::subject::{Asset, Subject};
use crate::geometry::{CookedGeometry, Hierarchy};
use crate::source::Source;
use crate::voxels::Thumbnail;

/// The longest side of the mips that colour voxels. An atlas needs more texels than there are
/// cells, or its charts would bleed into each other. Many textures each cover less of a model.
pub(crate) fn thumbnail_side(textures: usize) -> u32 {
    if textures <= 64 { 512 } else { 128 }
}

/// Adds the far fields' geometries to `cooked`. `thumbnails` is indexed by texture.
pub(crate) fn cook(
    source: &Source,
    thumbnails: &[Option<Thumbnail>],
    cooked: &mut CookedGeometry,
) -> Vec<FarField> {
    let baked: Vec<_> = source.table.graph.with_in_place(|graph| {
        let nodes = &Pose::rest(graph).world_from_nodes(graph);
        let asset = Asset {
            table: &source.table,
            graph,
            nodes,
            geometries: &source.geometries,
            thumbnails,
        };
        let candidates = plan::candidates(asset, cooked.geometries());
        candidates
            .par_iter()
            .with_max_len(1)
            .filter_map(|candidate| build(asset, candidate))
            .collect()
    });
    let (mut far_fields, hierarchies): (Vec<_>, Vec<_>) = baked.into_iter().unzip();
    let ids = (cooked.geometries().len() as u32..).map(GeometryId);
    far_fields.iter_mut().zip(ids).for_each(|(far_field, id)| far_field.geometry = id);
    cooked.append(hierarchies);
    far_fields
}

/// None where voxels pay at no size.
fn build(asset: Asset, candidate: &Candidate) -> Option<(FarField, Hierarchy)> {
    let widths = Some(candidate.widths()).filter(|widths| !widths.is_empty())?;
    let mut joints =
        if candidate.mesh.is_some() { Joints::default() } else { Joints::new(asset.graph) };
    let subject = Subject::new(asset, &candidate.placements, &mut joints);
    let (movable, joints) = (joints.movable(), joints.finish(asset.nodes)?);
    let diagonal = Some(subject.bounds.size().length()).filter(|length| length.is_normal())?;

    let mut levels = bake::levels(&subject, &widths);
    levels.retain(|level| level.voxels() > 0.0);
    let error = |level: &Clustered| plan::error(level.width, level.voxels()) * diagonal;
    let is_kept = |&first: &usize| {
        let all: f64 = levels[first..].iter().map(Clustered::voxels).sum();
        all <= candidate.budget && candidate.pays(levels[first].voxels(), error(&levels[first]))
    };
    levels.drain(..(0..levels.len()).find(is_kept)?);
    let errors = Vec::from_iter(levels.iter().map(error));
    let bones = if joints.is_empty() { 0 } else { joints.len() + 1 };
    let (mesh, scene) = (candidate.mesh, candidate.scene);
    let far_field =
        FarField { geometry: GeometryId(0), mesh, scene, error: errors[0], joints, movable };
    Some((far_field, hierarchy::build(levels, &errors, subject.bounds, bones)))
}
