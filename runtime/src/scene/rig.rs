//! What all models of one scene of a pack share, so that posing one looks nothing up.

use std::sync::Arc;

use glam::Affine3A;
use nanomesh_format::{NodeId, Pack, Placement, Pose, SceneGraph};

pub(super) struct Rig {
    pub pack: Arc<Pack>,
    /// Which of the pack's scenes.
    pub scene: usize,
    pub rest: Pose,
    /// Each placed relative to its node.
    pub parts: Vec<Placement>,
    pub lit_nodes: Vec<NodeId>,
}

/// Room that posing reuses.
#[derive(Default)]
pub(super) struct Scratch {
    pub pose: Option<Pose>,
    pub bones: Vec<Affine3A>,
}

impl Rig {
    pub fn new(pack: &Arc<Pack>, scene: usize) -> Self {
        let graph = &pack.table().graph;
        let mut lit_nodes = graph.scene_nodes(scene);
        lit_nodes.retain(|id| graph.nodes[id.index()].light.is_some());
        let parts = graph.placements(scene, &vec![Affine3A::IDENTITY; graph.nodes.len()]);
        Self { pack: pack.clone(), scene, rest: Pose::rest(graph), parts, lit_nodes }
    }

    pub fn graph(&self) -> &SceneGraph {
        &self.pack.table().graph
    }
}

/// A skinned mesh ignores its node, since its bones place it.
pub(super) fn model_from_mesh(part: &Placement, model_from_nodes: &[Affine3A]) -> Affine3A {
    match part.skin {
        Some(_) => part.world_from_mesh,
        None => model_from_nodes[part.node.index()] * part.world_from_mesh,
    }
}
