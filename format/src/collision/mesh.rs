//! A cut as one indexed mesh.

use std::collections::HashMap;

use glam::{Affine3A, Vec3};

use crate::cut::Selection;
use crate::page::Cluster;
use crate::{CutCluster, GeometryId, Group, Pack, PackError, PageId};

/// Triangles for a physics engine. Vertices are welded by position, across clusters, materials and
/// seams, so the mesh is closed wherever its source is.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CollisionMesh {
    /// Each is used by a triangle.
    pub positions: Vec<Vec3>,
    /// Counter-clockwise, each of three different vertices.
    pub triangles: Vec<[u32; 3]>,
    /// Per triangle, an index into [`Mesh::materials`](crate::Mesh).
    pub slots: Vec<u32>,
}

impl CollisionMesh {
    /// Welds clusters, such as those of a cut that have been [deformed](Cluster::deform).
    pub fn weld(clusters: impl IntoIterator<Item = Cluster>) -> Self {
        let (mut mesh, mut vertices) = (Self::default(), HashMap::new());
        for cluster in clusters {
            for corners in cluster.corners().filter(|[a, b, c]| a != b && b != c && c != a) {
                mesh.triangles.push(corners.map(|corner| {
                    // Adding zero makes the two zeros one.
                    *vertices.entry((corner + 0.0).to_array().map(f32::to_bits)).or_insert_with(
                        || {
                            mesh.positions.push(corner);
                            mesh.positions.len() as u32 - 1
                        },
                    )
                }));
                mesh.slots.push(cluster.slot);
            }
        }
        mesh
    }

    /// Moves it into another space. Fronts stay fronts under a mirror.
    pub fn transform(&mut self, to_from: &Affine3A) {
        self.positions.iter_mut().for_each(|it| *it = to_from.transform_point3(*it));
        if to_from.matrix3.determinant() < 0.0 {
            self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
    }
}

impl Pack {
    /// The coarsest cut of a geometry that is within `error` of the source, in mesh units. An error
    /// of zero gives the source.
    pub fn cut_within(
        &self,
        geometry: GeometryId,
        error: f32,
    ) -> Result<Vec<CutCluster>, PackError> {
        self.cut(geometry, coarser_than(error))
    }

    /// The pages that [`Self::cut_within`] reads.
    pub fn pages_within(&self, geometry: GeometryId, error: f32) -> Vec<PageId> {
        let groups = &self.table().geometries[geometry.index()].groups;
        Selection::new(groups, coarser_than(error)).by_page.into_keys().collect()
    }

    /// [That cut](Self::cut_within) as one mesh, undeformed.
    pub fn collision_mesh(
        &self,
        geometry: GeometryId,
        error: f32,
    ) -> Result<CollisionMesh, PackError> {
        Ok(CollisionMesh::weld(self.cut_within(geometry, error)?.into_iter().map(|it| it.cluster)))
    }
}

/// An error that is NaN counts as zero.
pub(super) fn coarser_than(error: f32) -> impl Fn(usize, &Group) -> bool {
    move |_, group| group.geometric_error > error.max(0.0)
}
