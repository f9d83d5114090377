//! Bone matrices and morph weights of one instance.

use glam::{Affine3A, Vec3A};
use nanomesh_format::{Aabb, Geometry, SkinId, mirrors, stretch};

use super::{Instance, InstanceId, Scene};
use crate::error::{Error, Item};

#[derive(Debug, Default)]
pub(crate) struct Deformation {
    pub bones: Vec<Affine3A>,
    pub weights: Vec<f32>,
    /// The skin whose main-bone bounds hold, since the pose is one that they were cooked for.
    pub cooked: Option<SkinId>,
    /// The bones turn the mesh inside out.
    pub mirrors: bool,
}

/// The rows of four floats that hold a pose.
fn rows(bones: usize, weights: usize) -> u32 {
    (3 * bones + weights.div_ceil(4)) as u32
}

impl Deformation {
    pub fn rows(&self) -> u32 {
        rows(self.bones.len(), self.weights.len())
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
        self.deform(id, bones, weights, None)?;
        // Morph weights are compared with the far field's error, and need no mark.
        let instance = &self.instances[id];
        let table = self.packs[&instance.pack].asset.pack().table();
        self.set_posed_by_host(
            id,
            !table.geometries[instance.geometry.index()].joint_bounds.is_empty(),
        );
        Ok(())
    }

    pub(super) fn set_posed_by_host(&mut self, id: InstanceId, by_host: bool) {
        let instance = &mut self.instances[id];
        if std::mem::replace(&mut instance.links.posed_by_host, by_host) != by_host {
            instance.log(id, &mut self.log);
        }
    }

    pub(super) fn deform(
        &mut self,
        id: InstanceId,
        bones: &[Affine3A],
        weights: &[f32],
        cooked: Option<SkinId>,
    ) -> Result<(), Error> {
        let instance = self.instances.get_mut(id).ok_or(Error::NotFound(Item::Instance))?;
        let table = self.packs[&instance.pack].asset.pack().table();
        let geometry = &table.geometries[instance.geometry.index()];
        let needed = if bones.is_empty() { 0 } else { geometry.joint_bounds.len() };
        let mismatch = || Error::PoseMismatch { what: Item::Bone, needed, actual: bones.len() };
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
        let held = instance.deformation.as_ref().map_or(0, |old| old.rows());
        self.room.resize_pose(held, rows(bones.len(), weights.len()))?;
        instance.log(id, &mut self.log);
        let deformation = instance.deformation.get_or_insert_default();
        (deformation.cooked, deformation.mirrors) = (cooked, mirrors(bones));
        bones.clone_into(&mut deformation.bones);
        deformation.weights.clear();
        deformation.weights.extend(weights);
        instance.local_bounds = posed_bounds(geometry, deformation);
        instance.move_to(instance.world_from_mesh);
        Ok(())
    }
}

/// A skinned vertex is a weighted mean of where its bones would put it, so the box around all those
/// places holds it.
fn posed_bounds(geometry: &Geometry, Deformation { bones, weights, .. }: &Deformation) -> Aabb {
    let reaches = geometry.morph_reach.iter().zip(weights);
    let growth: f32 = reaches.map(|(reach, weight)| reach * weight.abs()).sum();
    let joints = geometry.joint_bounds.iter().zip(bones).filter(|(bounds, _)| !bounds.is_empty());
    // In SIMD registers throughout, since a crowd does this for every joint in every frame.
    let moved = joints.map(|(bounds, bone)| {
        let [min, max] = [bounds.min, bounds.max].map(Vec3A::from);
        let centre = bone.transform_point3a((min + max) * 0.5);
        let half = bone.matrix3.abs() * ((max - min) * 0.5 + growth);
        [centre - half, centre + half]
    });
    let around = moved.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]);
    let drawn = (!geometry.groups.is_empty()).then(|| geometry.info.bounds.grown(growth));
    drawn
        .map(|rest| around.map_or(rest, |[min, max]| Aabb::new(min.into(), max.into())))
        .unwrap_or_default()
}
