//! The instances of far fields, which the host never sees.
//!
//! Each stands in for one instance, or for all the parts of a model, and culling picks between
//! them in every view. It is hidden while what it stands in for is not as it was cooked.

use glam::Affine3A;
use nanomesh_format::{FarField, MeshId, Pose, stretch};

use super::rig::{Rig, model_from_mesh};
use super::{Change, Instance, InstanceId, MaterialEntry, ModelId, PackId, Scene};

/// What an instance has to do with far fields.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Links {
    /// The far field that is drawn in its place from afar.
    pub stand_in: Option<InstanceId>,
    /// Where it is a far field itself, which of its pack's, and for what.
    pub far_field: Option<(usize, Subject)>,
    /// Its place among its model's parts.
    pub(super) part: u32,
    /// The host has set its bones, which its model's far field does not follow.
    pub(super) posed_by_host: bool,
    /// The far field of its own mesh, which comes before its model's.
    own: Option<InstanceId>,
    /// It is counted in [`Whole::strays`].
    strays: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Subject {
    Instance(InstanceId),
    Model(ModelId),
}

/// The far field of a model.
#[derive(Clone, Copy)]
pub(super) struct Whole {
    pub instance: InstanceId,
    /// The parts that are not as they were cooked, or are gone.
    strays: u32,
    /// Whether the pose moves only nodes that the voxels follow.
    follows_pose: bool,
}

impl Scene {
    /// Gives an instance the far field of its mesh, if there is one.
    pub(super) fn add_own_far_field(&mut self, id: InstanceId) {
        let Instance { pack, mesh, .. } = self.instances[id];
        let index = self.packs[&pack].far_fields.get(&mesh).copied();
        let own = index.and_then(|index| self.add_far_field(pack, index, Subject::Instance(id)));
        let links = &mut self.instances[id].links;
        (links.own, links.stand_in) = (own, own);
    }

    /// Gives a model the far field of its scene, if there is one.
    pub(super) fn add_whole(&mut self, id: ModelId, rig: &Rig) {
        let pack = self.models[id].pack;
        let Some(instance) =
            rig.far_field.and_then(|index| self.add_far_field(pack, index, Subject::Model(id)))
        else {
            return;
        };
        self.models[id].whole = Some(Whole { instance, strays: 0, follows_pose: true });
        for &part in &self.models[id].instances {
            let last = self.instances[part].links.own.unwrap_or(part);
            self.instances[last].links.stand_in = Some(instance);
        }
    }

    /// None where there is no room, which leaves the triangles to be drawn.
    fn add_far_field(
        &mut self,
        pack: PackId,
        index: usize,
        subject: Subject,
    ) -> Option<InstanceId> {
        let loaded = &self.packs[&pack];
        let (geometry, material) =
            (loaded.asset.pack().table().far_fields[index].geometry, loaded.voxel_material()?);
        let id = self.insert_instance(pack, MeshId(0), geometry, Affine3A::IDENTITY).ok()?;
        self.instances[id].links.far_field = Some((index, subject));
        self.materials.set_overrider(material, id, true);
        self.far_fields += 1;
        Some(id)
    }

    /// Takes away the far field of an instance that has gone, and hides its model's for good.
    pub(super) fn unlink(&mut self, gone: &Instance) {
        gone.links.own.into_iter().for_each(|own| self.remove_far_field(own));
        if let Some((model, _)) = gone.node {
            self.count_stray(model, gone.links.strays, true);
        }
    }

    pub(super) fn remove_whole(&mut self, whole: Option<Whole>) {
        whole.into_iter().for_each(|whole| self.remove_far_field(whole.instance));
    }

    fn remove_far_field(&mut self, id: InstanceId) {
        let material = self.packs[&self.instances[id].pack].voxel_material();
        material.into_iter().for_each(|material| self.materials.set_overrider(material, id, false));
        self.far_fields -= 1;
        drop(self.take_instance(id));
    }

    /// Makes the far fields that stand in for an instance cast shadows if any of their parts does.
    pub(super) fn pass_on_shadows(&mut self, id: InstanceId) {
        let mut next = self.instances[id].links.stand_in;
        while let Some(far_field) = next {
            let casts = |part: &InstanceId| self.instance(*part).is_some_and(|it| it.casts_shadows);
            let casts = match self.instances[far_field].links.far_field {
                // From the back, which a host that goes through the parts in order reaches last.
                Some((_, Subject::Model(model))) => {
                    self.model_instances(model).iter().rev().any(casts)
                }
                _ => casts(&id),
            };
            let instance = &mut self.instances[far_field];
            if std::mem::replace(&mut instance.casts_shadows, casts) != casts {
                instance.log(far_field, &mut self.log);
            }
            next = instance.links.stand_in;
        }
    }

    /// Moves a model's far field with it.
    pub(super) fn place_whole(&mut self, id: ModelId) {
        let model = &self.models[id];
        if let Some(Whole { instance, strays, follows_pose }) = model.whole {
            self.update_far_field(instance, model.world_from_model, strays == 0 && follows_pose);
        }
    }

    /// Moves the voxels with their joints. The model's nodes must be in `pose`.
    pub(super) fn pose_whole(&mut self, id: ModelId, rig: &Rig, pose: &Pose) {
        let model = &self.models[id];
        let Some((whole, far_field)) = model.whole.zip(rig.far_field()) else { return };
        let transforms = (0..).zip(pose.transforms.iter().zip(&rig.rest.transforms));
        let mut moved =
            transforms.filter(|(_, (now, rest))| now != rest).map(|(node, _)| node).peekable();
        let (mut bones, mut movable) =
            (std::mem::take(&mut self.scratch.bones), far_field.movable.iter());
        bones.clear();
        if moved.peek().is_some() || self.instances[whole.instance].is_deformed() {
            let joints = far_field.joints.iter();
            let joints = joints.map(|it| {
                model.model_from_nodes[it.node.index()] * Affine3A::from(it.joint_from_mesh)
            });
            bones.extend([Affine3A::IDENTITY].into_iter().chain(joints));
        }
        // Both rise, so one pass through `movable` finds them all.
        let follows_pose = moved.all(|node| movable.any(|movable| movable.0 == node))
            && self.deform(whole.instance, &bones, &[], None).is_ok();
        self.models[id].whole = Some(Whole { follows_pose, ..whole });
        self.scratch.bones = bones;
        self.place_whole(id);
    }

    /// Brings the far fields into line with the edits in the log, and adds to it what that changes.
    pub(super) fn follow_edits(&mut self) {
        for at in 0..if self.far_fields == 0 { 0 } else { self.log.len() } {
            match self.log[at] {
                Change::Instance { id, .. } => self.follow(id),
                // Only the first edit matters, and one that undoes them all.
                Change::Material { key, before: Some(before) }
                    if self
                        .materials
                        .get(key)
                        .is_some_and(|it| it.cooked == before || it.cooked == it.material) =>
                {
                    Vec::from_iter(self.users(key).map(|(id, _)| id))
                        .into_iter()
                        .for_each(|id| self.follow(id));
                }
                _ => {}
            }
        }
    }

    fn follow(&mut self, id: InstanceId) {
        let Some(instance) = self.instance(id).filter(|it| it.links.stand_in.is_some()) else {
            return;
        };
        let Instance { links, world_from_mesh, effects, .. } = *instance;
        let is_cooked = |key| self.materials.get(key).is_some_and(MaterialEntry::is_as_cooked);
        let as_cooked = instance.visible
            && instance.overrides.is_none()
            && self.materials_of(instance).all(is_cooked);
        let own = links.own.map(|own| {
            (own, as_cooked && self.morph_distance(instance, &[]) <= self.source_of(own).error)
        });
        if let Some((model, node)) = instance.node {
            let strays = match self.models[model].rig.hiding.hides(node) {
                true => instance.visible,
                false => !as_cooked || !self.is_in_place(instance, model),
            };
            self.instances[id].links.strays = strays;
            self.count_stray(model, links.strays, strays);
        }
        if let Some((own, shown)) = own {
            self.set_effects(own, effects);
            self.update_far_field(own, world_from_mesh, shown);
        }
    }

    /// Whether a part is where its model's far field has it, to within that one's error.
    fn is_in_place(&self, instance: &Instance, id: ModelId) -> bool {
        let model = &self.models[id];
        let part = &model.rig.parts[instance.links.part as usize];
        let model_from_mesh = model_from_mesh(part, &model.model_from_nodes);
        let morphed = self.morph_distance(instance, &model.rig.rest.weights[part.node.index()]);
        let bones = instance
            .deformation
            .as_ref()
            .filter(|_| morphed > 0.0)
            .map_or(1.0, |pose| pose.stretch());
        let has_its_effects = |Whole { instance: whole, .. }| {
            let error = self.source_of(whole).error * stretch(&model.world_from_model);
            instance.effects.look_like(&self.instances[whole].effects, error)
        };
        !instance.links.posed_by_host
            && model.whole.is_some_and(has_its_effects)
            && self.is_at_its_node(instance)
            && model
                .rig
                .far_field()
                .is_some_and(|it| morphed * bones * stretch(&model_from_mesh) <= it.error)
    }

    /// At least how far its morph targets have moved any vertex from where `weights` put it.
    fn morph_distance(&self, instance: &Instance, weights: &[f32]) -> f32 {
        let table = self.packs[&instance.pack].asset.pack().table();
        let weight = |weights: &[f32], target: usize| weights.get(target).copied().unwrap_or(0.0);
        let reaches = table.geometries[instance.geometry.index()].morph_reach.iter().enumerate();
        reaches
            .map(|(at, reach)| {
                reach * (weight(instance.morph_weights(), at) - weight(weights, at)).abs()
            })
            .sum()
    }

    fn count_stray(&mut self, id: ModelId, before: bool, now: bool) {
        if let Some(whole) =
            self.models.get_mut(id).and_then(|model| model.whole.as_mut()).filter(|_| before != now)
        {
            whole.strays = whole.strays + u32::from(now) - u32::from(before);
            self.place_whole(id);
        }
    }

    fn update_far_field(&mut self, id: InstanceId, world_from_mesh: Affine3A, visible: bool) {
        let instance = &mut self.instances[id];
        if instance.visible != visible || instance.world_from_mesh != world_from_mesh {
            instance.log(id, &mut self.log);
            instance.visible = visible;
            instance.move_to(world_from_mesh);
        }
    }

    fn source_of(&self, id: InstanceId) -> &FarField {
        let Instance { pack, links, .. } = &self.instances[id];
        &self.packs[pack].asset.pack().table().far_fields
            [links.far_field.map_or(0, |(index, _)| index)]
    }

    /// The host's instance that shows at a point of `id`. Of a model's parts, that is the smallest
    /// whose box is nearest.
    pub(crate) fn shown_at(&self, id: InstanceId, point: glam::Vec3) -> Option<InstanceId> {
        let model = match self.instances.get(id)?.links.far_field {
            None => return Some(id),
            Some((_, Subject::Instance(owner))) => return Some(owner),
            Some((_, Subject::Model(model))) => model,
        };
        // A voxel lies up to about its error off its surface.
        let slack = self.source_of(id).error * stretch(&self.instances[id].world_from_mesh);
        let rank = |&part: &InstanceId| {
            let [min, max] = self.instance(part)?.bounds.grown(slack).corners();
            Some((
                point.distance(point.max(min).min(max)).to_bits(),
                min.distance(max).to_bits(),
                part,
            ))
        };
        self.model_instances(model).iter().filter_map(rank).min().map(|(.., part)| part)
    }
}
