//! What all models of one scene of a pack share, so that posing one looks nothing up.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3};
use nanomesh_format::{FarField, NodeId, Pack, Placement, Pose, SceneGraph};

pub(super) struct Rig {
    pub pack: Arc<Pack>,
    /// Which of the pack's scenes.
    pub scene: usize,
    pub rest: Pose,
    /// Of that pose.
    pub hiding: Hiding,
    /// Model space is the pack's, from this point.
    pub anchor: DVec3,
    /// Each placed relative to its node. Those that are hidden at rest are among them.
    pub parts: Vec<Placement>,
    pub lit_nodes: Vec<NodeId>,
    /// Which of the pack's far fields stands in for the scene.
    pub far_field: Option<usize>,
}

/// Which nodes a pose hides.
#[derive(Clone, Default)]
pub(super) struct Hiding {
    /// As the pose has it.
    pub own: Vec<bool>,
    inherited: Vec<bool>,
}

impl Hiding {
    pub fn new(graph: &SceneGraph, own: &[bool]) -> Self {
        let mut inherited = own.to_vec();
        graph.hide_descendants(&mut inherited);
        Self { own: own.to_vec(), inherited }
    }

    pub fn hides(&self, node: NodeId) -> bool {
        self.inherited.get(node.index()) == Some(&true)
    }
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
        let (mut lit_nodes, rest) = (graph.scene_nodes(scene), Pose::rest(graph));
        let parts = graph.placements_of(&lit_nodes, &vec![Affine3A::IDENTITY; graph.nodes.len()]);
        lit_nodes.retain(|id| graph.nodes[id.index()].light.is_some());
        let far_field = pack
            .table()
            .far_fields
            .iter()
            .position(|it| it.mesh.is_none() && it.scene as usize == scene);
        Self {
            pack: pack.clone(),
            scene,
            hiding: Hiding::new(graph, &rest.hidden),
            rest,
            anchor: graph.anchor(scene),
            parts,
            lit_nodes,
            far_field,
        }
    }

    pub fn place_nodes(&self, pose: &Pose, model_from_nodes: &mut Vec<Affine3A>) {
        if self.anchor == DVec3::ZERO {
            return pose.place_nodes(self.graph(), model_from_nodes);
        }
        let (placed, back) =
            (pose.precise_world_from_nodes(self.graph()), DAffine3::from_translation(-self.anchor));
        *model_from_nodes = placed.into_iter().map(|node| (back * node).as_affine3a()).collect();
    }

    pub fn far_field(&self) -> Option<&FarField> {
        self.far_field.map(|index| &self.pack.table().far_fields[index])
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
