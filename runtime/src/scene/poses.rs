//! Bone matrices and morph weights of one instance.

use std::ops::Range;

use glam::{Affine3A, Vec4};
use nanomesh_format::{Aabb, Geometry, SkinId, stretch};

use super::records::rows_of;
use super::{Instance, InstanceId, Scene};
use crate::Error;
use crate::gpu::Mirror;

#[derive(Debug, Default)]
pub(super) struct Deformation {
    pub bones: Vec<Affine3A>,
    pub weights: Vec<f32>,
    /// The skin whose main-bone bounds hold, since the pose is one that they were cooked for.
    pub cooked: Option<SkinId>,
    /// Two poses in `poses`, which take turns as this frame's and the last one's.
    pub rows: Range<u32>,
    /// Whether the pose is newer than the GPU's.
    pub changed: bool,
}

impl Deformation {
    /// Writes the pose over the one that is not at `current`, and returns where.
    pub fn upload(&mut self, poses: &mut Mirror<Vec4>, current: u32) -> u32 {
        let length = self.rows.len() as u32 / 2;
        let start = self.rows.start + if current == self.rows.start { length } else { 0 };
        let (bones, weights) = poses.edit(start..start + length).split_at_mut(3 * self.bones.len());
        bones
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(&self.bones)
            .for_each(|(rows, bone)| *rows = rows_of(bone));
        bytemuck::cast_slice_mut(weights)[..self.weights.len()].copy_from_slice(&self.weights);
        start
    }

    /// At least the most that any bone stretches a length.
    pub fn stretch(&self) -> f32 {
        self.bones.iter().map(stretch).reduce(f32::max).unwrap_or(1.0)
    }
}

impl Instance {
    /// Whether bones or morph targets move its vertices.
    pub fn is_deformed(&self) -> bool {
        self.deformation.is_some()
    }

    /// Its skinning matrices, which map into the space that `world_from_mesh` maps from.
    pub fn bones(&self) -> &[Affine3A] {
        self.deformation.as_ref().map_or(&[], |deformation| &deformation.bones)
    }

    /// The weight of each morph target.
    pub fn morph_weights(&self) -> &[f32] {
        self.deformation.as_ref().map_or(&[], |deformation| &deformation.weights)
    }
}

impl Scene {
    /// Poses one instance: a skinning matrix per joint, or none to leave it unskinned, and a weight
    /// per morph target, missing ones being zero. Culling is safe in any pose.
    pub fn set_bones(
        &mut self,
        id: InstanceId,
        bones: &[Affine3A],
        weights: &[f32],
    ) -> Result<(), Error> {
        self.deform(id, bones, weights, None)
    }

    pub(super) fn deform(
        &mut self,
        id: InstanceId,
        bones: &[Affine3A],
        weights: &[f32],
        cooked: Option<SkinId>,
    ) -> Result<(), Error> {
        let instance = self.instances.get(id).ok_or(Error::NotFound("instance"))?;
        let pack = self.loaded(instance.pack)?.pack.clone();
        let geometry = &pack.table().geometries[instance.geometry.index()];
        let needed = if bones.is_empty() { 0 } else { geometry.joint_bounds.len() };
        let mismatch = || Error::PoseMismatch { what: "bones", needed, actual: bones.len() };
        let bones = bones.get(..needed).ok_or_else(mismatch)?;
        let weights =
            (0..geometry.morph_reach.len()).map(|target| *weights.get(target).unwrap_or(&0.0));
        let same = match &instance.deformation {
            Some(old) => {
                old.bones == bones
                    && old.cooked == cooked
                    && weights.clone().eq(old.weights.iter().copied())
            }
            None => bones.is_empty() && weights.clone().all(|weight| weight == 0.0),
        };
        if same {
            return Ok(());
        }
        let rows = self.pose_rows(id, 2 * (3 * bones.len() + weights.len().div_ceil(4)) as u32)?;
        let instance = self.touch(id)?;
        let deformation = instance.deformation.get_or_insert_default();
        (deformation.rows, deformation.cooked, deformation.changed) = (rows, cooked, true);
        bones.clone_into(&mut deformation.bones);
        deformation.weights.splice(.., weights);
        instance.local_bounds = posed_bounds(geometry, deformation);
        instance.bounds = instance.local_bounds.transformed(&instance.world_from_mesh);
        Ok(())
    }

    /// The instance's rows, which are replaced unless there are just `count` of them.
    fn pose_rows(&mut self, id: InstanceId, count: u32) -> Result<Range<u32>, Error> {
        let old = self.instances[id].deformation.as_ref().map_or(0..0, |old| old.rows.clone());
        if old.len() == count as usize {
            return Ok(old);
        }
        let (ranges, limit) = (&mut self.records.pose_ranges, self.records.poses.limit());
        let rows = ranges.allocate_within(count, limit).ok_or(Error::Full("bones"))?;
        ranges.free(old);
        Ok(rows)
    }
}

/// A skinned vertex is a weighted mean of where its bones would put it, so the box around all those
/// places holds it.
fn posed_bounds(geometry: &Geometry, Deformation { bones, weights, .. }: &Deformation) -> Aabb {
    let reaches = geometry.morph_reach.iter().zip(weights);
    let growth = reaches.map(|(reach, weight)| reach * weight.abs()).sum();
    let joints = geometry.joint_bounds.iter().zip(bones).filter(|(bounds, _)| !bounds.is_empty());
    let moved = joints.map(|(bounds, bone)| bounds.grown(growth).transformed(bone));
    let drawn = (!geometry.groups.is_empty()).then(|| geometry.info.bounds.grown(growth));
    drawn.map(|rest| moved.reduce(Aabb::union).unwrap_or(rest)).unwrap_or_default()
}
