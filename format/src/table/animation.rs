//! Skins, clips, and the bounds of skinned clusters.

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::{Aabb, Cone, GeometryId, List, Matrix, NodeId, SkinId, Text};

tables! {
    /// The joints that deform a mesh.
    #[derive(Default)]
    pub struct Skin {
        /// The glTF name.
        pub name: Text,
        /// The glTF extras.
        pub extras: Text,
        /// Indexed by a vertex's influences.
        pub joints: List<Joint>,
    }

    /// An animation.
    #[derive(Default)]
    pub struct Clip {
        /// The glTF name.
        pub name: Text,
        /// The glTF extras.
        pub extras: Text,
        /// What it moves.
        pub channels: List<Channel>,
    }

    /// The keyframes of one property of one node.
    pub struct Channel {
        /// The node.
        pub node: NodeId,
        /// The property.
        pub property: Property,
        /// What happens between keyframes.
        pub interpolation: Interpolation,
        /// Seconds, at least one, never falling.
        pub times: List<f32>,
        /// Per keyframe the value; for a cubic spline the in-tangent, the value and the out-tangent.
        pub values: List<f32>,
    }

    /// Bounds of a geometry's clusters under one skin, which hold in the default pose and through
    /// every clip of the pack, but not in blends or other poses.
    pub struct SkinBounds {
        /// The geometry.
        pub geometry: GeometryId,
        /// The skin.
        pub skin: SkinId,
        /// Indexed by the cluster's number, as [`Group::first_cluster`](crate::Group) counts.
        pub clusters: List<BoneBounds>,
        /// How much the clips grow the boxes.
        pub tightness: Tightness,
    }
}

records! {
    /// A bone.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct Joint {
        /// The node that moves it.
        pub node: NodeId,
        /// glTF's inverse bind matrix.
        pub joint_from_mesh: Matrix,
    }

    /// What a channel sets.
    #[derive(NoUninit, Eq, Hash)]
    #[repr(u32)]
    pub enum Property {
        /// Three floats.
        Translation,
        /// Four floats.
        Rotation,
        /// Three floats.
        Scale,
        /// One float per morph target.
        Weights,
        /// One float, which is zero while the node is hidden.
        Visible,
    }

    /// What happens between keyframes.
    #[derive(NoUninit, Eq, Hash)]
    #[repr(u32)]
    pub enum Interpolation {
        /// The earlier value holds.
        Step,
        /// Linear, or spherical for rotations.
        Linear,
        /// A cubic Hermite spline.
        CubicSpline,
    }

    /// A skinned cluster's bounds in the space of its main bone; 32 bytes. The bone's skinning
    /// matrix moves them to where the cluster is.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct BoneBounds {
        /// Holds the deformed and morphed vertices.
        pub bounds: Aabb,
        /// Holds the deformed face normals.
        pub cone: Cone,
        /// The joint with the highest summed weight.
        pub joint: u32,
    }

    /// The diagonals of main-bone boxes over those of the undeformed clusters.
    #[derive(Pod, Zeroable, Default)]
    #[repr(C)]
    pub struct Tightness {
        /// The median over the clusters.
        pub median: f32,
        /// The largest.
        pub worst: f32,
    }
}

impl Property {
    /// Whether it is part of the node's transform.
    pub fn moves_node(self) -> bool {
        matches!(self, Self::Translation | Self::Rotation | Self::Scale)
    }
}

impl Clip {
    /// The time of the last keyframe in seconds.
    pub fn duration(&self) -> f32 {
        let ends = self.channels.iter().filter_map(|channel| channel.times.last());
        ends.copied().fold(0.0, f32::max)
    }
}
