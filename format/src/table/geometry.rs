//! Meshes, their cluster hierarchies and the pages that hold the clusters.
//!
//! A *group* is a set of clusters that were simplified together. Its errors are those of the
//! result, so its own clusters are drawn while that error is too large, each unless the *finer
//! group* that it was made from is drawn in its place.

use std::ops::Range;

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::{Aabb, Blob, GeometryId, List, MaterialId, PageId, Sphere, Text, VariantMaterial};

/// The most children of a [`BvhNode`].
pub const BVH_FAN_OUT: usize = 8;
/// The most nodes on a path down a geometry's BVH.
pub const MAX_BVH_DEPTH: usize = 12;
/// The most clusters in a [`Group`].
pub const MAX_GROUP_CLUSTERS: usize = 256;

tables! {
    /// A geometry with materials.
    pub struct Mesh {
        /// The glTF name.
        pub name: Text,
        /// The glTF extras.
        pub extras: Text,
        /// The clusters.
        pub geometry: GeometryId,
        /// The material of each of the geometry's slots.
        pub materials: List<MaterialId>,
        /// Names of the morph targets, where the glTF has them.
        pub morph_names: List<Text>,
        /// Voxel bricks, finest first.
        pub voxels: List<VoxelLevel>,
        /// What variants change of its materials.
        pub variants: List<VariantMaterial>,
    }

    /// One cluster hierarchy. It has no groups where the source has no triangles.
    #[derive(Default)]
    pub struct Geometry {
        /// Counts and extents.
        pub info: GeometryInfo,
        /// Finest level first, so a cluster's finer group precedes its own.
        pub groups: List<Group>,
        /// A tree over all the groups, breadth first from the root.
        pub bvh: List<BvhNode>,
        /// Statistics of each level, finest first.
        pub levels: List<Level>,
        /// Per joint of the skin, the box of the unmorphed vertices that it moves; may be empty.
        pub joint_bounds: List<Aabb>,
        /// Per morph target, the longest displacement at weight one.
        pub morph_reach: List<f32>,
    }

    /// Whole groups that are read and decoded together.
    #[derive(Default)]
    pub struct Page {
        /// The encoded clusters.
        pub blob: Blob,
        /// What the page decodes to.
        pub info: PageInfo,
        /// Holds root groups alone and depends on nothing.
        pub root: bool,
        /// The groups, in the order of their clusters.
        pub groups: List<GroupRef>,
        /// The other pages that hold clusters made from these groups; they must be resident first.
        pub dependencies: List<PageId>,
    }
}

records! {
    /// Counts and extents of a [`Geometry`].
    #[derive(Pod, Zeroable, Default)]
    #[repr(C)]
    pub struct GeometryInfo {
        /// Holds every level, undeformed.
        pub bounds: Aabb,
        /// The surface area of the source.
        pub area: f32,
        /// The quantization step of positions, a power of two.
        pub position_step: f32,
        /// Triangles of the source, degenerate ones included.
        pub source_triangles: u32,
        /// Clusters of all levels.
        pub clusters: u32,
        /// Material slots.
        pub slots: u32,
    }

    /// Clusters that were simplified together; 64 bytes.
    #[derive(NoUninit)]
    #[repr(C)]
    pub struct Group {
        /// Where the error is projected from. It encloses the spheres of all finer groups.
        pub sphere: Sphere,
        /// Holds this group's clusters, undeformed.
        pub bounds: Aabb,
        /// Distance of the simplified result from the source, in mesh units; infinite at a root.
        pub geometric_error: f32,
        /// The geometric error with attributes and `match_lods`, by which the runtime selects.
        pub selection_error: f32,
        /// The page that holds the clusters.
        pub page: PageId,
        /// The number of the first cluster among all of the geometry's.
        pub first_cluster: u32,
        /// The index of the first cluster among the page's headers.
        pub first_in_page: u16,
        /// The number of clusters.
        pub cluster_count: u16,
        /// The merge that this group took part in, from 0. Its clusters are of that level.
        pub level: u16,
        /// Whether it was simplified, or why not.
        pub outcome: Outcome,
    }

    /// What became of a group.
    #[derive(NoUninit, Eq, Hash, PartialOrd, Ord)]
    #[repr(u16)]
    pub enum Outcome {
        /// It was simplified.
        Merged,
        /// It is the end of the hierarchy.
        Root,
        /// It is a root because too many of its vertices are locked.
        StuckOnLocks,
        /// It is a root because no collapse keeps its shape valid.
        StuckOnShape,
    }

    /// A node of the tree over a geometry's groups; 48 bytes. Where its error is under the
    /// threshold, no cluster below it is drawn.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct BvhNode {
        /// Encloses the LOD spheres below.
        pub sphere: Sphere,
        /// Holds the clusters below, undeformed.
        pub bounds: Aabb,
        /// The largest selection error below.
        pub selection_error: f32,
        /// Bits 0..3: children minus one; bit 3: they are groups, not nodes; above: the first.
        pub children: u32,
    }

    /// Statistics of one level of a geometry.
    #[derive(Pod, Zeroable, Default)]
    #[repr(C)]
    pub struct Level {
        /// Triangles in the level's clusters; in a far field, voxels.
        pub triangles: u32,
        /// Vertices, counted once per cluster.
        pub vertices: u32,
        /// Clusters.
        pub clusters: u32,
        /// Groups.
        pub groups: u32,
        /// Clusters whose normal cone can cull.
        pub useful_cones: u32,
        /// The largest geometric error of these clusters, zero at level 0.
        pub geometric_error: f32,
        /// 32-bit words that the clusters take in GPU memory.
        pub gpu_words: u32,
    }

    /// What a [`Page`] decodes to.
    #[derive(Pod, Zeroable, Default)]
    #[repr(C)]
    pub struct PageInfo {
        /// Clusters.
        pub clusters: u32,
        /// 32-bit words in GPU memory.
        pub words: u32,
    }

    /// A group of some geometry.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct GroupRef {
        /// The geometry.
        pub geometry: GeometryId,
        /// Indexes [`Geometry::groups`].
        pub group: u32,
    }

    /// A mesh's voxel bricks at one resolution, as [`voxels`](crate::voxels) encodes them.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct VoxelLevel {
        /// The encoded bricks.
        pub blob: Blob,
        /// The width of a voxel in mesh units.
        pub voxel_size: f32,
        /// The number of bricks.
        pub bricks: u32,
    }
}

impl Group {
    /// Whether nothing coarser replaces these clusters.
    pub fn is_root(&self) -> bool {
        self.outcome != Outcome::Merged
    }

    /// The indices of the clusters among the page's headers.
    pub fn in_page(&self) -> Range<usize> {
        let first = usize::from(self.first_in_page);
        first..first + usize::from(self.cluster_count)
    }
}

impl BvhNode {
    /// The bit of [`Self::children`] that is set where they are groups.
    pub const LEAF: u32 = 8;

    /// The value of [`Self::children`] for one to [`BVH_FAN_OUT`] nodes or groups.
    pub fn pack_children(range: Range<usize>, groups: bool) -> u32 {
        (range.start << 4 | (range.len() - 1)) as u32 | if groups { Self::LEAF } else { 0 }
    }

    /// Whether the children are groups.
    pub fn is_leaf(&self) -> bool {
        self.children & Self::LEAF != 0
    }

    /// The indices of the children.
    pub fn child_range(&self) -> Range<usize> {
        let first = (self.children >> 4) as usize;
        first..first + (self.children & 7) as usize + 1
    }
}
