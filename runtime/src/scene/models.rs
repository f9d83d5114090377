//! A pack's scene placed as a whole: its meshes and lights, under its node tree.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, Vec3};
use nanomesh_format::{NodeId, Pose};

use super::far_field::Whole;
use super::rig::{Hiding, Rig, model_from_mesh};
use super::{Instance, InstanceId, Light, LightId, PackId, Player, Scene};
use crate::camera::Camera;
use crate::error::{Error, Item};

slotmap::new_key_type! {
    /// Names a model in a [`Scene`].
    pub struct ModelId;
}

pub(super) struct Model {
    pub pack: PackId,
    pub rig: Arc<Rig>,
    /// From the pack's space to absolute coordinates.
    pub placement: DAffine3,
    /// Follows from that, the rig's anchor and the scene's origin.
    pub world_from_model: Affine3A,
    pub model_from_nodes: Vec<Affine3A>,
    /// One per part of the rig, in their order.
    pub instances: Vec<InstanceId>,
    pub whole: Option<Whole>,
    lights: Vec<(NodeId, Option<LightId>)>,
    visible: bool,
    hiding: Hiding,
}

impl Model {
    fn shows(&self, node: NodeId) -> bool {
        self.visible && !self.hiding.hides(node)
    }
}

impl Scene {
    /// Places the pack's default scene, with its lights, in its default pose.
    pub fn spawn(&mut self, pack: PackId, world_from_model: Affine3A) -> Result<ModelId, Error> {
        self.spawn_scene(pack, 0, world_from_model)
    }

    /// Like [`spawn`](Self::spawn), for any of the pack's scenes.
    pub fn spawn_scene(
        &mut self,
        pack: PackId,
        scene: usize,
        world_from_model: Affine3A,
    ) -> Result<ModelId, Error> {
        let loaded = self.loaded_mut(pack)?;
        let source = &loaded.asset.reader.pack;
        if scene > 0 && scene >= source.table().graph.scenes.len() {
            return Err(Error::NotFound(Item::Scene));
        }
        let rig =
            loaded.rigs.entry(scene).or_insert_with(|| Rig::new(source, scene).into()).clone();
        let id = self.models.insert(Model {
            pack,
            rig: rig.clone(),
            placement: self.absolute(world_from_model),
            world_from_model,
            model_from_nodes: Vec::new(),
            instances: Vec::new(),
            whole: None,
            lights: rig.lit_nodes.iter().map(|&node| (node, None)).collect(),
            visible: true,
            hiding: Hiding::default(),
        });
        self.loaded_mut(pack)?.models.insert(id);
        let placed =
            self.add_parts(id, &rig).and_then(|()| self.apply_pose(id, &rig, &rig.rest, true));
        placed.map(|()| id).inspect_err(|_| drop(self.despawn(id)))
    }

    /// Removes a model with its instances and lights.
    pub fn despawn(&mut self, id: ModelId) -> Result<(), Error> {
        let model = self.models.remove(id).ok_or(Error::NotFound(Item::Model))?;
        self.loaded_mut(model.pack)?.models.remove(&id);
        self.remove_whole(model.whole);
        // The host may have removed some of them already.
        model.instances.into_iter().for_each(|instance| drop(self.remove_instance(instance)));
        model
            .lights
            .into_iter()
            .flat_map(|light| light.1)
            .for_each(|light| drop(self.remove_light(light)));
        Ok(())
    }

    /// Moves a model.
    pub fn move_model(&mut self, id: ModelId, world_from_model: Affine3A) -> Result<(), Error> {
        self.place_model(id, self.absolute(world_from_model))
    }

    /// Moves a model to absolute coordinates, whatever the [origin](Self::set_origin).
    pub fn place_model(&mut self, id: ModelId, placement: DAffine3) -> Result<(), Error> {
        let rig = self.rig(id)?.clone();
        self.models[id].placement = placement;
        self.place(id, &rig);
        Ok(())
    }

    /// Shows or hides a model's instances and lights, but for those that its pose hides.
    pub fn show_model(&mut self, id: ModelId, visible: bool) -> Result<(), Error> {
        let rig = self.rig(id)?.clone();
        self.models[id].visible = visible;
        for (part, instance) in rig.parts.iter().zip(self.models[id].instances.clone()) {
            drop(self.set_visible(instance, self.models[id].shows(part.node)));
        }
        self.place_lights(id, &rig);
        Ok(())
    }

    /// Poses a model as `player` stands. Outside a cross-fade, this culls with the tight bounds
    /// that were cooked for the pack's clips.
    pub fn animate(&mut self, id: ModelId, player: &Player) -> Result<(), Error> {
        let rig = self.rig(id)?.clone();
        let mut pose = self.scratch.pose.take().unwrap_or_else(|| rig.rest.clone());
        pose.transforms.clone_from(&rig.rest.transforms);
        pose.weights.clone_from(&rig.rest.weights);
        pose.hidden.clone_from(&rig.rest.hidden);
        player.move_pose(rig.graph(), &mut pose)?;
        self.apply_pose(id, &rig, &pose, !player.is_fading())?;
        self.scratch.pose = Some(pose);
        Ok(())
    }

    /// Poses a model's nodes, such as from a blend tree, IK or a ragdoll. Start from
    /// [`rest_pose`](Self::rest_pose) or [`Player::pose`]. Culling is safe in any pose.
    pub fn set_pose(&mut self, id: ModelId, pose: &Pose) -> Result<(), Error> {
        self.apply_pose(id, &self.rig(id)?.clone(), pose, false)
    }

    /// A model's instances. Each says which node it belongs to.
    pub fn model_instances(&self, id: ModelId) -> &[InstanceId] {
        self.models.get(id).map_or(&[], |model| &model.instances)
    }

    /// A model's lights, but for hidden ones.
    pub fn model_lights(&self, id: ModelId) -> impl Iterator<Item = LightId> {
        self.models.get(id).into_iter().flat_map(|model| &model.lights).filter_map(|light| light.1)
    }

    /// The first node of this name in a model's pack.
    pub fn find_node(&self, id: ModelId, name: &str) -> Option<NodeId> {
        self.rig(id).ok()?.graph().find_node(name)
    }

    /// The first clip of this name in a model's pack, for a [`Player`].
    pub fn find_clip(&self, id: ModelId, name: &str) -> Option<usize> {
        self.rig(id).ok()?.graph().clips.iter().position(|clip| clip.name == name)
    }

    /// A model's nodes as its pack has them, to be edited for [`set_pose`](Self::set_pose).
    pub fn rest_pose(&self, id: ModelId) -> Result<Pose, Error> {
        Ok(self.rig(id)?.rest.clone())
    }

    /// Where a node is now, for attaching things to it.
    pub fn world_from_node(&self, id: ModelId, node: NodeId) -> Option<Affine3A> {
        let model = self.models.get(id)?;
        Some(model.world_from_model * *model.model_from_nodes.get(node.index())?)
    }

    /// The first of the pack's cameras that the model shows, where it is now.
    pub fn model_camera(&self, id: ModelId) -> Option<Camera> {
        let rig = self.rig(id).ok()?;
        let (table, nodes) = (rig.pack.table(), rig.graph().scene_nodes(rig.scene));
        let with_camera =
            |node: NodeId| Some((*table.graph.nodes[node.index()].camera.as_ref()?, node));
        let (camera, node) = nodes.into_iter().filter_map(with_camera).min()?;
        Some(Camera::from_lens(
            &table.cameras[camera.index()].lens,
            self.world_from_node(id, node)?,
        ))
    }

    /// Whether an instance is a model's, and where its node says.
    pub(super) fn is_at_its_node(&self, instance: &Instance) -> bool {
        instance.node.and_then(|(id, _)| self.models.get(id)).is_some_and(|model| {
            let part = &model.rig.parts[instance.links.part as usize];
            instance.world_from_mesh
                == model.world_from_model * model_from_mesh(part, &model.model_from_nodes)
        })
    }

    fn rig(&self, id: ModelId) -> Result<&Arc<Rig>, Error> {
        Ok(&self.models.get(id).ok_or(Error::NotFound(Item::Model))?.rig)
    }

    /// The first pose places them.
    fn add_parts(&mut self, id: ModelId, rig: &Rig) -> Result<(), Error> {
        for (index, part) in (0..).zip(&rig.parts) {
            let instance =
                self.add_instance(self.models[id].pack, part.mesh, Affine3A::IDENTITY)?;
            self.instances[instance].node = Some((id, part.node));
            self.instances[instance].links.part = index;
            self.models[id].instances.push(instance);
        }
        self.add_whole(id, rig);
        Ok(())
    }

    fn apply_pose(
        &mut self,
        id: ModelId,
        rig: &Rig,
        pose: &Pose,
        cooked: bool,
    ) -> Result<(), Error> {
        let graph = rig.graph();
        let actual = pose.transforms.len().min(pose.weights.len()).min(pose.hidden.len());
        let needed = graph.nodes.len();
        if actual < needed {
            return Err(Error::PoseMismatch { what: Item::Node, needed, actual });
        }
        self.hide_nodes(id, rig, &pose.hidden);
        rig.place_nodes(pose, &mut self.models[id].model_from_nodes);
        self.place(id, rig);
        let (mut bones, mut skin) = (std::mem::take(&mut self.scratch.bones), None);
        for (index, part) in rig.parts.iter().enumerate() {
            let model = &self.models[id];
            // The meshes of one skin mostly follow each other, and then share its matrices.
            if index == 0 || skin != part.skin {
                skin = part.skin;
                bones.clear();
                let skin = skin.map(|skin| &graph.skins[skin.index()]);
                skin.inspect(|skin| bones.extend(skin.world_from_mesh(&model.model_from_nodes)));
            }
            let (instance, weights) = (model.instances[index], &pose.weights[part.node.index()]);
            if self.instances.contains_key(instance) {
                self.set_posed_by_host(instance, false);
                self.deform(instance, &bones, weights, skin.filter(|_| cooked))?;
            }
        }
        self.scratch.bones = bones;
        self.pose_whole(id, rig, pose);
        Ok(())
    }

    /// Touches only the instances whose nodes change, so that the host's own choices stay.
    fn hide_nodes(&mut self, id: ModelId, rig: &Rig, hidden: &[bool]) {
        if self.models[id].hiding.own == hidden {
            return;
        }
        let before =
            std::mem::replace(&mut self.models[id].hiding, Hiding::new(rig.graph(), hidden));
        for (index, part) in rig.parts.iter().enumerate() {
            let model = &self.models[id];
            if model.hiding.hides(part.node) != before.hides(part.node) {
                drop(self.set_visible(model.instances[index], model.shows(part.node)));
            }
        }
    }

    /// Moves those instances that are not where their nodes say, and the lights.
    pub(super) fn place(&mut self, id: ModelId, rig: &Rig) {
        let model = &mut self.models[id];
        let translation = model.placement.transform_point3(rig.anchor) - self.origin.point;
        model.world_from_model = DAffine3 { translation, ..model.placement }.as_affine3a();
        for (part, &key) in rig.parts.iter().zip(&model.instances) {
            let target = model.world_from_model * model_from_mesh(part, &model.model_from_nodes);
            let instance = self.instances.get_mut(key);
            if let Some(instance) = instance.filter(|it| it.world_from_mesh != target) {
                instance.log(key, &mut self.log);
                instance.move_to(target);
            }
        }
        self.place_whole(id);
        self.place_lights(id, rig);
    }

    fn place_lights(&mut self, id: ModelId, rig: &Rig) {
        let (table, mut lights) = (rig.pack.table(), std::mem::take(&mut self.models[id].lights));
        for (node, placed) in &mut lights {
            let source =
                table.graph.nodes[node.index()].light.as_ref().zip(self.world_from_node(id, *node));
            let light =
                source.filter(|_| self.models[id].shows(*node)).map(|(light, world_from_node)| {
                    Light {
                        emitter: table.lights[light.index()].emitter,
                        position: world_from_node.translation.into(),
                        direction: world_from_node.transform_vector3(Vec3::NEG_Z),
                    }
                });
            match (*placed, light) {
                (Some(id), Some(light)) => drop(self.set_light(id, light)),
                (None, light) => *placed = light.map(|light| self.add_light(light)),
                (Some(_), None) => drop(placed.take().map(|id| self.remove_light(id))),
            }
        }
        self.models[id].lights = lights;
    }
}
