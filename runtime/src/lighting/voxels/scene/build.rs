//! Builds dirty bricks, the most urgent first, and makes room for them.

use glam::{Affine3A, IVec3, Vec3};
use nanomesh_shaders::lighting::CHUNK_SIDE;

use super::{Request, VoxelScene};
use crate::lighting::voxels::cells::Brick;
use crate::lighting::voxels::chunk::{Chunk, ChunkKey, State};
use crate::lighting::voxels::layout::Span;
use crate::lighting::voxels::stamp::Stamp;

/// A chunk out of view waits as if it were this many chunks farther away.
const OUT_OF_VIEW: f32 = 8.0;
/// An update that passes a chunk over brings it this many chunks nearer, so that none starves.
const PATIENCE: f32 = 0.5;
/// The share of its distance that counts against a chunk of the coarsest level.
const COARSEST_SHARE: f32 = 0.4;
/// A dropped chunk displaces only those this many times as remote, so that two never take turns.
const HYSTERESIS: f32 = 1.3;
/// The atlas is full with less than one part in this many free.
const FULL: u32 = 64;
/// A chunk with more instances takes milliseconds to build.
const CROWD: usize = 32;

impl VoxelScene {
    /// From the camera to a chunk's centre, in chunks of its level.
    fn offset(&self, key: ChunkKey, request: &Request) -> Vec3 {
        let eye = self.lattice.in_cells(key.level, request.eye) / CHUNK_SIDE as f32;
        IVec3::from(key.position).as_vec3() + 0.5 - eye
    }

    /// Where memory is short, the chunks for which this is greatest go. Nothing stands in for the
    /// coarsest level, so it goes last.
    fn remoteness(&self, key: ChunkKey, request: &Request) -> f32 {
        let is_last = key.level + 1 == self.lattice.levels;
        self.offset(key, request).length() * if is_last { COARSEST_SHARE } else { 1.0 }
    }

    /// Builds chunks until the budget is spent, and returns how many bricks that took. A chunk
    /// whose bytes have yet to arrive stays dirty.
    pub(super) fn build(&mut self, request: &Request) -> u32 {
        let rank = |(&key, chunk): (&ChunkKey, &Chunk)| {
            let offset = self.offset(key, request);
            let in_view = offset.dot(request.forward) + 1.0 > offset.length() * 0.6;
            let delay = if in_view { 0.0 } else { OUT_OF_VIEW };
            (offset.length() + delay - chunk.waited as f32 * PATIENCE, key)
        };
        let mut queue: Vec<_> =
            self.chunks.iter().filter(|(_, chunk)| chunk.is_waiting()).map(rank).collect();
        queue.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut built, mut spent) = (0, 0);
        for (_, key) in queue {
            let Some(mut chunk) = self.chunks.remove(&key) else { continue };
            if chunk.is_waiting() && self.is_hopeless(key, &chunk, request) {
                let likely = (chunk.dirty.count_ones(), self.atlas.capacity.faces / FULL);
                self.drop_chunk(&mut chunk, likely);
            } else if spent < request.budget && chunk.is_waiting() {
                let (misses, bricks) = (self.casters.library.misses, self.voxelize(key, &chunk));
                let count = bricks.iter().filter(|(_, brick)| brick.is_some()).count() as u32;
                spent += count;
                if self.casters.library.misses == misses {
                    built += count;
                    self.store(key, &mut chunk, &bricks, request);
                }
            } else {
                chunk.waited += 1;
            }
            self.chunks.insert(key, chunk);
        }
        if spent < request.budget && self.casters.library.misses == 0 {
            self.casters.library.rest();
        }
        built
    }

    /// Whether a chunk would take long to build, only to be dropped, as far out in a forest.
    fn is_hopeless(&self, key: ChunkKey, chunk: &Chunk, request: &Request) -> bool {
        let is_last = |(farthest, _)| self.remoteness(key, request) > farthest;
        chunk.casters.len() > CROWD
            && chunk.is_vacant()
            && self.atlas.free_faces() < self.atlas.capacity.faces / FULL
            && self.farthest(request).is_some_and(is_last)
    }

    /// The dirty bricks of a chunk, by their Morton indices.
    fn voxelize(&mut self, key: ChunkKey, chunk: &Chunk) -> Vec<(u32, Option<Brick>)> {
        let dirty = || (0..64).filter(|index| chunk.dirty >> index & 1 == 1);
        let around = |a: Span, b: Span| Span { min: a.min.min(b.min), max: a.max.max(b.max) };
        let span = dirty().map(|index| key.brick(index)).reduce(around).unwrap_or_default();
        self.cells.reset(span.grown(1));
        let size = self.lattice.voxel_size(key.level);
        let cell_from_world = Affine3A::from_scale(Vec3::splat(size.recip()))
            * Affine3A::from_translation(-self.lattice.anchor);
        for caster in chunk.casters.iter().filter_map(|id| self.casters.by_id.get(id)) {
            let cells = self.lattice.cells_of(caster, key.level);
            if cells.is_some_and(|cells| !cells.and(span).is_empty()) {
                Stamp::new(caster, cell_from_world)
                    .apply(&mut self.casters.library, &mut self.cells);
            }
        }
        self.cells.fit_shapes();
        dirty().map(|index| (index, self.cells.brick(key.brick(index).min, size))).collect()
    }

    /// Puts bricks into the atlas, at the cost of farther chunks. With none left, it drops this one.
    fn store(
        &mut self,
        key: ChunkKey,
        chunk: &mut Chunk,
        bricks: &[(u32, Option<Brick>)],
        request: &Request,
    ) {
        (chunk.dirty, chunk.waited, chunk.state) = (0, 0, State::Built);
        let mut changed = false;
        for (done, (index, brick)) in bricks.iter().enumerate() {
            changed |= loop {
                if let Some(changed) = chunk.set(&mut self.atlas, *index, brick.as_ref()) {
                    break changed;
                }
                if !self.drop_farther_than(self.remoteness(key, request), request) {
                    let unplaced = bricks[done..].iter().filter_map(|(_, brick)| brick.as_ref());
                    let size = unplaced.fold(chunk.size(), |(bricks, faces), brick| {
                        (bricks + 1, faces + brick.faces.len() as u32)
                    });
                    return self.drop_chunk(chunk, size);
                }
            };
        }
        if changed {
            chunk.write_texture(&mut self.atlas);
        }
    }

    fn drop_chunk(&mut self, chunk: &mut Chunk, (bricks, faces): (u32, u32)) {
        chunk.evict(&mut self.atlas);
        (chunk.dirty, chunk.state) = (u64::MAX, State::Dropped { bricks, faces });
    }

    /// The farthest chunk that has bricks, and its distance.
    fn farthest(&self, request: &Request) -> Option<(f32, ChunkKey)> {
        let held = self.chunks.iter().filter(|(_, chunk)| !chunk.is_vacant());
        let distances = held.map(|(&key, _)| (self.remoteness(key, request), key));
        distances.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn drop_farther_than(&mut self, distance: f32, request: &Request) -> bool {
        let victim = self.farthest(request).filter(|(farthest, _)| *farthest > distance);
        let Some((key, mut chunk)) = victim.and_then(|(_, key)| self.chunks.remove_entry(&key))
        else {
            return false;
        };
        let size = chunk.size();
        self.drop_chunk(&mut chunk, size);
        self.chunks.insert(key, chunk);
        true
    }

    /// Gives dropped chunks another try where there is room, or something farther to displace.
    pub(super) fn retry_dropped(&mut self, request: &Request) {
        let farthest = self.farthest(request).map_or(0.0, |(distance, _)| distance);
        let room = self.atlas.free_faces().saturating_sub(self.atlas.capacity.faces / 8);
        let hopeful = |(&key, chunk): (&ChunkKey, &Chunk)| {
            let State::Dropped { faces, .. } = chunk.state else { return None };
            (faces <= room || self.remoteness(key, request) * HYSTERESIS < farthest).then_some(key)
        };
        for key in self.chunks.iter().filter_map(hopeful).collect::<Vec<_>>() {
            self.chunks.entry(key).and_modify(|chunk| chunk.state = State::Unbuilt);
        }
    }
}
