//! What a far field stands in for: placed primitives, flattened into one space.

use glam::{Affine3A, Vec3, Vec3A};
use nanomesh_format::owned::Table;
use nanomesh_format::{Aabb, MeshId, NodeId, Placement, SceneGraph, mirrors};

use super::joints::Joints;
use super::paint::Point;
use crate::source::{SourceGeometry, normal_matrix};
use crate::voxels::{Painted, Thumbnail};

/// The glTF as the far field reads it.
#[derive(Clone, Copy)]
pub(super) struct Asset<'a> {
    pub table: &'a Table,
    pub graph: &'a SceneGraph,
    pub geometries: &'a [SourceGeometry],
    /// Where each node is in the default pose.
    pub nodes: &'a [Affine3A],
    /// Indexed by texture.
    pub thumbnails: &'a [Option<Thumbnail>],
}

/// A placed primitive in the default pose.
pub(super) struct Part<'a> {
    pub paint: Painted<'a>,
    pub positions: Vec<Vec3A>,
    /// Empty where the primitive is shaded flat.
    pub normals: Vec<Vec3A>,
    /// The joint of each vertex, or one for all.
    joints: Vec<u16>,
    /// Its placement or its skin turns the winding around.
    pub mirrored: bool,
}

pub(super) struct Subject<'a> {
    pub parts: Vec<Part<'a>>,
    /// Positions count from the lowest corner of this box, in units of its diagonal.
    pub bounds: Aabb,
}

/// One mesh by itself, as a placement.
pub(super) fn alone(mesh: MeshId) -> Placement {
    Placement { node: NodeId(u32::MAX), mesh, skin: None, world_from_mesh: Affine3A::IDENTITY }
}

impl<'a> Subject<'a> {
    pub fn new(asset: Asset<'a>, placements: &[Placement], joints: &mut Joints) -> Self {
        let mut parts = Vec::new();
        for placement in placements {
            let mesh = &asset.table.meshes[placement.mesh.index()];
            for primitive in &asset.geometries[mesh.geometry.index()].primitives {
                let material =
                    &asset.table.materials[mesh.materials[primitive.slot as usize].index()];
                let paint = Painted::new(primitive, material, asset.thumbnails);
                parts.push(Part::new(asset.graph, asset.nodes, placement, paint, joints));
            }
        }
        let corners = parts.iter().flat_map(|part| {
            part.paint
                .primitive
                .triangles
                .as_flattened()
                .iter()
                .map(|&v| part.positions[v as usize].into())
        });
        let bounds = Aabb::around(corners);
        let (origin, scale) = (Vec3A::from(bounds.min), bounds.size().length().recip());
        for position in parts.iter_mut().flat_map(|part| &mut part.positions) {
            *position = (*position - origin) * scale;
        }
        Self { parts, bounds }
    }

    /// The highest corner of the box, in the units of the positions.
    pub fn size(&self) -> Vec3A {
        self.bounds.size().normalize_or_zero().into()
    }
}

impl<'a> Part<'a> {
    fn new(
        graph: &SceneGraph,
        nodes: &[Affine3A],
        placement: &Placement,
        paint: Painted<'a>,
        joints: &mut Joints,
    ) -> Self {
        let primitive = paint.primitive;
        let weights = graph.nodes.get(placement.node.index()).map_or(&[][..], |node| &node.weights);
        let skin = placement.skin.filter(|_| !primitive.influences.is_empty());
        let skin = skin.map(|skin| &graph.skins[skin.index()]);
        let bones = Vec::from_iter(skin.iter().flat_map(|skin| skin.world_from_mesh(nodes)));
        let joints = if let Some(skin) = skin {
            let heaviest = primitive.influences.iter().map(|all| usize::from(all[0].joint));
            heaviest.map(|joint| joints.of(skin.joints[joint].node)).collect()
        } else {
            vec![if placement.skin.is_some() { 0 } else { joints.of(placement.node) }]
        };
        let (map, turn) = (placement.world_from_mesh, normal_matrix(&placement.world_from_mesh));
        let place = |at| map.transform_point3a(primitive.posed(at, weights, &bones).into());
        let face = |at| (turn * primitive.posed_normal(at, weights, &bones)).normalize_or_zero();
        let positions = (0..primitive.positions.len()).map(place).collect();
        let normals = (0..primitive.normals.len()).map(face).collect();
        let mirrored = (map.matrix3.determinant() < 0.0) != mirrors(&bones);
        Self { paint, positions, normals, joints, mirrored }
    }

    pub fn point(&self, corners: [u32; 3], weights: Vec3) -> Point<'_> {
        Point { on: &self.paint, corners, weights }
    }

    pub fn joint(&self, vertex: u32) -> u16 {
        *self.joints.get(vertex as usize).unwrap_or(&self.joints[0])
    }

    #[inline]
    pub fn corners(&self, [a, b, c]: [u32; 3]) -> [Vec3A; 3] {
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }
}
