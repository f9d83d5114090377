//! The node tree, with its cameras and lights.

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::{Affine3A, Quat};
use rkyv::rancor::Failure;

use crate::{Aabb, CameraId, Clip, LightId, List, MeshId, NodeId, Optional, Skin, SkinId, Text};

tables! {
    /// Nodes and what moves them.
    #[derive(Default)]
    pub struct SceneGraph {
        /// Every node comes after its parent.
        pub nodes: List<Node>,
        /// The default scene first.
        pub scenes: List<Scene>,
        /// Skins.
        pub skins: List<Skin>,
        /// Animation clips.
        pub clips: List<Clip>,
    }

    /// Nodes that are shown together.
    #[derive(Default)]
    pub struct Scene {
        /// The glTF name.
        pub name: Text,
        /// The glTF extras.
        pub extras: Text,
        /// These and their descendants are shown, each once.
        pub roots: List<NodeId>,
        /// The tight world-space box of the source in its default pose.
        pub bounds: Aabb,
    }

    /// A place in the tree.
    #[derive(Default)]
    pub struct Node {
        /// The glTF name.
        pub name: Text,
        /// The glTF extras.
        pub extras: Text,
        /// The node that this one moves with.
        pub parent: Optional<NodeId>,
        /// Relative to the parent.
        pub transform: Transform,
        /// Where no clip moves the node, the file's matrix, which can hold a shear that `transform` cannot.
        pub matrix: Optional<Matrix>,
        /// What rounding to 32 bits took from the translation, in a file with
        /// [far](crate::FAR_FROM_ORIGIN) nodes.
        pub translation_residual: [f32; 3],
        /// The mesh drawn here.
        pub mesh: Optional<MeshId>,
        /// Deforms the mesh, which then ignores this node's transform.
        pub skin: Optional<SkinId>,
        /// The default weight of each of the mesh's morph targets.
        pub weights: List<f32>,
        /// Where not empty, the mesh is drawn at each of these, relative to the node.
        pub instances: List<Transform>,
        /// The camera here, looking along -Z.
        pub camera: Optional<CameraId>,
        /// The light here, shining along -Z.
        pub light: Optional<LightId>,
        /// Its mesh and light are not shown, nor those of its descendants.
        pub hidden: bool,
    }

    /// A camera.
    pub struct Camera {
        /// The glTF name.
        pub name: Text,
        /// The glTF extras.
        pub extras: Text,
        /// Its projection.
        pub lens: Lens,
    }

    /// A punctual light.
    pub struct Light {
        /// The glTF name.
        pub name: Text,
        /// The glTF extras.
        pub extras: Text,
        /// What it emits.
        pub emitter: Emitter,
    }
}

records! {
    /// Scale, then rotation, then translation.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct Transform {
        /// The translation.
        pub translation: [f32; 3],
        /// A unit quaternion, XYZW.
        pub rotation: [f32; 4],
        /// The scale along each axis.
        pub scale: [f32; 3],
    }

    /// An affine map.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct Matrix {
        /// The images of the three axes, then the translation.
        pub columns: [[f32; 3]; 4],
    }

    /// A camera's projection.
    #[derive(NoUninit)]
    #[repr(C)]
    pub struct Lens {
        /// Perspective or orthographic.
        pub kind: LensKind,
        /// The vertical field of view in radians, or half the height of an orthographic view.
        pub vertical: f32,
        /// Width over height, or zero to follow the viewport.
        pub aspect: f32,
        /// Distance of the near plane.
        pub near: f32,
        /// Distance of the far plane, which may be infinite.
        pub far: f32,
    }

    /// A kind of projection.
    #[derive(NoUninit, Eq)]
    #[repr(u32)]
    pub enum LensKind {
        /// Perspective.
        Perspective,
        /// Orthographic.
        Orthographic,
    }

    /// What a light emits.
    #[derive(NoUninit)]
    #[repr(C)]
    pub struct Emitter {
        /// Its shape.
        pub kind: LightKind,
        /// Linear colour.
        pub color: [f32; 3],
        /// Lux for a directional light, else candela.
        pub intensity: f32,
        /// Where a point or spot light ends, which may be infinite.
        pub range: f32,
        /// Radians from a spot's axis at which it starts to fade.
        pub inner_angle: f32,
        /// Radians from a spot's axis at which it ends.
        pub outer_angle: f32,
    }

    /// The shape of a light.
    #[derive(NoUninit, Eq)]
    #[repr(u32)]
    pub enum LightKind {
        /// Parallel rays.
        Directional,
        /// The same in all directions.
        Point,
        /// A cone.
        Spot,
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self { translation: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] }
    }
}

impl From<Transform> for Affine3A {
    #[inline]
    fn from(t: Transform) -> Self {
        let rotation = Quat::from_array(t.rotation);
        Self::from_scale_rotation_translation(t.scale.into(), rotation, t.translation.into())
    }
}

impl From<Matrix> for Affine3A {
    #[inline]
    fn from(matrix: Matrix) -> Self {
        Self::from_cols_array_2d(&matrix.columns)
    }
}

impl From<Affine3A> for Matrix {
    fn from(affine: Affine3A) -> Self {
        Self { columns: affine.to_cols_array_2d() }
    }
}

impl Node {
    /// Its place in its parent, were it to have `transform`. A matrix keeps its shear.
    #[inline]
    pub fn parent_from_node(&self, transform: Transform) -> Affine3A {
        let Some(matrix) = self.matrix.get().map(Affine3A::from) else { return transform.into() };
        if transform == self.transform {
            return matrix;
        }
        let shear = Affine3A::from(self.transform).matrix3.inverse() * matrix.matrix3;
        let posed = Affine3A::from(transform);
        if shear.is_finite() { Affine3A { matrix3: posed.matrix3 * shear, ..posed } } else { posed }
    }
}

impl twins::SceneGraph {
    /// Calls `read` with the graph as a pack would hold it, which [`Pose`](crate::Pose) works on.
    pub fn with_in_place<R>(&self, read: impl FnOnce(&SceneGraph) -> R) -> R {
        let bytes = rkyv::to_bytes::<Failure>(self).expect("the graph is under 2 GiB");
        read(rkyv::access::<_, Failure>(&bytes).expect("twins have the same layout"))
    }
}

impl SceneGraph {
    /// The nodes of a scene, parents first and hidden ones too; none where there is no such scene.
    pub fn scene_nodes(&self, scene: usize) -> Vec<NodeId> {
        let mut shown = vec![false; self.nodes.len()];
        for root in self.scenes.get(scene).into_iter().flat_map(|scene| scene.roots.iter()) {
            shown[root.index()] = true;
        }
        for (index, node) in self.nodes.iter().enumerate() {
            shown[index] |= node.parent.as_ref().is_some_and(|parent| shown[parent.index()]);
        }
        (0..self.nodes.len() as u32).map(NodeId).filter(|node| shown[node.index()]).collect()
    }

    /// Those of them that are not hidden in the default pose.
    pub fn visible_nodes(&self, scene: usize) -> Vec<NodeId> {
        let mut hidden = Vec::from_iter(self.nodes.iter().map(|node| node.hidden));
        self.hide_descendants(&mut hidden);
        self.scene_nodes(scene).into_iter().filter(|node| !hidden[node.index()]).collect()
    }

    /// Takes a flag for each node, and sets it below those that have it.
    pub fn hide_descendants(&self, hidden: &mut [bool]) {
        for (index, node) in self.nodes.iter().enumerate().take(hidden.len()) {
            hidden[index] |= node.parent.as_ref().is_some_and(|parent| hidden[parent.index()]);
        }
    }

    /// The first node of this name.
    pub fn find_node(&self, name: &str) -> Option<NodeId> {
        self.nodes.iter().position(|node| node.name == name).map(|i| NodeId(i as u32))
    }
}
