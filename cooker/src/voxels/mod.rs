//! Voxel bricks: the colour, emission and rough shape of each mesh, for global illumination.
//!
//! The resolution follows the triangle count, so that bricks stay a small share of the pack and
//! of the cook. Where they are too coarse for a scene, the runtime takes the shape from a cut of
//! the hierarchy and only the colours from the bricks. A mesh with few triangles and nothing
//! painted on it therefore needs none.

mod extent;
mod paint;
mod sample;
mod scatter;
#[cfg(test)]
mod tests;

use nanomesh_format::owned::Material;
use nanomesh_format::voxels::Bricks;
use nanomesh_format::{AlphaMode, Compressed, MaterialId};
use rayon::prelude::*;

pub use paint::{Painted, Thumbnail};
pub use scatter::scatter;

use crate::source::SourceGeometry;
use extent::Extent;

/// The longest side of the mips that colour the bricks.
pub const THUMBNAIL_SIDE: u32 = 128;
/// Source triangles for each voxel of the finest level.
const TRIANGLES_PER_VOXEL: usize = 16;
/// Levels end at this many voxels, where a root cluster is as quick to voxelize.
const FEWEST_VOXELS: usize = 128;
/// Voxels that the painted meshes of a pack share however few their triangles, and the range of
/// one mesh's share.
const PAINT_VOXELS: usize = 1 << 16;
const PAINT_SHARE: [usize; 2] = [4, 4096];
const MAX_LEVELS: usize = 6;
const ZSTD_LEVEL: i32 = 3;

/// A mesh to voxelize.
pub struct Input<'a> {
    pub geometry: &'a SourceGeometry,
    /// The material of each slot.
    pub materials: &'a [MaterialId],
}

/// A mesh's bricks at one resolution.
pub struct Level {
    pub blob: Compressed,
    pub voxel_size: f32,
    pub bricks: u32,
}

/// The levels of each mesh, finest first. `thumbnails` is indexed by texture.
pub fn cook(
    meshes: &[Input],
    materials: &[Material],
    thumbnails: &[Option<Thumbnail>],
) -> Vec<Vec<Level>> {
    let meshes: Vec<_> = meshes.iter().map(|mesh| parts(mesh, materials, thumbnails)).collect();
    let painted = meshes.iter().filter(|parts| parts.iter().any(Painted::varies)).count();
    let share = (PAINT_VOXELS / painted.max(1)).clamp(PAINT_SHARE[0], PAINT_SHARE[1]);
    let store = |(voxel_size, bricks): (f32, Bricks)| Level {
        blob: bricks.compress(ZSTD_LEVEL),
        voxel_size,
        bricks: bricks.iter().len() as u32,
    };
    meshes.par_iter().map(|parts| levels(parts, share).into_iter().map(store).collect()).collect()
}

/// The primitives that block light.
fn parts<'a>(
    mesh: &Input<'a>,
    materials: &'a [Material],
    thumbnails: &'a [Option<Thumbnail>],
) -> Vec<Painted<'a>> {
    let part = |primitive: &'a crate::source::Primitive| {
        let material = &materials[mesh.materials[primitive.slot as usize].index()];
        (material.alpha_mode != AlphaMode::Blend && !material.factors.is_clear())
            .then(|| Painted::new(primitive, material, thumbnails))
    };
    mesh.geometry.primitives.iter().filter_map(part).collect()
}

/// Each level's voxel size and bricks.
fn levels(parts: &[Painted], paint_share: usize) -> Vec<(f32, Bricks)> {
    let triangles: usize = parts.iter().map(|part| part.primitive.triangles.len()).sum();
    let budget = match triangles / TRIANGLES_PER_VOXEL {
        budget if parts.iter().any(Painted::varies) => budget.max(paint_share),
        budget if budget > FEWEST_VOXELS => budget,
        _ => return Vec::new(),
    };
    let extent = Extent::of(parts);
    let Some(mut voxel_size) = extent.voxel_size(triangles, budget) else { return Vec::new() };
    let mut grid = sample::Grid::of(parts, extent.min, voxel_size);
    let mut levels = vec![(voxel_size, grid.bricks(extent.min.into(), parts))];
    while grid.len() > FEWEST_VOXELS && levels.len() < MAX_LEVELS {
        (grid, voxel_size) = (grid.halved(), voxel_size * 2.0);
        levels.push((voxel_size, grid.bricks(extent.min.into(), parts)));
    }
    levels
}
