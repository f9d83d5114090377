//! What the GPU and the statistics are told of the levels.

use glam::IVec3;
use nanomesh_shaders::lighting::{CHUNK_SIDE, VoxelGrid, VoxelLevel, WINDOW_CHUNKS};

use super::{Counts, Request, Shape, VoxelScene};
use crate::lighting::voxels::atlas::LEVEL_WORDS;
use crate::lighting::voxels::chunk::State;

impl VoxelScene {
    pub(super) fn write_table(&mut self, level: u32) {
        let first = self.windows[level as usize].blocks(CHUNK_SIDE).min;
        let mut table = vec![[0; 3]; WINDOW_CHUNKS.pow(3) as usize];
        for (key, chunk) in self.chunks.iter().filter(|(key, _)| key.level == level) {
            let at = IVec3::from(key.position) - first;
            table[(at.x + WINDOW_CHUNKS * (at.y + WINDOW_CHUNKS * at.z)) as usize] = chunk.words();
        }
        let table = table.into_flattened();
        if table != self.tables[level as usize] {
            self.atlas.word_uploads.push(level * LEVEL_WORDS, table.iter().copied());
            self.tables[level as usize] = table;
        }
    }

    pub(super) fn grid(&self, request: &Request) -> VoxelGrid {
        let (level_count, face_count) = (self.lattice.levels, self.atlas.face_end());
        let mut grid = VoxelGrid { level_count, face_count, ..Default::default() };
        (grid.dense_levels, grid.resolution, grid.fades) = match request.shape {
            Shape::Volume { cube, .. } => (cube.levels, cube.resolution, 1),
            Shape::Fitted { dense: Some(resolution) } => (1, resolution, 0),
            _ => (0, 0, 0),
        };
        for (level, window) in (0..).zip(&self.windows) {
            let first_cell = window.blocks(CHUNK_SIDE).min * CHUNK_SIDE;
            let voxel_size = self.lattice.voxel_size(level);
            grid.levels[level as usize] = VoxelLevel {
                corner: self.lattice.anchor + first_cell.as_vec3() * voxel_size,
                voxel_size,
                min: window.min - first_cell,
                max: window.max - first_cell,
                first_chunk: level * LEVEL_WORDS,
                first_cell,
                ..Default::default()
            };
        }
        grid
    }

    pub(super) fn counts(&self) -> Counts {
        let mut counts =
            Counts { waiting_chunks: self.casters.library.misses.min(1), ..Counts::default() };
        for chunk in self.chunks.values() {
            let (bricks, faces) = chunk.size();
            counts.bricks += bricks;
            counts.faces += faces;
            counts.waiting_chunks += u32::from(chunk.is_waiting());
            if let State::Dropped { bricks, .. } = chunk.state {
                counts.dropped_bricks += bricks;
            }
        }
        counts
    }
}
