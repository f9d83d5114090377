//! An asset as import hands it to the later stages: decoded, in range and finite.

use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec3A, Vec4};
use nanomesh_format::owned::{Mesh, Table};
use nanomesh_format::page::{Influence, Influences, Morphed};
use nanomesh_format::{MaterialId, Placement, Pose, SceneGraph};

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
    /// The most that a map's transform enlarges each set, which the cooker measures after the import.
    pub uv_stretch: [f32; 2],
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
    /// Added to each [`Morphed`] attribute.
    pub attributes: [Vec<Vec4>; Morphed::ALL.len()],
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
    /// Whether any morph target changes an attribute.
    pub(crate) fn morphs_change(&self, attribute: Morphed) -> bool {
        self.morphs.iter().any(|morph| !morph.attributes[attribute as usize].is_empty())
    }

    /// Each material that it may have in `mesh`, by default or in a variant.
    pub(crate) fn materials<'a>(
        &self,
        mesh: &'a Mesh,
    ) -> impl Iterator<Item = MaterialId> + use<'a> {
        let slot = self.slot;
        let others = mesh.variants.iter().filter(move |it| it.slot == slot).map(|it| it.material);
        others.chain([mesh.materials[slot as usize]])
    }

    /// A vertex's position under morph `weights`, and under skinning matrices if there are any.
    #[inline]
    pub(crate) fn posed(&self, vertex: usize, weights: &[f32], joints: &[Affine3A]) -> Vec3 {
        let point =
            self.positions[vertex] + self.morphed(vertex, weights, |morph| &morph.positions);
        self.skinning(vertex, joints).map_or(point, |map| map.transform_point3(point))
    }

    /// The same for its normal, which is then of any length.
    #[inline]
    pub(crate) fn posed_normal(
        &self,
        vertex: usize,
        weights: &[f32],
        joints: &[Affine3A],
    ) -> Vec3A {
        let normal = self.normals[vertex] + self.morphed(vertex, weights, |morph| &morph.normals);
        let normal = Vec3A::from(normal);
        self.skinning(vertex, joints).map_or(normal, |map| normal_matrix(&map) * normal)
    }

    #[inline]
    fn morphed(&self, vertex: usize, weights: &[f32], stream: fn(&Morph) -> &Vec<Vec3>) -> Vec3 {
        let morphs = self.morphs.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
        morphs.filter_map(|(morph, &weight)| Some(*stream(morph).get(vertex)? * weight)).sum()
    }

    #[inline]
    fn skinning(&self, vertex: usize, joints: &[Affine3A]) -> Option<Affine3A> {
        let influences = self.influences.get(vertex).filter(|_| !joints.is_empty())?;
        Some(Influence::blend(influences, joints))
    }
}

/// What turns the normals of a surface that `map` moves.
pub(crate) fn normal_matrix(map: &Affine3A) -> Mat3A {
    map.matrix3.inverse().transpose()
}

impl Source {
    /// Per material, the primitives that may have it.
    pub(crate) fn users(&self) -> Vec<Vec<&Primitive>> {
        let mut users = vec![Vec::new(); self.table.materials.len()];
        for mesh in &self.table.meshes {
            for primitive in &self.geometries[mesh.geometry.index()].primitives {
                primitive.materials(mesh).for_each(|it| users[it.index()].push(primitive));
            }
        }
        users
    }

    /// Where `pose` puts every vertex of the default scene. `graph` is the table's, or a pack's.
    pub fn vertices(&self, graph: &SceneGraph, pose: &Pose) -> Vec<Vec3> {
        let (nodes, mut vertices) = (pose.world_from_nodes(graph), Vec::new());
        for Placement { node, mesh, skin, world_from_mesh } in graph.placements(0, &nodes) {
            let skin = skin.iter().map(|skin| &graph.skins[skin.index()]);
            let joints = Vec::from_iter(skin.flat_map(|skin| skin.world_from_mesh(&nodes)));
            let geometry = &self.geometries[self.table.meshes[mesh.index()].geometry.index()];
            for part in &geometry.primitives {
                let posed = |at| part.posed(at, &pose.weights[node.index()], &joints);
                let places = (0..part.positions.len()).map(posed);
                vertices.extend(places.map(|place| world_from_mesh.transform_point3(place)));
            }
        }
        vertices
    }
}

impl SourceGeometry {
    /// The number of triangles, degenerate ones included.
    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.triangles.len()).sum()
    }
}
