//! Keeps the chunks of every level in step with the instances and the camera.

mod build;
mod report;

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};
use nanomesh_format::{Aabb, PackError};
use nanomesh_shaders::lighting::{CHUNK_SIDE, Face, VoxelGrid};

use super::atlas::{Atlas, Capacity, Uploads};
use super::cells::Cells;
use super::chunk::{Chunk, ChunkKey};
use super::layout::{Lattice, Span, cell_of};
use super::surroundings::Surroundings;
use crate::lighting::casters::{Caster, Casters, Changes};
use crate::lighting::unrest::Unrest;
use crate::scene::InstanceId;
use crate::settings::Cube;

/// How the voxels are laid out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Sized to the place around the camera. The finest level is a `dense` cube of this resolution.
    Fitted { dense: Option<u32> },
    /// With finest voxels of this width.
    Fixed(f32),
    /// As a volume says, with or without further levels that cover the rest of the scene.
    Volume { cube: Cube, cover: bool },
}

/// What the voxel scene should be, but for its instances.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub shape: Shape,
    pub capacity: Capacity,
    pub bounds: Aabb,
    pub eye: Vec3,
    pub forward: Vec3,
    /// Building stops after the chunk that reaches this many bricks.
    pub budget: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub bricks: u32,
    pub faces: u32,
    pub dropped_bricks: u32,
    /// In the latest update.
    pub built_bricks: u32,
    pub waiting_chunks: u32,
}

/// What one update did.
pub struct Patch {
    pub capacity: Capacity,
    pub grid: VoxelGrid,
    pub words: Uploads<u32>,
    pub faces: Uploads<Face>,
    pub counts: Counts,
    /// What it does to the light of the faces that were there before.
    pub unrest: Unrest,
    pub errors: Vec<PackError>,
}

/// The voxel scene on the CPU. It reads packs, so it runs off the render thread.
pub struct VoxelScene {
    casters: Casters,
    surroundings: Surroundings,
    lattice: Lattice,
    /// The cells that each level holds.
    windows: Vec<Span>,
    /// The chunks of the windows that some instance reaches or has reached.
    chunks: BTreeMap<ChunkKey, Chunk>,
    /// What the GPU has of each level's chunks.
    tables: Vec<Vec<u32>>,
    /// Where the camera was, in chunks of the finest level.
    eye_chunk: IVec3,
    atlas: Atlas,
    cells: Cells,
    /// The greatest change whose bricks are not all built.
    unrest: Unrest,
}

impl VoxelScene {
    pub fn new(capacity: Capacity) -> Self {
        Self {
            casters: Casters::default(),
            surroundings: Surroundings::default(),
            lattice: Lattice::default(),
            windows: Vec::new(),
            chunks: BTreeMap::new(),
            tables: Vec::new(),
            eye_chunk: IVec3::ZERO,
            atlas: Atlas::new(capacity),
            cells: Cells::default(),
            unrest: Unrest::Strong,
        }
    }

    pub fn update(&mut self, request: &Request, changes: Changes) -> Patch {
        let changed = !changes.is_empty();
        self.casters.library.begin();
        changes.into_iter().for_each(|(id, caster)| self.replace(id, caster, request.eye));
        self.lay_out(request);
        (0..self.lattice.levels).for_each(|level| self.scroll(level, request));
        let eye_chunk = cell_of(self.lattice.in_cells(0, request.eye) / CHUNK_SIDE as f32);
        if std::mem::replace(&mut self.eye_chunk, eye_chunk) != eye_chunk || changed {
            self.retry_dropped(request);
        }
        let built_bricks = self.build(request);
        (0..self.lattice.levels).for_each(|level| self.write_table(level));
        Patch {
            capacity: self.atlas.capacity,
            grid: self.grid(request),
            words: std::mem::take(&mut self.atlas.word_uploads),
            faces: std::mem::take(&mut self.atlas.face_uploads),
            counts: Counts { built_bricks, ..self.counts() },
            unrest: self.unrest(),
            errors: std::mem::take(&mut self.casters.library.errors),
        }
    }

    fn unrest(&mut self) -> Unrest {
        let lasting =
            if self.chunks.values().any(Chunk::is_waiting) { self.unrest } else { Unrest::None };
        std::mem::replace(&mut self.unrest, lasting.min(Unrest::Strong))
    }

    fn replace(&mut self, id: InstanceId, new: Option<Caster>, eye: Vec3) {
        if !self.casters.is_news(id, new.as_ref()) {
            return;
        }
        let old = self.casters.replace(id, new);
        let new = self.casters.by_id.get(&id);
        self.surroundings.changes += usize::from(old.is_some() != new.is_some());
        self.unrest = self.unrest.max(Unrest::of_instance(old.as_ref(), new, eye));
        // The chunks that it reached are told that it has gone, and those that it reaches that it has come.
        for (caster, present) in [(old.as_ref(), false), (new, true)] {
            for (level, window) in (0..).zip(&self.windows) {
                let Some(cells) = caster.and_then(|it| self.lattice.cells_of(it, level)) else {
                    continue;
                };
                for position in cells.blocks(CHUNK_SIDE).and(window.blocks(CHUNK_SIDE)).iter() {
                    let key = ChunkKey::new(level, position);
                    self.chunks
                        .entry(key)
                        .or_insert_with(Chunk::empty)
                        .note(key, cells, id, present);
                }
            }
        }
    }

    fn lattice_for(&mut self, request: &Request) -> Lattice {
        let Request { bounds, eye, .. } = request;
        match &request.shape {
            Shape::Fixed(size) => Lattice::covering(bounds, *size),
            Shape::Volume { cube, cover } => Lattice::of_volume(cube, cover.then_some(bounds)),
            Shape::Fitted { dense } => {
                let all = bounds.center().distance(*eye) + bounds.size().length();
                let radius = self.surroundings.radius(&mut self.casters, *eye, all);
                let fitted = self.lattice.fitted(radius, bounds);
                // The dense cube may be too small for the scene, whose rest then needs a level.
                Lattice { levels: fitted.levels.max(1 + u32::from(dense.is_some())), ..fitted }
            }
        }
    }

    /// Keeps the levels that the lattice still has, or starts afresh.
    fn lay_out(&mut self, request: &Request) {
        let lattice = self.lattice_for(request);
        if (lattice, request.capacity) == (self.lattice, self.atlas.capacity) {
            return;
        }
        let shift =
            self.lattice.shift_to(&lattice).filter(|_| request.capacity == self.atlas.capacity);
        let renumbered =
            |level: u32| level.checked_add_signed(shift?).filter(|&it| it < lattice.levels);
        for (key, mut chunk) in std::mem::take(&mut self.chunks) {
            match renumbered(key.level) {
                Some(level) => _ = self.chunks.insert(ChunkKey { level, ..key }, chunk),
                None => chunk.evict(&mut self.atlas),
            }
        }
        if self.chunks.is_empty() {
            (self.atlas, self.unrest) = (Atlas::new(request.capacity), Unrest::Strong);
        }
        let old =
            std::mem::replace(&mut self.windows, vec![Span::default(); lattice.levels as usize]);
        for (level, window) in (0..).zip(old) {
            renumbered(level).into_iter().for_each(|level| self.windows[level as usize] = window);
        }
        (self.lattice, self.tables) = (lattice, vec![Vec::new(); lattice.levels as usize]);
    }

    /// Moves a level's window.
    fn scroll(&mut self, level: u32, request: &Request) {
        let window = match &request.shape {
            Shape::Volume { cube, .. } if level < cube.levels => {
                self.lattice.volume_window(level, cube, request.eye)
            }
            Shape::Fitted { dense: Some(side) } if level == 0 => {
                self.lattice.dense_window(*side, &request.bounds, request.eye)
            }
            shape => {
                let near = matches!(shape, Shape::Fitted { .. });
                self.lattice.window(level, &request.bounds, request.eye, near)
            }
        };
        let old = std::mem::replace(&mut self.windows[level as usize], window).blocks(CHUNK_SIDE);
        let new = window.blocks(CHUNK_SIDE);
        if old == new {
            return;
        }
        let left = |key: &ChunkKey, _: &mut Chunk| {
            key.level == level && !new.contains(key.position.into())
        };
        self.chunks.extract_if(.., left).for_each(|(_, mut chunk)| chunk.evict(&mut self.atlas));
        for (&id, caster) in &self.casters.by_id {
            let Some(cells) = self.lattice.cells_of(caster, level) else { continue };
            for position in cells.blocks(CHUNK_SIDE).and(new).iter().filter(|&p| !old.contains(p)) {
                let key = ChunkKey::new(level, position);
                self.chunks.entry(key).or_default().note(key, cells, id, true);
            }
        }
    }
}
