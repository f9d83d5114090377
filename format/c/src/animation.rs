//! Skins and clips.

use std::mem::MaybeUninit;

use nanomesh_format::{Interpolation, Property};

use crate::pack::{NmPack, read};
use crate::status::NmStatus;
use crate::values::{NmFloats, NmMatrix, NmString, pointer, same_numbers};

#[repr(C)]
pub struct NmJoint {
    pub node: u32,
    /// glTF's inverse bind matrix.
    pub joint_from_mesh: NmMatrix,
}

#[repr(C)]
pub struct NmSkin {
    pub name: NmString,
    pub extras: NmString,
    /// Indexed by a vertex's joints.
    pub joints: *const NmJoint,
    pub joint_count: u32,
}

#[repr(C)]
pub struct NmClip {
    pub name: NmString,
    pub extras: NmString,
    /// The time of the last keyframe in seconds.
    pub duration: f32,
    pub channel_count: u32,
}

#[repr(C)]
pub enum NmProperty {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// One float, which is zero while the node is hidden.
    Visible,
}
same_numbers!(NmProperty, Property: Translation Rotation Scale Weights Visible);

#[repr(C)]
pub enum NmInterpolation {
    Step,
    Linear,
    CubicSpline,
}
same_numbers!(NmInterpolation, Interpolation: Step Linear CubicSpline);

/// The keyframes of one property of one node, laid out as in glTF.
#[repr(C)]
pub struct NmChannel {
    pub node: u32,
    /// An `NmProperty`.
    pub property: u32,
    /// An `NmInterpolation`.
    pub interpolation: u32,
    pub times: NmFloats,
    pub values: NmFloats,
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_skin(
    pack: Option<&NmPack>,
    skin: u32,
    out: Option<&mut MaybeUninit<NmSkin>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.graph.skins, "skin", skin)?;
        Ok(NmSkin {
            name: (&it.name).into(),
            extras: (&it.extras).into(),
            // The format fixes a joint's layout, which is that of ours.
            joints: pointer(&it.joints),
            joint_count: it.joints.len() as u32,
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_clip(
    pack: Option<&NmPack>,
    clip: u32,
    out: Option<&mut MaybeUninit<NmClip>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it = pack.at(&table.graph.clips, "clip", clip)?;
        Ok(NmClip {
            name: (&it.name).into(),
            extras: (&it.extras).into(),
            duration: it.duration(),
            channel_count: it.channels.len() as u32,
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_channel(
    pack: Option<&NmPack>,
    clip: u32,
    channel: u32,
    out: Option<&mut MaybeUninit<NmChannel>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        let it =
            pack.at(&pack.at(&table.graph.clips, "clip", clip)?.channels, "channel", channel)?;
        Ok(NmChannel {
            node: it.node.0,
            property: it.property as u32,
            interpolation: it.interpolation as u32,
            times: NmFloats::of(&it.times),
            values: NmFloats::of(&it.values),
        })
    })
}
