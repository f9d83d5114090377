//! The triangles of meshes that are seen together, in one space.

use glam::{Affine3A, Vec3, Vec3A};
use nanomesh_format::owned::Material;
use nanomesh_format::{Aabb, MeshId, Pose, stretch};
use rayon::prelude::*;

use crate::geometry::TriangleTree;
use crate::source::{Primitive, Source};

/// Further instances of a mesh are looked at until they add this many times the source's triangles,
/// so that a forest takes no longer than its trees.
const INSTANCED_SHARE: usize = 1;
/// They may always add this many.
const INSTANCED_TRIANGLES: usize = 1 << 16;

/// A primitive in its place.
pub(super) struct Part<'a> {
    pub primitive: &'a Primitive,
    /// The indices of its geometry, and of it there.
    pub place: [usize; 2],
    pub material: &'a Material,
    /// Of its whole mesh, in the model's units.
    pub diagonal: f32,
    /// The most model units to a mesh unit.
    pub scale: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Face {
    /// Counter-clockwise from the front, under a mirror too.
    corners: [Vec3; 3],
    part: u32,
    pub triangle: u32,
}

#[derive(Default)]
pub(super) struct Model<'a> {
    parts: Vec<Part<'a>>,
    /// In the order that a [`TriangleTree`] wants.
    pub faces: Vec<Face>,
}

impl Face {
    #[inline]
    pub fn corners(&self) -> [Vec3A; 3] {
        [self.corners[0].into(), self.corners[1].into(), self.corners[2].into()]
    }

    pub fn normal(&self) -> Option<Vec3A> {
        let [a, b, c] = self.corners();
        (b - a).cross(c - a).try_normalize()
    }
}

/// Visits the default scene in its default pose, and then each mesh that is not in it.
pub(super) fn for_each(source: &Source, visit: impl Fn(&Model)) {
    let (table, mut scene) = (&source.table, Model::default());
    let triangles = |mesh: MeshId| {
        source.geometries[table.meshes[mesh.index()].geometry.index()].triangle_count()
    };
    let all: usize = source.geometries.iter().map(|geometry| geometry.triangle_count()).sum();
    let (mut spare, mut seen) =
        (INSTANCED_SHARE * all + INSTANCED_TRIANGLES, vec![false; source.geometries.len()]);
    let mut is_new = |mesh: MeshId| {
        !std::mem::replace(&mut seen[table.meshes[mesh.index()].geometry.index()], true)
    };
    table.graph.with_in_place(|graph| {
        let pose = Pose::rest(graph);
        let world_from_nodes = pose.world_from_nodes(graph);
        for placement in graph.placements(0, &world_from_nodes) {
            if !is_new(placement.mesh) {
                let Some(left) = spare.checked_sub(triangles(placement.mesh)) else { continue };
                spare = left;
            }
            let skin = placement.skin.iter().map(|skin| &graph.skins[skin.index()]);
            let joints =
                Vec::from_iter(skin.flat_map(|skin| skin.world_from_mesh(&world_from_nodes)));
            let weights = &pose.weights[placement.node.index()];
            scene.add(source, placement.mesh, &placement.world_from_mesh, weights, &joints);
        }
    });
    let visit = |model: Model| {
        if !model.faces.is_empty() {
            visit(&model.ordered());
        }
    };
    visit(scene);
    for mesh in (0..table.meshes.len() as u32).map(MeshId).filter(|&mesh| is_new(mesh)) {
        let mut alone = Model::default();
        alone.add(source, mesh, &Affine3A::IDENTITY, &[], &[]);
        visit(alone);
    }
}

impl<'a> Model<'a> {
    #[inline]
    pub fn part(&self, face: &Face) -> &Part<'a> {
        &self.parts[face.part as usize]
    }

    fn add(
        &mut self,
        source: &'a Source,
        mesh: MeshId,
        model_from_mesh: &Affine3A,
        weights: &[f32],
        joints: &[Affine3A],
    ) {
        let (mesh, first) = (&source.table.meshes[mesh.index()], self.parts.len());
        let (geometry, mut bounds) = (mesh.geometry.index(), Aabb::EMPTY);
        for (index, primitive) in source.geometries[geometry].primitives.iter().enumerate() {
            let place = |at| model_from_mesh.transform_point3(primitive.posed(at, weights, joints));
            let positions: Vec<Vec3> = (0..primitive.positions.len()).map(place).collect();
            bounds = bounds.union(Aabb::around(positions.iter().copied()));
            let joint =
                primitive.influences.first().and_then(|i| joints.get(usize::from(i[0].joint)));
            let whole = joint.map_or(*model_from_mesh, |joint| model_from_mesh * joint);
            let (part, mirrored) = (self.parts.len() as u32, whole.matrix3.determinant() < 0.0);
            self.faces.extend((0..).zip(&primitive.triangles).map(|(triangle, &[a, b, c])| {
                let corners = if mirrored { [a, c, b] } else { [a, b, c] };
                Face { corners: corners.map(|vertex| positions[vertex as usize]), part, triangle }
            }));
            self.parts.push(Part {
                primitive,
                place: [geometry, index],
                material: &source.table.materials[mesh.materials[primitive.slot as usize].index()],
                diagonal: 0.0,
                scale: stretch(&whole),
            });
        }
        self.parts[first..].iter_mut().for_each(|part| part.diagonal = bounds.size().length());
    }

    fn ordered(mut self) -> Self {
        let center = |(index, face): (usize, &Face)| {
            (face.corners.iter().sum::<Vec3>().into(), index as u32)
        };
        let mut centers: Vec<([f32; 3], u32)> =
            self.faces.par_iter().enumerate().map(center).collect();
        TriangleTree::order(&mut centers, |center| center.0);
        self.faces = centers.into_par_iter().map(|center| self.faces[center.1 as usize]).collect();
        self
    }
}
