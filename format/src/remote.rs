//! Scenes that lie far from their origin, as georeferenced ones do.

use glam::{DAffine3, DVec3, Vec3};

use crate::{Pose, Scene, SceneGraph};

/// From here on, a step of a 32-bit coordinate is half a thousandth of a unit or more.
pub const FAR_FROM_ORIGIN: f32 = 4096.0;

impl Scene {
    /// Whether it is far from its origin, and much farther than it is large. Its nodes must then be
    /// placed with [`Pose::precise_world_from_nodes`].
    pub fn is_remote(&self) -> bool {
        let distance = self.bounds.center().abs().max_element();
        !self.bounds.is_empty()
            && distance > FAR_FROM_ORIGIN.max(4.0 * self.bounds.size().max_element())
    }
}

impl SceneGraph {
    /// A point from which 32 bits suffice for a scene. That is zero unless it is remote, and then the
    /// first node that lies near it, or its middle.
    pub fn anchor(&self, scene: usize) -> DVec3 {
        let Some(Scene { bounds, .. }) = self.scenes.get(scene).filter(|it| it.is_remote()) else {
            return DVec3::ZERO;
        };
        let (middle, placed) =
            (bounds.center().as_dvec3(), Pose::rest(self).precise_world_from_nodes(self));
        let reach = f64::from(bounds.size().length()) + 1.0;
        let mut points =
            self.scene_nodes(scene).into_iter().map(|node| placed[node.index()].translation);
        points.find(|point| point.distance(middle) < reach).unwrap_or(middle)
    }
}

impl Pose {
    /// [`world_from_nodes`](Self::world_from_nodes) in 64 bits. A node that is where the file put it
    /// has the file's own digits.
    pub fn precise_world_from_nodes(&self, graph: &SceneGraph) -> Vec<DAffine3> {
        let mut world = Vec::<DAffine3>::with_capacity(graph.nodes.len());
        for (node, &transform) in graph.nodes.iter().zip(&self.transforms) {
            let rounded = node.parent_from_node(transform);
            let mut local = rounded.as_daffine3();
            if <[f32; 3]>::from(rounded.translation) == node.transform.translation {
                local.translation += Vec3::from(node.translation_residual).as_dvec3();
            }
            world.push(node.parent.as_ref().map_or(local, |parent| world[parent.index()] * local));
        }
        world
    }
}
