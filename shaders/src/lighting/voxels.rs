//! The voxel scene in GPU memory.
//!
//! The buffer `voxels` starts with `CHUNK_WORDS` words for each chunk of each level's window: a
//! 64-bit mask of its bricks, then the offset of its brick texture, which is 0 for an empty chunk
//! and `NONE` for one that is not built. The rest is an atlas of:
//!
//! - *brick textures*: 64 words, each a brick's offset in the low 24 bits and, above them, which
//!   of its eight octants hold a voxel;
//! - *bricks*: 16 words of occupancy, 16 half words that count the voxels before each of those,
//!   then a mapping entry for each occupied voxel: its first face shifted by 6 with its sides,
//!   and the box and the slab that hold its surfaces.
//!
//! Bricks in a chunk and voxels in a brick are in Morton order. Side `2a` of a voxel faces along
//! axis `a`, and side `2a + 1` against it.

use glam::{IVec3, UVec3, Vec3};

shared! {
    constants {
        MAX_VOXEL_LEVELS: u32 = 8;
        /// Voxels along the side of a chunk.
        CHUNK_SIDE: i32 = 32;
        /// Chunks along the side of a level's window.
        WINDOW_CHUNKS: i32 = 9;
        CHUNK_WORDS: u32 = 3;
        /// Words of a brick before its mapping entries.
        BRICK_HEADER_WORDS: u32 = 24;
        /// Words of a mapping entry.
        MAPPING_WORDS: u32 = 3;
        /// How far the surfaces in a voxel may stray from their source, in voxels.
        VOXEL_ERROR: f32 = 0.125;
        /// A face stores each coordinate of its cell modulo this, which exceeds a window.
        FACE_CELL_PERIOD: i32 = 512;
    }

    /// One level of the clipmap. Its cells are counted from the corner of its window.
    struct VoxelLevel {
        /// The corner of the window in world space.
        corner: Vec3,
        voxel_size: f32,
        /// The first cell that rays visit.
        min: IVec3,
        /// Where the level's chunks start in `voxels`.
        first_chunk: u32,
        /// One past the last cell that rays visit.
        max: IVec3,
        padding: u32,
        /// The cell of the corner, counted from the anchor of the grid.
        first_cell: IVec3,
        padding_2: u32,
    }

    /// The levels, finest first; each has voxels twice as wide as the one before.
    struct VoxelGrid {
        levels: [VoxelLevel; MAX_VOXEL_LEVELS as usize],
        level_count: u32,
        /// No face lies at or after this index.
        face_count: u32,
        /// How many levels have radiance mips.
        dense_levels: u32,
        /// Cells along the side of those levels.
        resolution: u32,
        padding: UVec3,
        /// 1 where the cones' light fades to the sky's outside those levels.
        fades: u32,
    }

    /// An exposed side of a voxel.
    struct Face {
        /// Nine bits for each coordinate of the cell, then the side.
        place: u32,
        /// The square root of the albedo in three bytes, four bits of the exponent of the voxel's
        /// width, and four for the Z of the spot in the cell at which the face is lit.
        albedo: u32,
        /// Three signed bytes, then the spot's X and Y.
        normal: u32,
        /// RGBE.
        emission: u32,
    }

    /// One pass over the faces.
    struct Injection {
        /// The weight of the new light against the old.
        blend: f32,
        /// 1 where rays gather the light of other faces, 0 where they gather only the sky.
        bounce: f32,
        rays: u32,
        /// Picks the rays, and which faces have their turn.
        iteration: u32,
        /// One in this many runs of 64 faces is lit again; new faces always are.
        stride: u32,
        padding: u32,
        padding_2: u32,
        padding_3: u32,
    }

    /// One pass over a dense grid that lies in a scratch buffer.
    struct DensePass {
        level: u32,
        /// Texels along a side of the output.
        side: u32,
        /// Offsets and row pitches count elements of the buffer.
        source: u32,
        source_pitch: u32,
        destination: u32,
        destination_pitch: u32,
        /// The share of the light that survives a step of propagation.
        attenuation: f32,
        padding: u32,
    }
}
