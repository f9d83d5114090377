//! The table of format version 1, which is rewritten as today's when a pack is opened.
//!
//! The layouts here never change. A field that a struct has gained since is listed after its
//! `with`, beside the value that it takes in an old pack. Records are shared with today's table
//! until one changes; its old layout then joins this list.

use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;

use crate::{
    Aabb, AlphaMode, Blob, BoneBounds, BvhNode, CameraId, Digest, Emitter, GeometryId,
    GeometryInfo, Group, GroupRef, InPlace, Interpolation, Joint, Lens, Level, LightId, List, Map,
    MapKind, MaterialId, Matrix, MeshId, NodeId, Optional, PageId, PageInfo, Property, SkinId,
    Text, TextureInfo, Tightness, Transform, VoxelLevel,
};

/// The bytes of today's table for those of a version 1 table.
pub(crate) fn upgrade(bytes: &[u8]) -> Result<AlignedVec, Failure> {
    rkyv::to_bytes(&rkyv::access::<Table, Failure>(bytes)?.copied_out())
}

macro_rules! frozen {
    ($(
        $name:ident { $($field:ident: $type:ty),* $(,)? }
        $(with { $($added:ident: $value:expr),* $(,)? })?;
    )*) => {$(
        #[derive(rkyv::bytecheck::CheckBytes)]
        #[bytecheck(crate = rkyv::bytecheck)]
        #[repr(C)]
        struct $name { $($field: $type,)* }

        impl InPlace for $name {
            type Owned = <crate::$name as InPlace>::Owned;

            fn copied_out(&self) -> Self::Owned {
                Self::Owned { $($field: self.$field.copied_out(),)* $($($added: $value,)*)? }
            }
        }
    )*};
}

frozen! {
    Table {
        copyright: Text, extras: Text, graph: SceneGraph, meshes: List<Mesh>,
        geometries: List<Geometry>, pages: List<Page>, skin_bounds: List<SkinBounds>,
        materials: List<Material>, textures: List<Texture>, cameras: List<Camera>,
        lights: List<Light>,
    } with { far_fields: Vec::new(), variants: Vec::new() };

    SceneGraph { nodes: List<Node>, scenes: List<Scene>, skins: List<Skin>, clips: List<Clip> };
    Node {
        name: Text, extras: Text, parent: Optional<NodeId>, transform: Transform,
        matrix: Optional<Matrix>, mesh: Optional<MeshId>, skin: Optional<SkinId>,
        weights: List<f32>, instances: List<Transform>, camera: Optional<CameraId>,
        light: Optional<LightId>,
    } with { translation_residual: [0.0; 3], hidden: false };
    Scene { name: Text, extras: Text, roots: List<NodeId>, bounds: Aabb };
    Camera { name: Text, extras: Text, lens: Lens };
    Light { name: Text, extras: Text, emitter: Emitter };

    Mesh {
        name: Text, extras: Text, geometry: GeometryId, materials: List<MaterialId>,
        morph_names: List<Text>, voxels: List<VoxelLevel>,
    } with { variants: Vec::new() };
    Geometry {
        info: GeometryInfo, groups: List<Group>, bvh: List<BvhNode>, levels: List<Level>,
        joint_bounds: List<Aabb>, morph_reach: List<f32>,
    };
    Page {
        blob: Blob, info: PageInfo, root: bool, groups: List<GroupRef>, dependencies: List<PageId>,
    };

    Skin { name: Text, extras: Text, joints: List<Joint> };
    Clip { name: Text, extras: Text, channels: List<Channel> };
    Channel {
        node: NodeId, property: Property, interpolation: Interpolation, times: List<f32>,
        values: List<f32>,
    };
    SkinBounds {
        geometry: GeometryId, skin: SkinId, clusters: List<BoneBounds>, tightness: Tightness,
    };

    Material {
        name: Text, extras: Text, factors: Factors, alpha_mode: AlphaMode, double_sided: bool,
        unlit: bool, maps: Maps,
    };
    Texture { digest: Digest, info: TextureInfo, mips: List<Blob> };
}

#[derive(rkyv::bytecheck::CheckBytes)]
#[bytecheck(crate = rkyv::bytecheck)]
#[repr(C)]
struct Factors([f32; 17]);

/// Today's factors start with these.
impl InPlace for Factors {
    type Owned = crate::Factors;

    fn copied_out(&self) -> Self::Owned {
        let mut factors = [crate::Factors::default()];
        bytemuck::cast_slice_mut(&mut factors)[..self.0.len()].copy_from_slice(&self.0);
        factors[0]
    }
}

#[derive(rkyv::bytecheck::CheckBytes)]
#[bytecheck(crate = rkyv::bytecheck)]
#[repr(C)]
struct Maps([Optional<Map>; 7]);

impl InPlace for Maps {
    type Owned = [Option<Map>; MapKind::ALL.len()];

    fn copied_out(&self) -> Self::Owned {
        std::array::from_fn(|kind| self.0.get(kind)?.get())
    }
}

// SAFETY: it has C layout, and holds only what the `Table` of today may hold.
unsafe impl rkyv::Portable for Table {}

/// Fails the build when a shared record changes its size.
macro_rules! sizes {
    ($($record:ident $bytes:literal),*) => {
        const _: () = { $(assert!(size_of::<$record>() == $bytes);)* };
    };
}

sizes!(
    Aabb 24, Blob 24, BoneBounds 32, BvhNode 48, Digest 16, Emitter 32, GeometryInfo 44,
    Group 64, GroupRef 8, Joint 52, Lens 20, Level 28, Map 36, Matrix 48, PageInfo 8,
    TextureInfo 12, Tightness 8, Transform 40, VoxelLevel 32
);
