//! What has been read of each mesh: its cooked bricks, and groups of its hierarchy.

use std::sync::Arc;

use glam::{UVec3, Vec3};
use nanomesh_format::page::{Cluster, DecodedPage};
use nanomesh_format::voxels::{Bricks, Voxel, VoxelSample};
use nanomesh_format::{Aabb, Group, MeshId, PackError, PageId};
use rustc_hash::FxHashMap;

use super::caster::Caster;
use crate::asset::is_pending;

/// Small meshes share pages, so this many stay decoded while there is work.
const CACHED_PAGES: usize = 128;
/// About 50 MB of clusters.
const CACHED_CLUSTERS: usize = 1 << 15;

/// A cluster with its box, stripped of what only shading needs.
pub struct Piece {
    pub bounds: Aabb,
    pub cluster: Cluster,
}

/// A mesh's cooked voxels by position, finest level first.
pub struct Paint(Vec<PaintLevel>);

struct PaintLevel {
    origin: Vec3,
    voxel_size: f32,
    voxels: FxHashMap<(u32, UVec3), Voxel>,
}

impl Paint {
    /// The surface of material `slot` at a point of mesh space, averaged over about `width`. A
    /// cut strays from the source, so coarser levels answer where a finer one is empty.
    pub fn at(&self, slot: u32, point: Vec3, width: f32) -> Option<VoxelSample> {
        let first = self.0.iter().rposition(|level| level.voxel_size <= width).unwrap_or(0);
        let found = self.0[first..].iter().find_map(|level| {
            level.voxels.get(&(slot, ((point - level.origin) / level.voxel_size).as_uvec3()))
        });
        let any = || self.0.last()?.voxels.iter().find(|(key, _)| key.0 == slot).map(|(_, v)| v);
        found.or_else(any).map(|&voxel| voxel.into())
    }
}

#[derive(Default)]
struct Entry {
    users: usize,
    bricks: FxHashMap<usize, Arc<Bricks>>,
    groups: FxHashMap<usize, Arc<Vec<Arc<Piece>>>>,
    paint: Option<Arc<Paint>>,
}

/// Reads on first use. What cannot be read is empty, and its error is kept for the host. What has
/// yet to arrive is empty for now.
#[derive(Default)]
pub struct Library {
    meshes: FxHashMap<(usize, MeshId), Entry>,
    pages: FxHashMap<(usize, PageId), Arc<DecodedPage>>,
    pub errors: Vec<PackError>,
    /// Counts the reads whose bytes had yet to arrive.
    pub misses: u32,
    /// Counts those that have been read since all were last forgotten.
    clusters: usize,
}

impl Library {
    pub fn retain(&mut self, caster: &Caster) {
        self.entry(caster).users += 1;
    }

    pub fn release(&mut self, caster: &Caster) {
        let entry = self.entry(caster);
        entry.users -= 1;
        if entry.users == 0 {
            self.meshes.remove(&(caster.pack_key(), caster.mesh));
            // Its pack may go, and another take its address.
            self.rest();
        }
    }

    /// Begins a job. Unless the last one waits for more, what has piled up is forgotten.
    pub fn begin(&mut self) {
        if std::mem::take(&mut self.misses) == 0 && self.clusters > CACHED_CLUSTERS {
            self.meshes.values_mut().for_each(|entry| entry.groups.clear());
            self.clusters = 0;
        }
    }

    /// Nothing is left to do, so no page is needed soon.
    pub fn rest(&mut self) {
        self.pages.clear();
    }

    fn entry(&mut self, caster: &Caster) -> &mut Entry {
        self.meshes.entry((caster.pack_key(), caster.mesh)).or_default()
    }

    /// None for what has yet to arrive.
    fn arrived<T: Default>(&mut self, result: Result<T, PackError>) -> Option<Arc<T>> {
        if result.as_ref().is_err_and(is_pending) {
            self.misses += 1;
            return None;
        }
        Some(Arc::new(result.map_err(|error| self.errors.push(error)).unwrap_or_default()))
    }

    pub fn bricks(&mut self, caster: &Caster, level: usize) -> Arc<Bricks> {
        if let Some(bricks) = self.entry(caster).bricks.get(&level) {
            return bricks.clone();
        }
        let bricks = self.arrived(Bricks::read(&caster.pack, &caster.levels()[level]));
        self.entry(caster).bricks.extend(bricks.clone().map(|bricks| (level, bricks)));
        bricks.unwrap_or_default()
    }

    pub fn paint(&mut self, caster: &Caster) -> Arc<Paint> {
        if let Some(paint) = &self.entry(caster).paint {
            return paint.clone();
        }
        let misses = self.misses;
        let levels = caster.levels().iter().enumerate().map(|(index, level)| {
            let bricks = self.bricks(caster, index);
            let voxels = bricks.iter().flat_map(|(brick, voxels)| {
                brick.cells().zip(voxels).map(|(cell, &voxel)| ((brick.slot, cell), voxel))
            });
            let voxels = voxels.collect();
            PaintLevel { origin: bricks.origin, voxel_size: level.voxel_size, voxels }
        });
        let paint = Arc::new(Paint(levels.collect()));
        self.entry(caster).paint = (self.misses == misses).then(|| paint.clone());
        paint
    }

    /// The clusters of a cut, as in [`nanomesh_format::cut`], that lie in boxes which are `wanted`.
    /// Only those are read, so a cut near the camera costs the same however large its mesh is.
    pub fn cut(
        &mut self,
        caster: &Caster,
        too_coarse: impl Fn(&Group) -> bool,
        wanted: impl Fn(&Aabb) -> bool,
    ) -> Vec<Arc<Piece>> {
        let (groups, mut cut) = (&caster.geometry().groups, Vec::new());
        let is_open = |group: &Group| group.is_root() || too_coarse(group);
        // The cooked boxes of a deformed instance do not hold.
        let wanted = |bounds: &Aabb| caster.pose.is_some() || wanted(bounds);
        for (index, group) in groups.iter().enumerate() {
            if is_open(group) && wanted(&group.bounds) {
                let is_drawn = |piece: &&Arc<Piece>| {
                    let finer = piece.cluster.finer_group.map(|finer| &groups[finer as usize]);
                    !finer.is_some_and(is_open) && wanted(&piece.bounds)
                };
                cut.extend(self.group(caster, index).iter().filter(is_drawn).cloned());
            }
        }
        cut
    }

    fn group(&mut self, caster: &Caster, index: usize) -> Arc<Vec<Arc<Piece>>> {
        if let Some(pieces) = self.entry(caster).groups.get(&index) {
            return pieces.clone();
        }
        let group = &caster.geometry().groups[index];
        let strip = |mut cluster: Cluster| {
            (cluster.normals, cluster.tangents, cluster.uvs) = Default::default();
            cluster.colors.truncate(1);
            Arc::new(Piece { bounds: Aabb::around(cluster.positions.iter().copied()), cluster })
        };
        let page = self.page(caster, group.page);
        let pieces = page.map(|page| group.in_page().map(|at| strip(page.cluster(at))).collect());
        let pieces = self.arrived(pieces);
        self.clusters += usize::from(group.cluster_count) * usize::from(pieces.is_some());
        self.entry(caster).groups.extend(pieces.clone().map(|pieces| (index, pieces)));
        pieces.unwrap_or_default()
    }

    fn page(&mut self, caster: &Caster, id: PageId) -> Result<Arc<DecodedPage>, PackError> {
        if let Some(page) = self.pages.get(&(caster.pack_key(), id)) {
            return Ok(page.clone());
        }
        let page = Arc::new(caster.pack.read_page(id)?);
        if self.pages.len() >= CACHED_PAGES {
            self.pages.clear();
        }
        self.pages.insert((caster.pack_key(), id), page.clone());
        Ok(page)
    }
}
