//! What culling takes, and the lists that it hands to the rasterizers.

use glam::{Mat4, UVec2, UVec4, Vec2, Vec3, Vec4};
use nanomesh_format::MAX_BVH_DEPTH;

shared! {
    constants {
        /// Tests against last frame's depth, and defers what fails.
        PHASE_EARLY: u32 = 0;
        /// Tests what was deferred against the depth of the early phase.
        PHASE_LATE: u32 = 1;
        /// Culls nothing; orders the blended clusters of both.
        PHASE_BLENDED: u32 = 2;

        CULL_FRUSTUM: u32 = 1;
        CULL_CONES: u32 = 2;
        CULL_OCCLUDED: u32 = 4;
        /// Small clusters go to the compute rasterizer.
        CULL_TO_SOFTWARE: u32 = 8;
        CULL_BLENDED: u32 = 16;
        CULL_BLENDED_AS_OPAQUE: u32 = 32;
        /// Page requests rank below those of any camera.
        CULL_SPECULATIVE: u32 = 64;
        /// Deformed instances are left out, since their pipelines are not compiled yet.
        CULL_DEFORMED: u32 = 128;
        /// Far fields take over gradually, which only a camera's rasterizers can draw.
        CULL_FADES: u32 = 1 << 16;
        /// The `Visible::fade` of a cluster that has all of its pixels.
        UNFADED: u32 = 0xffff_0000;

        /// Indices of the counters. This one is per phase.
        COUNT_CANDIDATES: u32 = 0;
        COUNT_VISIBLE: u32 = 2;
        COUNT_FALLBACKS: u32 = 3;
        COUNT_OVERFLOWS: u32 = 4;
        COUNT_TRIANGLES: u32 = 5;
        COUNT_SOFTWARE: u32 = 6;
        COUNT_INSTANCES: u32 = 7;
        /// Entries of the draw list that earlier phases have taken.
        COUNT_LISTED: u32 = 8;
        /// The bits of the greatest distance of a blended cluster, and the inverse of the least's.
        COUNT_FARTHEST: u32 = 9;
        COUNT_NEAREST: u32 = 10;
        COUNT_VOXELS: u32 = 11;
        /// `NODE_QUEUES` per phase.
        COUNT_NODES: u32 = 16;
        NODE_QUEUES: u32 = MAX_BVH_DEPTH as u32 + 2;
        /// One per bin.
        COUNT_BINS: u32 = 64;
        MAX_BINS: u32 = 24576;
        COUNTERS: u32 = COUNT_BINS + MAX_BINS;

        /// A phase's bins are the software one, two for fading clusters with no mask (one-sided and
        /// double-sided), then `BINS_PER_CLASS` for each raster class.
        BIN_FADING: u32 = 1;
        FIRST_CLASS_BIN: u32 = 3;
        BINS_PER_CLASS: u32 = 5;
        BIN_SMALL: u32 = 1;
        BIN_DEFORMED: u32 = 2;
        /// After the four hardware bins that those two bits number.
        BIN_MASKED_SOFTWARE: u32 = 4;
        /// A bit that no id uses.
        BACK_SIDE: u32 = 1 << 31;
        /// Log2 of the triangles that a draw spends on a cluster, and on one in a small bin.
        TRIANGLE_BITS: u32 = 7;
        SMALL_TRIANGLE_BITS: u32 = 5;
        TRIANGLES_LISTED: u32 = 0;
        /// The widest cluster, in pixels, that is rasterized in compute. Edge functions with eight
        /// bits of subpixel precision fit in 32 bits up to 181.
        SOFTWARE_EXTENT: f32 = 176.0;
        MAX_CURVE_SEGMENTS: u32 = 16;
        /// Levels of the HZB that one dispatch builds.
        HZB_STEP: u32 = 4;
    }

    /// One phase of culling one view.
    struct Cull {
        clip_from_world: Mat4,
        /// The camera that drew the HZB.
        occluder_clip_from_world: Mat4,
        eye: Vec3,
        orthographic: u32,
        forward: Vec3,
        pixels_per_unit: f32,
        size: UVec2,
        /// No distance counts as less than this.
        near: f32,
        /// In pixels.
        threshold: f32,
        flags: u32,
        phase: u32,
        /// Differs from run to run, and is never 0.
        stamp: u32,
        instance_count: u32,
        node_capacity: u32,
        candidate_capacity: u32,
        visible_capacity: u32,
        /// Room in `visible`, after its capacity, for the roots of instances that overflowed.
        fallback_capacity: u32,
        /// The bins of this phase.
        first_bin: u32,
        bin_count: u32,
        blend_classes: u32,
        /// Where the materials start in `feedback`.
        material_feedback: u32,
        /// Instances whose index is `prefetch_turn` modulo this look ahead for pages; 0 for none.
        prefetch_period: u32,
        prefetch_turn: u32,
        curve_start: f32,
        curve_segments: u32,
        /// Pixels by which a box grows before it is tested against the HZB.
        occlusion_margin: f32,
        /// Ids that the triangle list holds.
        triangle_capacity: u32,
        padding: Vec2,
        /// The LOD factor rises by `z` over a segment that starts at `x` and is `1 / y` long.
        curve: [Vec4; MAX_CURVE_SEGMENTS as usize],
    }

    /// A cluster that passed culling.
    struct Visible {
        instance: u32,
        /// Word of its header in `pool`.
        address: u32,
        material: u32,
        /// Its group's index times 256, plus its index in the group.
        member: u32,
        /// `NONE` for a blended cluster until it is sorted.
        bin: u32,
        /// Its place in the bin.
        rank: u32,
        /// Of its middle if it is blended, and else of its nearest point.
        distance: f32,
        /// The pixels that it keeps: those whose dither is from the low half up to the high one.
        fade: u32,
        /// What every vertex and pixel needs of the header, as two wide loads: the lowest corner
        /// with the step, and the counts, the streams and the words of triangles and attributes.
        grid: Vec4,
        contents: UVec4,
    }

    /// One indirect draw, or dispatch, over a run of the draw list.
    struct Bin {
        arguments: UVec4,
        first: u32,
        count: u32,
        /// Or `TRIANGLES_LISTED`, and then `first` is a word of the triangle list.
        triangle_bits: u32,
        padding: u32,
        /// The first word of its part of the triangle list, and the length of that part.
        triangle_range: UVec2,
        padding_2: UVec2,
    }

    /// What a view wants of one page or material.
    struct Need {
        /// Its place in `feedback`.
        slot: u32,
        /// A page's urgency, or a material's size in pixels.
        value: f32,
    }

    /// The HZB. A texel of level `n` holds the farthest depth of `2 << n` pixels squared.
    struct Hzb {
        /// Width, height and first word of each level.
        levels: [UVec4; 16],
    }
}
