//! From source triangles to cluster hierarchies in pages.

mod settings;

use nanomesh_format::{CutCluster, GeometryId, PackWriter, SceneGraph, Table};
pub use settings::{GeometrySettings, LodTarget, MergeCoefficient, Partitioner, SettingError, Weights};

use crate::source::SourceGeometry;

/// How the geometries are used, which decides the poses that they must hold in.
#[derive(Clone, Copy)]
pub struct Rig<'a> {
    /// The nodes, skins and clips.
    pub graph: &'a SceneGraph,
    /// The geometry of each mesh that the nodes name.
    pub mesh_geometries: &'a [GeometryId],
}

/// Hierarchies and their compressed pages.
pub struct CookedGeometry {}

/// Cooks all the geometries of a pack on the current rayon pool. `progress` is told of finished
/// work in source triangles, which add up to all of them.
pub fn cook(_: &[SourceGeometry], _: Rig, _: &GeometrySettings, _progress: &(dyn Fn(u64) + Sync)) -> CookedGeometry {
    todo!()
}

impl CookedGeometry {
    /// The coarsest cut of a geometry that is within `error` of the source.
    pub fn cut(&self, _: GeometryId, _error: f32) -> Vec<CutCluster> {
        todo!()
    }

    /// Adds the pages to `writer`, and fills the table's geometries, pages and skin bounds.
    pub fn store(self, _: &mut PackWriter, _: &mut Table) {
        todo!()
    }
}
