//! A pack's scene placed as a whole: its meshes and lights, under its node tree.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use nanomesh_format::{NodeId, Pack, Pose, SceneGraph};
use rustc_hash::FxHashMap;

use super::{InstanceId, Light, LightId, PackId, Player, Scene};
use crate::{Camera, Error};

slotmap::new_key_type! {
    /// Names a model in a [`Scene`].
    pub struct ModelId;
}

pub(super) struct Model {
    pub pack: PackId,
    /// Which of the pack's scenes.
    scene: usize,
    world_from_model: Affine3A,
    model_from_nodes: Vec<Affine3A>,
    /// One per placement, in their order.
    instances: Vec<InstanceId>,
    lights: Vec<(NodeId, Option<LightId>)>,
    visible: bool,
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
        let source = self.loaded(pack)?.pack.clone();
        let graph = &source.table().graph;
        if scene > 0 && scene >= graph.scenes.len() {
            return Err(Error::NotFound("scene"));
        }
        let pose = Pose::rest(graph);
        let lit = graph
            .scene_nodes(scene)
            .into_iter()
            .filter(|id| graph.nodes[id.index()].light.is_some());
        let id = self.models.insert(Model {
            pack,
            scene,
            world_from_model,
            model_from_nodes: pose.world_from_nodes(graph),
            instances: Vec::new(),
            lights: lit.map(|node| (node, None)).collect(),
            visible: true,
        });
        let placed = self.add_parts(id, graph).and_then(|()| self.apply_pose(id, &pose, true));
        placed.map(|()| id).inspect_err(|_| drop(self.despawn(id)))
    }

    /// Removes a model with its instances and lights.
    pub fn despawn(&mut self, id: ModelId) -> Result<(), Error> {
        let model = self.models.remove(id).ok_or(Error::NotFound("model"))?;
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
        let pack = self.model_pack(id)?;
        self.models[id].world_from_model = world_from_model;
        self.place(id, &pack);
        Ok(())
    }

    /// Shows or hides a model's instances and lights.
    pub fn show_model(&mut self, id: ModelId, visible: bool) -> Result<(), Error> {
        let pack = self.model_pack(id)?;
        self.models[id].visible = visible;
        for instance in self.models[id].instances.clone() {
            drop(self.set_visible(instance, visible));
        }
        self.place_lights(id, &pack);
        Ok(())
    }

    /// Poses a model as `player` stands. Outside a cross-fade, this culls with the tight bounds
    /// that were cooked for the pack's clips.
    pub fn animate(&mut self, id: ModelId, player: &Player) -> Result<(), Error> {
        let pose = player.pose(&self.model_pack(id)?.table().graph)?;
        self.apply_pose(id, &pose, !player.is_fading())
    }

    /// Poses a model's nodes, such as from a blend tree, IK or a ragdoll. Start from
    /// [`Pose::rest`] or [`Player::pose`]. Culling is safe in any pose.
    pub fn set_pose(&mut self, id: ModelId, pose: &Pose) -> Result<(), Error> {
        self.apply_pose(id, pose, false)
    }

    /// A model's instances. Each says which node it belongs to.
    pub fn model_instances(&self, id: ModelId) -> &[InstanceId] {
        self.models.get(id).map_or(&[], |model| &model.instances)
    }

    /// A model's lights, unless it is hidden.
    pub fn model_lights(&self, id: ModelId) -> impl Iterator<Item = LightId> {
        self.models.get(id).into_iter().flat_map(|model| &model.lights).filter_map(|light| light.1)
    }

    /// The first node of this name in a model's pack.
    pub fn find_node(&self, id: ModelId, name: &str) -> Option<NodeId> {
        self.model_pack(id).ok()?.table().graph.find_node(name)
    }

    /// Where a node is now, for attaching things to it.
    pub fn world_from_node(&self, id: ModelId, node: NodeId) -> Option<Affine3A> {
        let model = self.models.get(id)?;
        Some(model.world_from_model * *model.model_from_nodes.get(node.index())?)
    }

    /// The first of the pack's cameras that the model shows, where it is now.
    pub fn model_camera(&self, id: ModelId) -> Option<Camera> {
        let pack = self.model_pack(id).ok()?;
        let (table, nodes) = (pack.table(), pack.table().graph.scene_nodes(self.models[id].scene));
        let with_camera =
            |node: NodeId| Some((*table.graph.nodes[node.index()].camera.as_ref()?, node));
        let (camera, node) = nodes.into_iter().filter_map(with_camera).min()?;
        Some(Camera::from_lens(
            &table.cameras[camera.index()].lens,
            self.world_from_node(id, node)?,
        ))
    }

    fn model_pack(&self, id: ModelId) -> Result<Arc<Pack>, Error> {
        let model = self.models.get(id).ok_or(Error::NotFound("model"))?;
        Ok(self.loaded(model.pack)?.pack.clone())
    }

    fn add_parts(&mut self, id: ModelId, graph: &SceneGraph) -> Result<(), Error> {
        let Model { pack, scene, world_from_model, .. } = self.models[id];
        for placement in graph.placements(scene, &self.models[id].model_from_nodes) {
            let instance = self.add_instance(
                pack,
                placement.mesh,
                world_from_model * placement.world_from_mesh,
            )?;
            self.instances[instance].node = Some((id, placement.node));
            self.models[id].instances.push(instance);
        }
        Ok(())
    }

    fn apply_pose(&mut self, id: ModelId, pose: &Pose, cooked: bool) -> Result<(), Error> {
        let pack = self.model_pack(id)?;
        let graph = &pack.table().graph;
        let (needed, actual) = (graph.nodes.len(), pose.transforms.len().min(pose.weights.len()));
        if actual < needed {
            return Err(Error::PoseMismatch { what: "nodes", needed, actual });
        }
        self.models[id].model_from_nodes = pose.world_from_nodes(graph);
        self.place(id, &pack);
        let mut skins = FxHashMap::<_, Vec<Affine3A>>::default();
        for instance in self.models[id].instances.clone() {
            let Some((_, node)) = self.instance(instance).and_then(|instance| instance.node) else {
                continue;
            };
            let skin = graph.nodes[node.index()].skin.as_ref().copied();
            let nodes = &self.models[id].model_from_nodes;
            let bones = skins.entry(skin).or_insert_with(|| {
                skin.iter()
                    .flat_map(|skin| graph.skins[skin.index()].world_from_mesh(nodes))
                    .collect()
            });
            self.deform(instance, bones, &pose.weights[node.index()], skin.filter(|_| cooked))?;
        }
        Ok(())
    }

    /// Moves those instances that are not where their nodes say, and the lights.
    fn place(&mut self, id: ModelId, pack: &Pack) {
        let model = &self.models[id];
        let placements = pack.table().graph.placements(model.scene, &model.model_from_nodes);
        let targets =
            placements.iter().map(|placement| model.world_from_model * placement.world_from_mesh);
        let moved = model.instances.iter().copied().zip(targets).filter(|&(instance, target)| {
            self.instance(instance).is_some_and(|instance| instance.world_from_mesh != target)
        });
        for (instance, target) in Vec::from_iter(moved) {
            drop(self.set_transform(instance, target));
        }
        self.place_lights(id, pack);
    }

    fn place_lights(&mut self, id: ModelId, pack: &Pack) {
        let (table, mut lights) = (pack.table(), std::mem::take(&mut self.models[id].lights));
        for (node, placed) in &mut lights {
            let source =
                table.graph.nodes[node.index()].light.as_ref().zip(self.world_from_node(id, *node));
            let light =
                source.filter(|_| self.models[id].visible).map(|(light, world_from_node)| Light {
                    emitter: table.lights[light.index()].emitter,
                    position: world_from_node.translation.into(),
                    direction: world_from_node.transform_vector3(Vec3::NEG_Z),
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
