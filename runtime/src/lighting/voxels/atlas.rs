//! Places bricks and faces in the two GPU buffers, and lists what must be uploaded.

use std::hash::BuildHasher;
use std::ops::Range;

use nanomesh_shaders::lighting::{
    BRICK_HEADER_WORDS, CHUNK_WORDS, Face, MAPPING_WORDS, MAX_VOXEL_LEVELS, WINDOW_CHUNKS,
};
use rustc_hash::FxBuildHasher;

use super::cells::Brick;
use crate::ranges::Ranges;

/// Words of the chunks of one level.
pub const LEVEL_WORDS: u32 = WINDOW_CHUNKS.pow(3) as u32 * CHUNK_WORDS;
const FIRST_ATLAS_WORD: u32 = LEVEL_WORDS * MAX_VOXEL_LEVELS;
/// Bytes of a face: its record, and its light in this pass and the next.
const FACE_BYTES: u64 = size_of::<Face>() as u64 + 8;
/// A flat floor has the most voxels, bricks and chunks for its faces, and needs this much.
const MAPPING_BYTES_PER_FACE: u64 = 14;

/// The sizes of the buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capacity {
    pub words: u32,
    pub faces: u32,
}

impl Capacity {
    /// The most that fits in `bytes`, within what a binding and a 24-bit offset can reach.
    pub fn within(bytes: u64) -> Self {
        // Room for the uniforms and the rounding of each buffer's size.
        let spare = bytes.saturating_sub(u64::from(FIRST_ATLAS_WORD) * 4 + 1024);
        let faces = (spare / (FACE_BYTES + MAPPING_BYTES_PER_FACE)).clamp(1 << 10, 1 << 22);
        let words = FIRST_ATLAS_WORD + (faces * MAPPING_BYTES_PER_FACE / 4) as u32;
        Self { words, faces: faces as u32 }
    }
}

/// Runs of values for one buffer, to be written in order, each with its first index.
#[derive(Debug, Default)]
pub struct Uploads<T>(pub Vec<(u32, Vec<T>)>);

impl<T> Uploads<T> {
    pub fn push(&mut self, first: u32, values: impl IntoIterator<Item = T>) {
        match self.0.last_mut() {
            Some((start, run)) if *start + run.len() as u32 == first => run.extend(values),
            _ => self.0.push((first, values.into_iter().collect())),
        }
    }
}

/// Where a brick lies.
pub struct Slot {
    words: Range<u32>,
    faces: Range<u32>,
    /// Its entry in the brick texture.
    pub pointer: u32,
    hash: u64,
}

impl Slot {
    pub fn face_count(&self) -> u32 {
        self.faces.len() as u32
    }

    /// Whether the slot already holds just this, and so can keep its light.
    pub fn holds(&self, brick: &Brick) -> bool {
        self.hash == hash(brick)
    }
}

fn hash(brick: &Brick) -> u64 {
    FxBuildHasher.hash_one((&brick.words, bytemuck::cast_slice::<_, u8>(&brick.faces)))
}

pub struct Atlas {
    pub capacity: Capacity,
    words: Ranges,
    faces: Ranges,
    pub word_uploads: Uploads<u32>,
    pub face_uploads: Uploads<Face>,
}

impl Atlas {
    pub fn new(capacity: Capacity) -> Self {
        let (mut words, faces) = (Ranges::default(), Ranges::default());
        words.allocate_within(FIRST_ATLAS_WORD, capacity.words);
        let (word_uploads, face_uploads) = Default::default();
        Self { capacity, words, faces, word_uploads, face_uploads }
    }

    /// One past the last face that was ever placed.
    pub fn face_end(&self) -> u32 {
        self.faces.capacity()
    }

    /// About how many more faces there is room for, in both buffers.
    pub fn free_faces(&self) -> u32 {
        let mapped = (self.capacity.words - self.words.used()) * 4 / MAPPING_BYTES_PER_FACE as u32;
        mapped.min(self.capacity.faces - self.faces.used())
    }

    /// None if either buffer is full.
    pub fn insert(&mut self, brick: &Brick) -> Option<Slot> {
        let words = self.allocate_words(brick.words.len() as u32)?;
        let Some(faces) = self.faces.allocate_within(brick.faces.len() as u32, self.capacity.faces)
        else {
            self.free_words(words);
            return None;
        };
        let (header, mapping) = brick.words.split_at(BRICK_HEADER_WORDS as usize);
        let mapping = mapping.chunks(MAPPING_WORDS as usize);
        let mapping = mapping.flat_map(|entry| [entry[0] + (faces.start << 6), entry[1], entry[2]]);
        self.word_uploads.push(words.start, header.iter().copied().chain(mapping));
        if !faces.is_empty() {
            self.face_uploads.push(faces.start, brick.faces.iter().copied());
        }
        let octants = (0..8).map(|i| u32::from(header[2 * i] | header[2 * i + 1] != 0) << i);
        let pointer = words.start | octants.sum::<u32>() << 24;
        Some(Slot { words, faces, pointer, hash: hash(brick) })
    }

    pub fn remove(&mut self, slot: Slot) {
        self.free_words(slot.words);
        self.faces.free(slot.faces);
    }

    pub fn allocate_words(&mut self, count: u32) -> Option<Range<u32>> {
        self.words.allocate_within(count, self.capacity.words)
    }

    pub fn free_words(&mut self, words: Range<u32>) {
        self.words.free(words);
    }
}
