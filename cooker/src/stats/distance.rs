//! What the default scene costs far away.

use nanomesh_format::{FarField, GeometryId, Pose, Table, stretch};
use rustc_hash::FxHashMap;

use super::model::Primitives;
use crate::far_field::cut_size;

pub(super) fn primitives(table: &Table) -> Primitives {
    let Some(scene) = table.graph.scenes.first() else { return Primitives::default() };
    let placements =
        table.graph.placements(0, &Pose::rest(&table.graph).world_from_nodes(&table.graph));
    let of_scene = table.far_fields.iter().find(|far| far.mesh.is_none() && far.scene == 0);
    let of_meshes: FxHashMap<_, _> =
        table.far_fields.iter().filter_map(|far| Some((*far.mesh.as_ref()?, far))).collect();
    let cut = |id: GeometryId, error: f32| {
        let geometry = &table.geometries[id.index()];
        cut_size(&geometry.groups, &geometry.levels, error)
    };
    let voxels = |far: Option<&FarField>, error: f32| {
        far.filter(|far| far.error <= error).map(|far| cut(far.geometry, error))
    };
    let at = |pixels: f32| {
        let error = scene.bounds.size().length() / pixels;
        let parts = placements.iter().map(|placement| {
            let error = error / stretch(&placement.world_from_mesh);
            let triangles = || cut(table.meshes[placement.mesh.index()].geometry, error);
            voxels(of_meshes.get(&placement.mesh).copied(), error).unwrap_or_else(triangles)
        });
        voxels(of_scene, error).unwrap_or_else(|| parts.sum()).round() as u64
    };
    Primitives { px128: at(128.0), px32: at(32.0), px8: at(8.0) }
}
