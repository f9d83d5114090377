//! Measures each level against the source.

use std::path::Path;

use glam::Vec3;
use nanomesh_format::{GeometryId, Group, Pack};
use rayon::prelude::*;

use super::{VerifyError, soup::TriangleSoup};
use crate::{Settings, asset::import, source::SourceGeometry};

/// How many times its geometric error a level may be from the source.
pub const TOLERANCE: f32 = 1.5;

/// How far the cut at one level is from the source, in mesh units and undeformed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LevelDistance {
    /// The geometry.
    pub geometry: GeometryId,
    /// The level.
    pub level: usize,
    /// The cut's geometric error, and at least the quantization step.
    pub claimed: f32,
    /// The two-sided Hausdorff distance.
    pub measured: f32,
}

/// Measures every level of every geometry against the glTF file `source`, read with `settings`, and
/// fails where one is over [`TOLERANCE`].
pub fn against_source(
    pack: &Pack,
    source: impl AsRef<Path>,
    settings: &Settings,
) -> Result<Vec<LevelDistance>, VerifyError> {
    let sources = import(source, settings)?.geometries;
    let counts =
        pack.table().geometries.iter().map(|geometry| geometry.info.source_triangles as usize);
    if !counts.eq(sources.iter().map(SourceGeometry::triangle_count)) {
        return Err(VerifyError::OtherSource { pack: pack.name().into() });
    }
    let measured = sources
        .par_iter()
        .enumerate()
        .map(|(index, source)| measure(pack, GeometryId(index as u32), source));
    let levels = measured.collect::<Result<Vec<_>, _>>()?.concat();
    match levels.iter().find(|level| level.measured > TOLERANCE * level.claimed) {
        None => Ok(levels),
        Some(&LevelDistance { geometry, level, claimed, measured }) => {
            let broken = format!(
                "level {level} is {measured:e} from the source, over {TOLERANCE} times its error of {claimed:e}"
            );
            Err(VerifyError::rule(pack, geometry.index(), broken))
        }
    }
}

fn measure(
    pack: &Pack,
    id: GeometryId,
    source: &SourceGeometry,
) -> Result<Vec<LevelDistance>, VerifyError> {
    let geometry = &pack.table().geometries[id.index()];
    let parts = source.primitives.iter();
    // Samples between vertices that are far from the origin would round by more than the errors.
    let (center, size) = (geometry.info.bounds.center(), geometry.info.bounds.size());
    let center = Vec3::select(center.abs().cmpgt(size * 2.0), center, Vec3::ZERO);
    let source = TriangleSoup::new(parts.flat_map(|part| {
        part.triangles.iter().map(|t| t.map(|v| part.positions[v as usize] - center))
    }));
    let measure = |level: usize| {
        let is_finer = |group: &Group| usize::from(group.level) < level && !group.is_root();
        let errors = geometry
            .groups
            .iter()
            .filter(|group| is_finer(group))
            .map(|group| group.geometric_error);
        let cut = pack.cut(id, |_, group| !is_finer(group))?;
        let triangles = cut.iter().flat_map(|entry| entry.cluster.corners());
        let measured =
            source.hausdorff(&TriangleSoup::new(triangles.map(|t| t.map(|p| p - center))));
        Ok(LevelDistance {
            geometry: id,
            level,
            claimed: errors.fold(geometry.info.position_step, f32::max),
            measured,
        })
    };
    (0..geometry.levels.len()).map(measure).collect()
}
