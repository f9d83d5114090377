//! Keeps the groups of every level in step with the instances and the camera.

mod build;

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};
use nanomesh_format::{Aabb, PackError};
use nanomesh_shaders::lighting::{Face, GROUP_SIDE, VoxelGrid, VoxelLevel, WINDOW_GROUPS};

use super::atlas::{Atlas, Capacity, LEVEL_WORDS, Uploads};
use super::caster::{Caster, Casters};
use super::cells::Cells;
use super::group::{Group, GroupKey, State};
use super::layout::{Lattice, Span, cell_of};
use super::library::Library;
use crate::lighting::volume::Cube;
use crate::scene::InstanceId;

/// How the voxels are laid out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Sized to the scene.
    Fitted,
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
    /// Building stops after the group that reaches this many bricks.
    pub budget: u32,
}

/// New instances, and none for those that are gone.
pub type Changes = Vec<(InstanceId, Option<Caster>)>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub bricks: u32,
    pub faces: u32,
    pub dropped_bricks: u32,
    /// In the latest update.
    pub built_bricks: u32,
    pub waiting_groups: u32,
}

/// What one update did.
pub struct Patch {
    pub capacity: Capacity,
    pub grid: VoxelGrid,
    pub words: Uploads<u32>,
    pub faces: Uploads<Face>,
    pub counts: Counts,
    pub errors: Vec<PackError>,
}

/// The voxel scene on the CPU. It reads packs, so it runs off the render thread.
pub struct VoxelScene {
    casters: Casters,
    library: Library,
    lattice: Lattice,
    /// The cells that each level holds.
    windows: Vec<Span>,
    /// The groups of the windows that some instance reaches or has reached.
    groups: BTreeMap<GroupKey, Group>,
    /// What the GPU has of each level's groups.
    tables: Vec<Vec<u32>>,
    /// Where the camera was, in groups of the finest level.
    eye_group: IVec3,
    atlas: Atlas,
    cells: Cells,
}

impl VoxelScene {
    pub fn new(capacity: Capacity) -> Self {
        Self {
            casters: Casters::default(),
            library: Library::default(),
            lattice: Lattice::default(),
            windows: Vec::new(),
            groups: BTreeMap::new(),
            tables: Vec::new(),
            eye_group: IVec3::ZERO,
            atlas: Atlas::new(capacity),
            cells: Cells::default(),
        }
    }

    pub fn update(&mut self, request: &Request, changes: Changes) -> Patch {
        let changed = !changes.is_empty();
        changes.into_iter().for_each(|(id, caster)| self.replace(id, caster));
        self.lay_out(request);
        (0..self.lattice.levels).for_each(|level| self.scroll(level, request));
        let eye_group = cell_of(self.lattice.in_cells(0, request.eye) / GROUP_SIDE as f32);
        if std::mem::replace(&mut self.eye_group, eye_group) != eye_group || changed {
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
            errors: std::mem::take(&mut self.library.errors),
        }
    }

    fn replace(&mut self, id: InstanceId, new: Option<Caster>) {
        if let Some(caster) = &new {
            if self.casters.get(id).is_some_and(|old| old.is_like(caster)) {
                return;
            }
            self.library.retain(caster);
        }
        if let Some(caster) = self.casters.replace(id, None) {
            self.note(id, &caster, false);
            self.library.release(&caster);
        }
        if let Some(caster) = new {
            self.note(id, &caster, true);
            self.casters.replace(id, Some(caster));
        }
    }

    /// Tells the groups that an instance reaches that it has come, or has gone.
    fn note(&mut self, id: InstanceId, caster: &Caster, present: bool) {
        for (level, window) in (0..).zip(&self.windows) {
            let Some(cells) = caster.cells(&self.lattice, level) else { continue };
            for position in cells.blocks(GROUP_SIDE).and(window.blocks(GROUP_SIDE)).iter() {
                let key = GroupKey::new(level, position);
                self.groups.entry(key).or_insert_with(Group::empty).note(key, cells, id, present);
            }
        }
    }

    /// Starts afresh if the lattice or the capacity must change.
    fn lay_out(&mut self, request: &Request) {
        let lattice = match &request.shape {
            Shape::Fixed(size) => Lattice::covering(&request.bounds, *size),
            Shape::Volume { cube, cover } => {
                Lattice::of_volume(cube, cover.then_some(&request.bounds))
            }
            Shape::Fitted => {
                let content = self.casters.content(&request.bounds);
                let fitted = Lattice::fitted(&content, request.capacity.faces);
                if self.lattice.is_close_to(&fitted) { self.lattice } else { fitted }
            }
        };
        if (lattice, request.capacity) != (self.lattice, self.atlas.capacity) {
            self.lattice = lattice;
            self.atlas = Atlas::new(request.capacity);
            self.groups.clear();
            self.windows = vec![Span::default(); lattice.levels as usize];
            self.tables = vec![Vec::new(); lattice.levels as usize];
        }
    }

    /// Moves a level's window.
    fn scroll(&mut self, level: u32, request: &Request) {
        let window = match &request.shape {
            Shape::Volume { cube, .. } if level < cube.levels => {
                self.lattice.volume_window(level, cube, request.eye)
            }
            _ => self.lattice.window(level, &request.bounds, request.eye),
        };
        let old = std::mem::replace(&mut self.windows[level as usize], window).blocks(GROUP_SIDE);
        let new = window.blocks(GROUP_SIDE);
        if old == new {
            return;
        }
        let left = |key: &GroupKey, _: &mut Group| {
            key.level == level && !new.contains(key.position.into())
        };
        self.groups.extract_if(.., left).for_each(|(_, mut group)| group.evict(&mut self.atlas));
        for (id, caster) in self.casters.iter() {
            let Some(cells) = caster.cells(&self.lattice, level) else { continue };
            for position in cells.blocks(GROUP_SIDE).and(new).iter().filter(|&p| !old.contains(p)) {
                let key = GroupKey::new(level, position);
                self.groups.entry(key).or_default().note(key, cells, id, true);
            }
        }
    }

    fn write_table(&mut self, level: u32) {
        let first = self.windows[level as usize].blocks(GROUP_SIDE).min;
        let mut table = vec![[0; 3]; WINDOW_GROUPS.pow(3) as usize];
        for (key, group) in self.groups.iter().filter(|(key, _)| key.level == level) {
            let at = IVec3::from(key.position) - first;
            table[(at.x + WINDOW_GROUPS * (at.y + WINDOW_GROUPS * at.z)) as usize] = group.words();
        }
        let table = table.into_flattened();
        if table != self.tables[level as usize] {
            self.atlas.word_uploads.push(level * LEVEL_WORDS, table.iter().copied());
            self.tables[level as usize] = table;
        }
    }

    fn grid(&self, request: &Request) -> VoxelGrid {
        let (level_count, face_count) = (self.lattice.levels, self.atlas.face_end());
        let mut grid = VoxelGrid { level_count, face_count, ..Default::default() };
        if let Shape::Volume { cube, .. } = request.shape {
            (grid.dense_levels, grid.resolution) = (cube.levels, cube.resolution);
        }
        for (level, window) in (0..).zip(&self.windows) {
            let first_cell = window.blocks(GROUP_SIDE).min * GROUP_SIDE;
            let voxel_size = self.lattice.voxel_size(level);
            grid.levels[level as usize] = VoxelLevel {
                corner: self.lattice.anchor + first_cell.as_vec3() * voxel_size,
                voxel_size,
                min: window.min - first_cell,
                max: window.max - first_cell,
                first_group: level * LEVEL_WORDS,
                first_cell,
                ..Default::default()
            };
        }
        grid
    }

    fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for group in self.groups.values() {
            let (bricks, faces) = group.size();
            counts.bricks += bricks;
            counts.faces += faces;
            counts.waiting_groups += u32::from(group.is_waiting());
            if let State::Dropped { bricks, .. } = group.state {
                counts.dropped_bricks += bricks;
            }
        }
        counts
    }
}
