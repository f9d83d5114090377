//! An asset as import hands it to the later stages: decoded, in range and finite.

use glam::{Affine3A, Vec2, Vec3, Vec4};
use nanomesh_format::owned::Table;
use nanomesh_format::page::{Influence, Influences};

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
    /// What the settings may call it: its name, its URI and, last, its index.
    pub names: Vec<String>,
    /// It has no file of its own.
    pub is_embedded: bool,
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
    /// The room between other layers, which the cooker measures after the import.
    pub clearances: Vec<Clearance>,
}

/// How far a surface may move along its normal before it nears another layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clearance {
    /// How far it may sink; negative once it has gone too far.
    pub below: f32,
    /// How far it may rise.
    pub above: f32,
}

/// What a morph target adds at weight one. Each stream is empty or has a value per position.
#[derive(Clone, Debug, Default)]
pub struct Morph {
    /// Added to positions.
    pub positions: Vec<Vec3>,
    /// Added to normals.
    pub normals: Vec<Vec3>,
}

impl Clearance {
    pub(crate) const FREE: Self = Self { below: f32::INFINITY, above: f32::INFINITY };

    pub(crate) fn min(self, other: Self) -> Self {
        Self { below: self.below.min(other.below), above: self.above.min(other.above) }
    }

    pub(crate) fn scaled(self, scale: f32) -> Self {
        Self { below: self.below * scale, above: self.above * scale }
    }

    /// What is left once the surface has risen by so much.
    pub(crate) fn after(self, rise: f32) -> Self {
        Self { below: self.below + rise, above: self.above - rise }
    }
}

impl Primitive {
    /// A vertex's position under morph `weights`, and under skinning matrices if there are any.
    pub(crate) fn posed(&self, vertex: usize, weights: &[f32], joints: &[Affine3A]) -> Vec3 {
        let morphs = self.morphs.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
        let deltas =
            morphs.filter_map(|(morph, &weight)| Some(*morph.positions.get(vertex)? * weight));
        let point = self.positions[vertex] + deltas.sum::<Vec3>();
        match self.influences.get(vertex).filter(|_| !joints.is_empty()) {
            Some(influences) => Influence::blend(influences, joints).transform_point3(point),
            None => point,
        }
    }
}

impl SourceGeometry {
    /// The number of triangles, degenerate ones included.
    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.triangles.len()).sum()
    }
}
