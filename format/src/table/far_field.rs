//! Voxels that stand in for triangles far away.

use crate::{GeometryId, Joint, List, MeshId, NodeId, Optional};

tables! {
    /// Stands in for a mesh, or for all the meshes of a scene, where they are small on the screen.
    pub struct FarField {
        /// Its levels of voxels, in the space of the mesh or scene in its default pose. Its groups
        /// share one sphere, and those of a level one error.
        pub geometry: GeometryId,
        /// The mesh that it stands in for; without one, the scene.
        pub mesh: Optional<MeshId>,
        /// Indexes [`SceneGraph::scenes`](crate::SceneGraph), where there is no mesh.
        pub scene: u32,
        /// The selection error of its finest level. Where that is too coarse, triangles are drawn.
        pub error: f32,
        /// What moves its voxels, after joint 0, which stands still. Empty where nothing moves.
        pub joints: List<Joint>,
        /// In rising order, the nodes that may leave their default pose while it stands in.
        pub movable: List<NodeId>,
    }
}
