//! The table: everything in a pack that is used in place.
//!
//! Readers get these types from [`Pack::table`](crate::Pack::table), and a writer fills their twins
//! in [`owned`]. Records and ids are the same type on both sides. Every `extras` is the glTF's JSON
//! text, or empty.

mod animation;
mod far_field;
mod geometry;
mod in_place;
mod material;
mod scene;
mod texture;
mod v1;
mod validate;

pub use animation::*;
pub use far_field::*;
pub use geometry::*;
pub use in_place::{InPlace, List, Optional, Text};
pub use material::*;
pub use scene::*;
pub use texture::*;
pub(crate) use v1::upgrade as upgrade_v1;
pub(crate) use validate::validate;

/// The table's structs as a writer fills them, for [`PackWriter`](crate::PackWriter).
/// [`InPlace::copied_out`] makes them from those of an open pack.
pub mod owned {
    pub use super::animation::twins::{Channel, Clip, Skin, SkinBounds};
    pub use super::far_field::twins::FarField;
    pub use super::geometry::twins::{Geometry, Mesh, Page};
    pub use super::material::twins::Material;
    pub use super::scene::twins::{Camera, Light, Node, Scene, SceneGraph};
    pub use super::texture::twins::Texture;
    pub use super::twins::Table;
}

use bytemuck::{Pod, Zeroable};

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
    /// Indexes [`Table::variants`].
    VariantId,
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
    /// Compressed bytes after the table.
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

tables! {
    /// All that one glTF file became, but for the blobs.
    #[derive(Default)]
    pub struct Table {
        /// The glTF's copyright notice.
        pub copyright: Text,
        /// The extras of the glTF as a whole.
        pub extras: Text,
        /// Nodes, scenes, skins and clips.
        pub graph: SceneGraph,
        /// Geometries with materials.
        pub meshes: List<Mesh>,
        /// Cluster hierarchies, which meshes may share. Those of the far fields come last.
        pub geometries: List<Geometry>,
        /// Root pages first; every page comes after those that it depends on.
        pub pages: List<Page>,
        /// Cluster bounds of each geometry and skin that a node pairs.
        pub skin_bounds: List<SkinBounds>,
        /// Materials.
        pub materials: List<Material>,
        /// Textures.
        pub textures: List<Texture>,
        /// Cameras.
        pub cameras: List<Camera>,
        /// Punctual lights.
        pub lights: List<Light>,
        /// What stands in for scenes and meshes far away.
        pub far_fields: List<FarField>,
        /// The names of the sets of materials that its meshes can change into.
        pub variants: List<Text>,
    }
}

impl Table {
    /// Every blob that the table names. Meshes may share voxel blobs, which then repeat.
    pub fn blobs(&self) -> impl Iterator<Item = Blob> {
        let pages = self.pages.iter().map(|page| page.blob);
        let mips = self.textures.iter().flat_map(|texture| texture.mips.iter().copied());
        let voxels = self.meshes.iter().flat_map(|mesh| mesh.voxels.iter().map(|v| v.blob));
        pages.chain(mips).chain(voxels)
    }

    /// The geometries that hold triangles, which are all but those of the far fields.
    pub fn mesh_geometries(&self) -> &[Geometry] {
        &self.geometries[..self.geometries.len() - self.far_fields.len()]
    }

    /// The first mesh of this name.
    pub fn find_mesh(&self, name: &str) -> Option<MeshId> {
        self.meshes.iter().position(|mesh| mesh.name == name).map(|i| MeshId(i as u32))
    }

    /// The first material of this name.
    pub fn find_material(&self, name: &str) -> Option<MaterialId> {
        self.materials.iter().position(|m| m.name == name).map(|i| MaterialId(i as u32))
    }

    /// The first variant of this name.
    pub fn find_variant(&self, name: &str) -> Option<VariantId> {
        self.variants.iter().position(|variant| variant == name).map(|i| VariantId(i as u32))
    }
}
