//! Decides what gets a far field, and from which size down voxels are cheaper than triangles.

use std::f32::consts::SQRT_2;

use glam::Vec3Swizzles;
use nanomesh_format::owned::Geometry;
use nanomesh_format::page::MAX_TRIANGLES;
use nanomesh_format::{Aabb, MeshId, Placement, stretch};
use rustc_hash::FxHashMap;

use super::bake::pitch;
use super::cost::cut_size;
use super::subject::{Asset, alone};
use super::suitability::Suitability;

/// The selection error of a level, in widths of its cells. At one pixel of error, cells are then
/// 0.5 to 0.7 pixels wide, and merge into voxels of about a pixel.
const ERROR_PER_WIDTH: f32 = 1.4;
/// Cells along the diagonal of the level that serves a subject 128 pixels across.
const CELLS_AT_128: f32 = 220.0;
/// The levels below that one, and at most above it. Each has 1.4 times the cells of the last.
const LEVELS: [i32; 2] = [11, 2];
/// Triangles look better and are culled better, so a level must have at most this share of their number.
const WORTHWHILE: f64 = 0.5;
/// A smooth mesh has no parts to merge and nothing to hide, so only speed counts, and a hardware
/// rasterizer spends as much on a voxel as on three triangles.
const WORTHWHILE_IF_SMOOTH: f64 = 0.25;
/// The voxels that merging leaves for each cell's face of surface, on typical assets.
const VOXELS_PER_FACE: f32 = 0.22;
/// One voxel for this many words of triangles in GPU memory is about a fifth of the bytes on disk.
const WORDS_PER_VOXEL: f64 = 17.0;
/// Any pack may have this many voxels for a scene, and as many for its meshes together.
const FREE_VOXELS: f64 = 16384.0;
/// Baking a voxel takes as long as cooking several triangles. So a level above that for 128 pixels
/// may have only this many for each triangle.
const FINE_VOXELS_PER_TRIANGLE: f64 = 0.04;
/// Baking takes time for every layer of surface under a pixel, so a heap of large triangles starts
/// at a coarser level, or gets none. Its area may be this many pixels, and so many for each triangle.
const MOST_PIXELS: [f64; 2] = [1e6, 4.0];
/// A mesh that is this much smaller than its scene is far away long before the scene is.
const SMALL_MESH: f32 = 1.0 / 16.0;
/// It gets a far field of its own if its placements have this many triangles.
const HEAVY_MESH: u64 = 1 << 13;
/// Baking takes time for each drawn triangle. A scene that repeats its meshes more often than
/// this, beyond a million triangles, leaves the far field to them.
const MOST_REPEATS: u64 = 4;

/// A mesh or a scene that may get a far field.
pub(super) struct Candidate<'a> {
    pub mesh: Option<MeshId>,
    pub scene: u32,
    pub placements: Vec<Placement>,
    /// The voxels that all its levels may have.
    pub budget: f64,
    /// The box of its default pose.
    bounds: Aabb,
    /// The hierarchy of each placement, and how much that stretches it.
    geometries: Vec<(&'a Geometry, f32)>,
}

pub(super) fn candidates<'a>(asset: Asset, hierarchies: &'a [Geometry]) -> Vec<Candidate<'a>> {
    let stored: u64 = hierarchies.iter().map(|g| u64::from(g.info.source_triangles)).sum();
    let (mut candidates, mut served) = (Vec::new(), vec![false; asset.table.meshes.len()]);
    let suitability = Suitability::new(asset);
    for (index, scene) in (0..).zip(asset.graph.scenes.iter()) {
        let placements = asset.graph.placements(index as usize, asset.nodes);
        let is_one_mesh = matches!(&placements[..], [only] if only.skin.is_none());
        let whole = Candidate {
            scene: index,
            bounds: scene.bounds,
            ..Candidate::new(asset, hierarchies, placements)
        };
        // The voxels of a remote scene would be rounded to its coarse coordinates.
        if !is_one_mesh
            && !scene.is_remote()
            && suitability.holds(&whole.placements)
            && whole.triangles() <= MOST_REPEATS * stored + 1_000_000
        {
            whole.mark_served(&mut served);
            candidates.push(Candidate { budget: whole.budget.max(FREE_VOXELS), ..whole });
        }
    }
    let meshes = (0..served.len() as u32)
        .map(MeshId)
        .filter(|&mesh| !served[mesh.index()] && suitability.holds(&[alone(mesh)]));
    let meshes = meshes.map(|id| Candidate {
        mesh: Some(id),
        ..Candidate::new(asset, hierarchies, vec![alone(id)])
    });
    let meshes = Vec::from_iter(meshes.filter(|mesh| mesh.geometries[0].0.joint_bounds.is_empty()));
    let free = FREE_VOXELS / meshes.len() as f64;
    candidates
        .extend(meshes.into_iter().map(|mesh| Candidate { budget: mesh.budget.max(free), ..mesh }));
    candidates.retain(|candidate| candidate.triangles() > MAX_TRIANGLES as u64);
    candidates
}

/// The selection error of a level, as a share of the diagonal. A cluster costs nearly as much
/// empty as full, so a level that would fill only half of one takes over nearly a step later.
pub(super) fn error(width: f32, voxels: f64) -> f32 {
    width * ERROR_PER_WIDTH * if voxels <= (MAX_TRIANGLES / 2) as f64 { 1.4 } else { 1.0 }
}

impl<'a> Candidate<'a> {
    /// With the box of its first mesh.
    fn new(asset: Asset, hierarchies: &'a [Geometry], placements: Vec<Placement>) -> Self {
        let id =
            |placement: &Placement| asset.table.meshes[placement.mesh.index()].geometry.index();
        let mut distinct = Vec::from_iter(placements.iter().map(id));
        distinct.sort_unstable();
        distinct.dedup();
        let levels = distinct.into_iter().flat_map(|id| &hierarchies[id].levels);
        let budget = levels.map(|level| f64::from(level.gpu_words)).sum::<f64>() / WORDS_PER_VOXEL;
        let geometries =
            placements.iter().map(|p| (&hierarchies[id(p)], stretch(&p.world_from_mesh))).collect();
        let bounds =
            placements.first().map_or(Aabb::EMPTY, |first| hierarchies[id(first)].info.bounds);
        Self { mesh: None, scene: 0, placements, budget, bounds, geometries }
    }

    fn triangles(&self) -> u64 {
        self.geometries.iter().map(|(geometry, _)| u64::from(geometry.info.source_triangles)).sum()
    }

    /// Marks the meshes that need no far field but this scene's.
    fn mark_served(&self, served: &mut [bool]) {
        let mut small_triangles = FxHashMap::<MeshId, u64>::default();
        for (placement, (geometry, scale)) in self.placements.iter().zip(&self.geometries) {
            let is_small = geometry.info.bounds.size().length() * scale
                < SMALL_MESH * self.bounds.size().length();
            *small_triangles.entry(placement.mesh).or_default() +=
                u64::from(geometry.info.source_triangles) * u64::from(is_small);
        }
        small_triangles
            .into_iter()
            .for_each(|(mesh, triangles)| served[mesh.index()] |= triangles < HEAVY_MESH);
    }

    /// Whether a level of this many voxels beats the triangles at its error, by a cluster at least.
    pub fn pays(&self, voxels: f64, error: f32) -> bool {
        let cut = |&(geometry, scale): &(&Geometry, f32)| {
            cut_size(&geometry.groups, &geometry.levels, error / scale)
        };
        let triangles: f64 = self.geometries.iter().map(cut).sum();
        let share = if self.is_smooth() { WORTHWHILE_IF_SMOOTH } else { WORTHWHILE };
        voxels <= (share * triangles).min(triangles - MAX_TRIANGLES as f64)
    }

    /// One mesh that simplifies to one cluster, and most of whose clusters face one way.
    fn is_smooth(&self) -> bool {
        let [(geometry, _)] = self.geometries[..] else { return false };
        let roots = geometry.groups.iter().filter(|group| group.is_root());
        roots.map(|group| u32::from(group.cluster_count)).sum::<u32>() == 1
            && geometry.levels.first().is_some_and(|it| 4 * it.useful_cones > 3 * it.clusters)
    }

    /// The widths of the levels that are likely to pay, finest first, as shares of the diagonal.
    pub fn widths(&self) -> Vec<f32> {
        let (size, diagonal) =
            (self.bounds.size().normalize_or_zero(), self.bounds.size().length());
        let areas =
            self.geometries.iter().map(|(g, scale)| g.info.area * (scale / diagonal).powi(2));
        let whole_area = areas.sum::<f32>();
        let most_pixels = MOST_PIXELS[0] + MOST_PIXELS[1] * self.triangles() as f64;
        // No more is seen of a tangle than of most of the box around it.
        let area = whole_area.min(1.6 * size.dot(size.yzx()));
        let voxels = |width: f32| f64::from(VOXELS_PER_FACE * area / (width * width));
        let width = |level: i32| {
            (CELLS_AT_128 * 2f32.powi(level >> 1) * [1.0, SQRT_2][level as usize & 1]).recip()
        };
        let fine_budget = self.triangles() as f64 * FINE_VOXELS_PER_TRIANGLE;
        let is_wanted = |&level: &i32| {
            let voxels = voxels(width(level));
            // The coarser levels together have as many again.
            2.0 * voxels <= self.budget
                && f64::from(whole_area / pitch(width(level)).powi(2)) <= most_pixels
                && (level <= 0 || voxels <= fine_budget)
                && self.pays(voxels, error(width(level), voxels) * diagonal)
        };
        (-LEVELS[0]..=LEVELS[1]).rev().skip_while(|level| !is_wanted(level)).map(width).collect()
    }
}
