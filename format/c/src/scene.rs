//! Scenes, nodes, cameras and lights.

use std::mem::MaybeUninit;

use nanomesh_format::{LensKind, LightKind, Pose};

use crate::pack::{NmPack, read};
use crate::status::{Buffer, NmStatus, guard};
use crate::values::{
    NM_NONE, NmBox, NmFloats, NmIndices, NmMatrix, NmString, NmTransform, pointer, same_numbers,
};

/// Nodes that are shown together. Scene 0 is the default.
#[repr(C)]
pub struct NmScene {
    pub name: NmString,
    pub extras: NmString,
    /// These nodes and their descendants are shown.
    pub roots: NmIndices,
    /// In world space, in the default pose.
    pub bounds: NmBox,
}

/// A place in the tree. It comes after its parent. Each index may be `NM_NONE`.
#[repr(C)]
pub struct NmNode {
    pub name: NmString,
    pub extras: NmString,
    pub parent: u32,
    /// Holds a shear too, which `transform` cannot.
    pub parent_from_node: NmMatrix,
    /// The same for a node that clips move, in the parts that they set.
    pub transform: NmTransform,
    /// What rounding to 32 bits took from the translation, in a scene far from its origin.
    pub translation_residual: [f32; 3],
    pub mesh: u32,
    /// Deforms the mesh, which then ignores this node's transform.
    pub skin: u32,
    /// Looks along -Z.
    pub camera: u32,
    /// Shines along -Z.
    pub light: u32,
    /// The default weight of each of the mesh's morph targets.
    pub weights: NmFloats,
    /// Unless it is null, the mesh is drawn at each of these, relative to the node.
    pub instances: *const NmTransform,
    pub instance_count: u32,
    /// Its mesh and light are not shown, nor those of its descendants.
    pub hidden: bool,
}

/// One drawing of a mesh.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NmPlacement {
    pub node: u32,
    pub mesh: u32,
    /// Or `NM_NONE`.
    pub skin: u32,
    /// Applies after any skinning.
    pub world_from_mesh: NmMatrix,
}

#[repr(C)]
pub enum NmLensKind {
    Perspective,
    Orthographic,
}
same_numbers!(NmLensKind, LensKind: Perspective Orthographic);

#[repr(C)]
pub struct NmCamera {
    pub name: NmString,
    pub extras: NmString,
    /// An `NmLensKind`.
    pub kind: u32,
    /// The vertical field of view in radians, or half the height of an orthographic view.
    pub vertical: f32,
    /// Width over height, or zero to follow the viewport.
    pub aspect: f32,
    pub near_distance: f32,
    /// It may be infinite.
    pub far_distance: f32,
}

#[repr(C)]
pub enum NmLightKind {
    Directional,
    Point,
    Spot,
}
same_numbers!(NmLightKind, LightKind: Directional Point Spot);

#[repr(C)]
pub struct NmLight {
    pub name: NmString,
    pub extras: NmString,
    /// An `NmLightKind`.
    pub kind: u32,
    /// Linear.
    pub color: [f32; 3],
    /// Lux for a directional light, else candela.
    pub intensity: f32,
    /// It may be infinite.
    pub range: f32,
    /// Radians from a spot's axis at which it starts to fade, and at which it ends.
    pub angles: [f32; 2],
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_scene(
    pack: Option<&NmPack>,
    scene: u32,
    out: Option<&mut MaybeUninit<NmScene>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.graph.scenes, "scene", scene)?;
        Ok(NmScene {
            name: (&it.name).into(),
            extras: (&it.extras).into(),
            roots: NmIndices::of(&it.roots),
            bounds: it.bounds.into(),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_node(
    pack: Option<&NmPack>,
    node: u32,
    out: Option<&mut MaybeUninit<NmNode>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.graph.nodes, "node", node)?;
        Ok(NmNode {
            name: (&it.name).into(),
            extras: (&it.extras).into(),
            parent: it.parent.get().map_or(NM_NONE, |id| id.0),
            parent_from_node: it.parent_from_node(it.transform).into(),
            transform: it.transform.into(),
            translation_residual: it.translation_residual,
            mesh: it.mesh.get().map_or(NM_NONE, |id| id.0),
            skin: it.skin.get().map_or(NM_NONE, |id| id.0),
            camera: it.camera.get().map_or(NM_NONE, |id| id.0),
            light: it.light.get().map_or(NM_NONE, |id| id.0),
            weights: NmFloats::of(&it.weights),
            // The format fixes a transform's layout, which is that of ours.
            instances: pointer(&it.instances),
            instance_count: it.instances.len() as u32,
            hidden: it.hidden,
        })
    })
}

/// Every mesh that a scene shows in its default pose. Writes how many there are to `count`,
/// and them to `placements`; either may be null.
///
/// # Safety
/// `placements` is null, or has room for `capacity`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nm_pack_placements(
    pack: Option<&NmPack>,
    scene: u32,
    placements: *mut NmPlacement,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> NmStatus {
    guard(|| {
        let (pack, table) = NmPack::given(pack)?;
        let graph = &table.graph;
        pack.at(&graph.scenes, "scene", scene)?;
        let placed = graph.placements(scene as usize, &Pose::rest(graph).world_from_nodes(graph));
        let records = placed.iter().map(|it| NmPlacement {
            node: it.node.0,
            mesh: it.mesh.0,
            skin: it.skin.map_or(NM_NONE, |id| id.0),
            world_from_mesh: it.world_from_mesh.into(),
        });
        // SAFETY: as the caller promises.
        unsafe { Buffer::new(placements, capacity, count) }
            .fill(placed.len(), || Ok(records.collect()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_camera(
    pack: Option<&NmPack>,
    camera: u32,
    out: Option<&mut MaybeUninit<NmCamera>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.cameras, "camera", camera)?;
        Ok(NmCamera {
            name: (&it.name).into(),
            extras: (&it.extras).into(),
            kind: it.lens.kind as u32,
            vertical: it.lens.vertical,
            aspect: it.lens.aspect,
            near_distance: it.lens.near,
            far_distance: it.lens.far,
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_light(
    pack: Option<&NmPack>,
    light: u32,
    out: Option<&mut MaybeUninit<NmLight>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.lights, "light", light)?;
        Ok(NmLight {
            name: (&it.name).into(),
            extras: (&it.extras).into(),
            kind: it.emitter.kind as u32,
            color: it.emitter.color,
            intensity: it.emitter.intensity,
            range: it.emitter.range,
            angles: [it.emitter.inner_angle, it.emitter.outer_angle],
        })
    })
}
