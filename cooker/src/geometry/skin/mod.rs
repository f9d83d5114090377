//! What deformation asks of the cooker: poses to simplify for, and bounds that hold in motion.

mod bounds;
mod motion;
mod poses;

use nanomesh_format::{GeometryId, NodeId, SceneGraph, SkinId};

pub(super) use bounds::{describe, main_bone_bounds};
pub(super) use poses::{Posed, Poses};

/// The nodes that draw each geometry.
pub(super) fn users(
    graph: &SceneGraph,
    mesh_geometries: &[GeometryId],
    geometries: usize,
) -> Vec<Vec<NodeId>> {
    let mut users = vec![Vec::new(); geometries];
    for (index, node) in (0..).zip(graph.nodes.iter()) {
        if let Some(mesh) = node.mesh.as_ref() {
            users[mesh_geometries[mesh.index()].index()].push(NodeId(index));
        }
    }
    users
}

/// The distinct skins of `nodes`.
pub(super) fn skins(graph: &SceneGraph, nodes: &[NodeId]) -> Vec<SkinId> {
    let mut skins: Vec<SkinId> =
        nodes.iter().filter_map(|node| graph.nodes[node.index()].skin.as_ref().copied()).collect();
    skins.sort_unstable();
    skins.dedup();
    skins
}
