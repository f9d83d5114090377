//! A chunk of 4³ bricks: the unit that scrolls, is scheduled and is dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use glam::IVec3;
use nanomesh_format::voxels::BRICK_SIDE;
use nanomesh_shaders::NONE;
use nanomesh_shaders::lighting::{CHUNK_SIDE, CHUNK_WORDS};

use super::atlas::{Atlas, Slot};
use super::cells::{Brick, from_morton};
use super::layout::Span;
use crate::scene::InstanceId;

/// A chunk's level, and its position in chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChunkKey {
    pub level: u32,
    pub position: [i32; 3],
}

impl ChunkKey {
    pub fn new(level: u32, position: IVec3) -> Self {
        Self { level, position: position.into() }
    }

    pub fn cells(&self) -> Span {
        Span::cube(IVec3::from(self.position) * CHUNK_SIDE, CHUNK_SIDE)
    }

    /// The cells of the brick with this Morton index.
    pub fn brick(&self, index: u32) -> Span {
        Span::cube(self.cells().min + from_morton(index) * BRICK_SIDE as i32, BRICK_SIDE as i32)
    }

    /// A mask of the bricks that touch `cells`.
    pub fn bricks_touching(&self, cells: Span) -> u64 {
        let (bricks, first) = (cells.blocks(BRICK_SIDE as i32), IVec3::from(self.position) * 4);
        (0..64).map(|index| u64::from(bricks.contains(first + from_morton(index))) << index).sum()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// Rays use a coarser level here.
    #[default]
    Unbuilt,
    Built,
    /// Left out for want of room; rays use a coarser level here.
    Dropped {
        bricks: u32,
        faces: u32,
    },
}

#[derive(Default)]
pub struct Chunk {
    /// Ordered, so that sums do not depend on the order of the changes.
    pub casters: BTreeSet<InstanceId>,
    /// The bricks that must be built again.
    pub dirty: u64,
    /// How many updates have passed the dirty bricks over.
    pub waited: u32,
    pub state: State,
    slots: BTreeMap<u32, Slot>,
    /// The words of its brick texture.
    texture: Option<Range<u32>>,
}

impl Chunk {
    /// A chunk that is known to hold nothing.
    pub fn empty() -> Self {
        Self { state: State::Built, ..Self::default() }
    }

    /// Notes that an instance which reaches `cells` has come, or has gone.
    pub fn note(&mut self, key: ChunkKey, cells: Span, id: InstanceId, present: bool) {
        if self.dirty != u64::MAX {
            self.dirty |= key.bricks_touching(cells);
        }
        match present {
            true => self.casters.insert(id),
            false => self.casters.remove(&id),
        };
    }

    /// Whether it has bricks to build, and may have room for them.
    pub fn is_waiting(&self) -> bool {
        self.dirty != 0 && !matches!(self.state, State::Dropped { .. })
    }

    /// How many bricks and faces the atlas holds for it.
    pub fn size(&self) -> (u32, u32) {
        (self.slots.len() as u32, self.slots.values().map(Slot::face_count).sum())
    }

    pub fn is_vacant(&self) -> bool {
        self.slots.is_empty()
    }

    /// Its entry in the window.
    pub fn words(&self) -> [u32; CHUNK_WORDS as usize] {
        let mask: u64 = self.slots.keys().map(|index| 1 << index).sum();
        match self.state {
            State::Built => [
                mask as u32,
                (mask >> 32) as u32,
                self.texture.as_ref().map_or(0, |words| words.start),
            ],
            State::Unbuilt | State::Dropped { .. } => [0, 0, NONE],
        }
    }

    /// Replaces or removes a brick. Returns whether that changed it, or none if the atlas is full.
    pub fn set(&mut self, atlas: &mut Atlas, index: u32, brick: Option<&Brick>) -> Option<bool> {
        match (self.slots.get(&index), brick) {
            (None, None) => return Some(false),
            (Some(slot), Some(brick)) if slot.holds(brick) => return Some(false),
            _ => self.slots.remove(&index).into_iter().for_each(|slot| atlas.remove(slot)),
        }
        if let Some(brick) = brick {
            self.texture = Some(self.texture.take().or_else(|| atlas.allocate_words(64))?);
            self.slots.insert(index, atlas.insert(brick)?);
        }
        Some(true)
    }

    /// Uploads the brick texture, or frees it if no brick is left.
    pub fn write_texture(&mut self, atlas: &mut Atlas) {
        let pointer = |index| self.slots.get(&index).map_or(0, |slot| slot.pointer);
        match self.texture.as_ref().filter(|_| !self.slots.is_empty()) {
            Some(texture) => atlas.word_uploads.push(texture.start, (0..64).map(pointer)),
            None => self.evict(atlas),
        }
    }

    /// Frees all that it has in the atlas.
    pub fn evict(&mut self, atlas: &mut Atlas) {
        std::mem::take(&mut self.slots).into_values().for_each(|slot| atlas.remove(slot));
        self.texture.take().into_iter().for_each(|texture| atlas.free_words(texture));
    }
}
