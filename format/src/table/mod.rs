//! The table: everything in a pack that is used in place.
//!
//! The cooker fills the plain types, and readers get their `Archived` twins from
//! [`Pack::table`](crate::Pack::table). Records and ids are the same type on both sides. Every
//! `extras` is the glTF's JSON text, or empty.

mod animation;
mod geometry;
mod material;
mod scene;
mod validate;

pub use animation::*;
pub use geometry::*;
pub use material::*;
pub use scene::*;
pub(crate) use validate::validate;

use bytemuck::{Pod, Zeroable};
use rkyv::{Archive, Deserialize, Serialize};

ids! {
    /// Indexes [`Table::meshes`].
    MeshId,
    /// Indexes [`Table::geometries`].
    GeometryId,
    /// Indexes [`Table::pages`].
    PageId,
    /// Indexes [`Table::materials`].
    MaterialId,
    /// Indexes [`Table::textures`].
    TextureId,
    /// Indexes [`Table::cameras`].
    CameraId,
    /// Indexes [`Table::lights`].
    LightId,
    /// Indexes [`SceneGraph::nodes`].
    NodeId,
    /// Indexes [`SceneGraph::skins`].
    SkinId,
}

records! {
    /// One zstd frame after the table.
    #[derive(Pod, Zeroable, Default)]
    #[repr(C)]
    pub struct Blob {
        /// Bytes from the end of the table.
        pub offset: u64,
        /// XXH3-64 of the stored bytes.
        pub checksum: u64,
        /// Bytes stored.
        pub size: u32,
        /// Bytes after decompression.
        pub raw_size: u32,
    }

    /// An XXH3-128 content hash.
    #[derive(Pod, Zeroable, Default, Eq, Hash, PartialOrd, Ord)]
    #[repr(C)]
    pub struct Digest {
        /// The hash, little-endian.
        pub bytes: [u8; 16],
    }
}

/// The most bytes that a blob may decompress to: a 16384² RGBA image.
pub const MAX_BLOB_BYTES: u32 = 1 << 30;

impl Digest {
    /// Hashes `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self { bytes: xxhash_rust::xxh3::xxh3_128(bytes).to_le_bytes() }
    }
}

/// All that one glTF file became, but for the blobs.
#[derive(Archive, Serialize, Deserialize, Clone, Debug, Default)]
pub struct Table {
    /// The glTF's copyright notice.
    pub copyright: String,
    /// The extras of the glTF as a whole.
    pub extras: String,
    /// Nodes, scenes, skins and clips.
    pub graph: SceneGraph,
    /// Geometries with materials.
    pub meshes: Vec<Mesh>,
    /// Cluster hierarchies, which meshes may share.
    pub geometries: Vec<Geometry>,
    /// Root pages first; every page comes after those that it depends on.
    pub pages: Vec<Page>,
    /// Cluster bounds of each geometry and skin that a node pairs.
    pub skin_bounds: Vec<SkinBounds>,
    /// Materials.
    pub materials: Vec<Material>,
    /// Textures.
    pub textures: Vec<Texture>,
    /// Cameras.
    pub cameras: Vec<Camera>,
    /// Punctual lights.
    pub lights: Vec<Light>,
}

impl ArchivedTable {
    /// Every blob that the table names. Meshes may share voxel blobs, which then repeat.
    pub fn blobs(&self) -> impl Iterator<Item = Blob> {
        let pages = self.pages.iter().map(|page| page.blob);
        let mips = self.textures.iter().flat_map(|texture| texture.mips.iter().copied());
        let voxels = self.meshes.iter().flat_map(|mesh| mesh.voxels.iter().map(|v| v.blob));
        pages.chain(mips).chain(voxels)
    }

    /// The first mesh of this name.
    pub fn find_mesh(&self, name: &str) -> Option<MeshId> {
        self.meshes.iter().position(|mesh| mesh.name == name).map(|i| MeshId(i as u32))
    }

    /// The first material of this name.
    pub fn find_material(&self, name: &str) -> Option<MaterialId> {
        self.materials.iter().position(|m| m.name == name).map(|i| MaterialId(i as u32))
    }
}
