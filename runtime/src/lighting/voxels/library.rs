//! What has been read of each mesh: its cooked bricks, and cuts of its hierarchy.

use std::sync::Arc;

use glam::{UVec3, Vec3};
use nanomesh_format::page::{Cluster, DecodedPage};
use nanomesh_format::voxels::{Bricks, Voxel, VoxelSample};
use nanomesh_format::{Aabb, MeshId, PackError, PageId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::caster::Caster;
use crate::asset::is_pending;

/// Small meshes share pages, so this many stay decoded while bricks are being built.
const CACHED_PAGES: usize = 128;

/// The clusters of a cut with their boxes, stripped of what only shading needs.
pub type Cut = Vec<(Aabb, Cluster)>;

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
    /// By the binary logarithm of their error.
    cuts: FxHashMap<i32, Arc<Cut>>,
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
    /// The cuts that wait for a page, and so need those before it kept.
    unfinished: FxHashSet<(usize, MeshId, i32)>,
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

    /// Nothing is left to build, so nothing is waited for.
    pub fn rest(&mut self) {
        self.unfinished.clear();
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

    /// A cut within `error` of the source, in mesh units.
    pub fn cut(&mut self, caster: &Caster, error: f32) -> Arc<Cut> {
        let single = caster.geometry().groups.len() == 1;
        let exponent = if single { 0 } else { error.log2().floor() as i32 };
        if let Some(cut) = self.entry(caster).cuts.get(&exponent) {
            return cut.clone();
        }
        let cut = self.read_cut(caster, (exponent as f32).exp2());
        let (cut, key) = (self.arrived(cut), (caster.pack_key(), caster.mesh, exponent));
        match cut {
            Some(_) => self.unfinished.remove(&key),
            None => self.unfinished.insert(key),
        };
        self.entry(caster).cuts.extend(cut.clone().map(|cut| (exponent, cut)));
        cut.unwrap_or_default()
    }

    fn read_cut(&mut self, caster: &Caster, error: f32) -> Result<Cut, PackError> {
        if self.pages.len() >= CACHED_PAGES && self.unfinished.is_empty() {
            self.pages.clear();
        }
        let read = |page| self.page(caster, page);
        let cut = nanomesh_format::cut(
            &caster.geometry().groups,
            |_, group| group.geometric_error > error,
            read,
        )?;
        let strip = |mut cluster: Cluster| {
            (cluster.normals, cluster.tangents, cluster.uvs) = Default::default();
            cluster.colors.truncate(1);
            (Aabb::around(cluster.positions.iter().copied()), cluster)
        };
        Ok(cut.into_iter().map(|member| strip(member.cluster)).collect())
    }

    fn page(&mut self, caster: &Caster, id: PageId) -> Result<Arc<DecodedPage>, PackError> {
        if let Some(page) = self.pages.get(&(caster.pack_key(), id)) {
            return Ok(page.clone());
        }
        let page = Arc::new(caster.pack.read_page(id)?);
        self.pages.insert((caster.pack_key(), id), page.clone());
        Ok(page)
    }
}
