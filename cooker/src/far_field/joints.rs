//! The nodes that voxels follow: the joints of skins, and whatever a clip moves.

use glam::Affine3A;
use nanomesh_format::{Joint, NodeId, SceneGraph};

/// Numbers the nodes that move, as voxels come to need them.
#[derive(Default)]
pub(super) struct Joints {
    /// Per node, the nearest movable one among itself and its ancestors.
    leaders: Vec<Option<NodeId>>,
    /// Per node its number, or 0.
    numbers: Vec<usize>,
    used: Vec<NodeId>,
}

impl Joints {
    pub fn new(graph: &SceneGraph) -> Self {
        let mut leaders = vec![None; graph.nodes.len()];
        let channels = graph.clips.iter().flat_map(|clip| clip.channels.iter());
        let animated = channels.filter(|c| c.property.moves_node()).map(|c| c.node);
        let bones = graph.skins.iter().flat_map(|skin| skin.joints.iter().map(|joint| joint.node));
        animated.chain(bones).for_each(|node| leaders[node.index()] = Some(node));
        for (index, node) in graph.nodes.iter().enumerate() {
            leaders[index] =
                leaders[index].or(node.parent.as_ref().and_then(|p| leaders[p.index()]));
        }
        Self { numbers: vec![0; leaders.len()], leaders, used: Vec::new() }
    }

    /// The joint of what hangs from `node`; 0 where nothing moves it.
    pub fn of(&mut self, node: NodeId) -> u16 {
        let Some(&Some(leader)) = self.leaders.get(node.index()) else { return 0 };
        if self.numbers[leader.index()] == 0 {
            self.used.push(leader);
            self.numbers[leader.index()] = self.used.len();
        }
        self.numbers[leader.index()] as u16
    }

    /// The nodes that lead others, in rising order.
    pub fn movable(&self) -> Vec<NodeId> {
        let own = |(index, leader): (usize, &Option<NodeId>)| leader.filter(|l| l.index() == index);
        self.leaders.iter().enumerate().filter_map(own).collect()
    }

    /// Joint 1 and up. None where voxels cannot follow them: if they are too many, or the default
    /// pose flattens one, which leaves nothing to see of its meshes.
    pub fn finish(&self, nodes: &[Affine3A]) -> Option<Vec<Joint>> {
        let joint = |&node: &NodeId| {
            let inverse = nodes[node.index()].inverse();
            inverse.is_finite().then(|| Joint { node, joint_from_mesh: inverse.into() })
        };
        let joints: Option<Vec<_>> = self.used.iter().map(joint).collect();
        joints.filter(|joints| joints.len() < usize::from(u16::MAX))
    }
}
