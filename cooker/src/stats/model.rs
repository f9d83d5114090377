//! What is measured. The field names are those of the JSON.

use serde::{Deserialize, Serialize};

/// The statistics of one pack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PackStats {
    /// Where it was read.
    pub path: String,
    /// Its path within the folder that was given, by which `diff` pairs packs.
    pub name: String,
    /// Triangles of the default scene's meshes, each mesh counted once.
    pub source_triangles: u64,
    /// The same, counted once per node and instance.
    pub drawn_triangles: u64,
    /// Over all hierarchies of triangles; one that meshes share counts once.
    #[serde(flatten)]
    pub hierarchy: Hierarchy,
    /// The box of the default scene; zero if that is empty.
    pub bounds: Bounds,
    /// On disk.
    pub bytes: Bytes,
    /// With everything resident.
    pub gpu_bytes: Bytes,
    /// What the default scene draws far away.
    #[serde(default)]
    pub primitives: Primitives,
    /// The number of materials.
    pub materials: u64,
    /// The number of distinct textures.
    pub textures: u64,
    /// The number of animation clips.
    pub clips: u64,
    /// Every mesh, shown or not.
    pub meshes: Vec<MeshStats>,
}

/// The triangles and voxels of the cut at one pixel of error, before culling, by how many pixels
/// the diagonal of the scene's box spans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Primitives {
    /// At 128 pixels.
    pub px128: u64,
    /// At 32 pixels.
    pub px32: u64,
    /// At 8 pixels.
    pub px8: u64,
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The least corner.
    pub min: [f32; 3],
    /// The greatest corner.
    pub max: [f32; 3],
}

/// Bytes by kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bytes {
    /// The sum of the others but `far_field`.
    pub total: u64,
    /// Clusters and their hierarchy; on disk also every header and the nodes.
    pub geometry: u64,
    /// The keyframes of animation clips, which stay off the GPU.
    #[serde(default)]
    pub clips: u64,
    /// The part of `geometry` that far fields take.
    #[serde(default)]
    pub far_field: u64,
    /// Textures with their mips.
    pub textures: u64,
    /// Voxel bricks.
    pub voxels: u64,
}

/// How well some clusters turned out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hierarchy {
    /// Clusters.
    pub clusters: u64,
    /// Groups of clusters.
    pub groups: u64,
    /// The mean number of triangles in a cluster, out of 128.
    pub fill: f64,
    /// Levels of the deepest hierarchy.
    pub depth: u64,
    /// Clusters that nothing coarser replaces.
    pub roots: u64,
    /// The largest geometric error of any cluster, in mesh units.
    pub error: f32,
    /// Groups that could not be simplified.
    pub stuck_groups: StuckGroups,
    /// The share of clusters whose normal cone is narrow enough to cull.
    pub useful_cones: f64,
}

/// Groups that could not be simplified, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StuckGroups {
    /// The sum of the others.
    pub total: u64,
    /// Too many of their vertices are locked.
    pub locks: u64,
    /// No collapse keeps their shape valid.
    pub shape: u64,
}

/// The statistics of one mesh.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MeshStats {
    /// The glTF name.
    pub name: String,
    /// Triangles of the source.
    pub source_triangles: u64,
    /// How often the default scene draws it.
    pub instances: u64,
    /// The diagonal of its box, in mesh units.
    pub diagonal: f32,
    /// Over all levels.
    #[serde(flatten)]
    pub hierarchy: Hierarchy,
    /// Its share of the pages on disk.
    pub bytes: u64,
    /// Its clusters in GPU memory.
    pub gpu_bytes: u64,
    /// For a skinned mesh, how much the clips grow its clusters' boxes.
    pub skin_tightness: Option<SkinTightness>,
    /// Finest first.
    pub levels: Vec<LevelStats>,
}

/// Diagonals of main-bone boxes over those of the undeformed clusters; 1 is tight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkinTightness {
    /// The median over the clusters.
    pub median: f32,
    /// The largest.
    pub worst: f32,
}

/// The statistics of one level of a mesh.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LevelStats {
    /// Triangles of its clusters.
    pub triangles: u64,
    /// Its clusters; `depth` counts the levels up to and including this one.
    #[serde(flatten)]
    pub hierarchy: Hierarchy,
    /// Its share of the pages on disk.
    pub bytes: u64,
    /// Its clusters in GPU memory.
    pub gpu_bytes: u64,
}
