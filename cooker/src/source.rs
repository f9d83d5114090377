//! Triangles as import hands them to the later stages: decoded, in range and finite.

use glam::{Vec2, Vec3, Vec4};
use nanomesh_format::page::Influences;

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
