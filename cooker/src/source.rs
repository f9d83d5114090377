//! An asset as import hands it to the later stages: decoded, in range and finite.

use glam::{Vec2, Vec3, Vec4};
use nanomesh_format::owned::Table;
use nanomesh_format::page::Influences;

use crate::fingerprint::Digest;
use crate::textures::Usage;

/// An imported glTF file.
#[derive(Clone, Debug)]
pub struct Source {
    /// The triangles, in the order of the pack's geometries.
    pub geometries: Vec<SourceGeometry>,
    /// The pack's table without geometries, pages and textures.
    pub table: Table,
    /// What was left out, or will be drawn otherwise than the file says.
    pub warnings: Vec<String>,
    pub(crate) images: Vec<SourceImage>,
    /// What the maps of the table's materials index until the textures are cooked.
    pub(crate) textures: Vec<SourceTexture>,
}

/// An image file, not yet decoded.
#[derive(Clone, Debug)]
pub(crate) struct SourceImage {
    /// Names it in messages.
    pub label: String,
    pub file: Vec<u8>,
    pub digest: Digest,
    pub size: [u32; 2],
}

impl SourceImage {
    pub fn texels(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }
}

/// One use of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SourceTexture {
    pub image: usize,
    pub usage: Usage,
}

/// The triangles of one or more glTF meshes that differ only in their materials.
#[derive(Clone, Debug, Default)]
pub struct SourceGeometry {
    /// The parts, which are simplified together.
    pub primitives: Vec<Primitive>,
}

/// Triangles of one material. Each stream is empty or has a value per position.
#[derive(Clone, Debug, Default)]
pub struct Primitive {
    /// Indexes the mesh's materials. Primitives of one slot and the same streams share clusters.
    pub slot: u32,
    /// Counter-clockwise indices. Degenerate triangles and unused vertices are allowed.
    pub triangles: Vec<[u32; 3]>,
    /// Positions, each coordinate under 1e18 in size.
    pub positions: Vec<Vec3>,
    /// Unit normals. Without them the primitive is shaded flat.
    pub normals: Vec<Vec3>,
    /// Unit tangents, with the bitangent's sign in W.
    pub tangents: Vec<Vec4>,
    /// Two sets of texture coordinates.
    pub uvs: [Vec<Vec2>; 2],
    /// Linear colours and alpha.
    pub colors: Vec<Vec4>,
    /// Skin influences: heaviest first, each joint once, summing to 65535, unused ones all zero.
    pub influences: Vec<Influences>,
    /// Morph targets.
    pub morphs: Vec<Morph>,
}

/// What a morph target adds at weight one. Each stream is empty or has a value per position.
#[derive(Clone, Debug, Default)]
pub struct Morph {
    /// Added to positions.
    pub positions: Vec<Vec3>,
    /// Added to normals.
    pub normals: Vec<Vec3>,
}

impl SourceGeometry {
    /// The number of triangles, degenerate ones included.
    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.triangles.len()).sum()
    }
}
