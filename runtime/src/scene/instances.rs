//! Placed meshes.

use glam::Affine3A;
use nanomesh_format::{Aabb, GeometryId, MeshId, NodeId};

use super::changes::Log;
use super::far_field::Links;
use super::poses::Deformation;
use super::{Change, Effects, MaterialKey, ModelId, PackId, Scene};
use crate::error::{Error, Item};

slotmap::new_key_type! {
    /// Names an instance in a [`Scene`].
    pub struct InstanceId;
}

/// One placed mesh.
#[derive(Debug)]
pub struct Instance {
    /// The pack that holds the mesh.
    pub pack: PackId,
    /// The mesh.
    pub mesh: MeshId,
    /// Its placement, which applies after any skinning.
    pub world_from_mesh: Affine3A,
    /// Its box in world space, in its current pose and wherever its vertex hook may put it.
    pub bounds: Aabb,
    /// Whether it is drawn.
    pub visible: bool,
    /// Whether it is drawn into shadow maps.
    pub casts_shadows: bool,
    /// Whether it blocks, bounces and emits indirect light, and shows in reflections.
    pub affects_gi: bool,
    /// Its fade, vertex hook and values for hooks.
    pub effects: Effects,
    /// The model and node that it belongs to, if it came from [`Scene::spawn`].
    pub node: Option<(ModelId, NodeId)>,
    pub(crate) geometry: GeometryId,
    /// In mesh space, in its current pose.
    pub(crate) local_bounds: Aabb,
    pub(crate) deformation: Option<Box<Deformation>>,
    /// For each material slot, unless none is overridden.
    pub(crate) overrides: Option<Box<[Option<MaterialKey>]>>,
    pub(crate) links: Links,
    /// When it last changed, while it counts as moving.
    pub(crate) moved: Option<u64>,
    /// Its place among the instances of its mesh.
    rank: u32,
    /// Whether the log names it.
    pub(super) logged: bool,
}

impl Instance {
    /// The model that it belongs to, if any.
    pub fn model(&self) -> Option<ModelId> {
        Some(self.node?.0)
    }

    /// The material that replaces the pack's in one of the mesh's slots.
    pub fn material_override(&self, slot: u32) -> Option<MaterialKey> {
        *self.overrides.as_ref()?.get(slot as usize)?
    }

    /// The boxes are filled in when the log is taken.
    pub(super) fn log(&mut self, id: InstanceId, log: &mut Log) {
        log.unindexed.mark(id);
        if !std::mem::replace(&mut self.logged, true) {
            log.push(Change::Instance { id, before: None, after: None });
        }
    }

    pub(super) fn move_to(&mut self, world_from_mesh: Affine3A) {
        self.world_from_mesh = world_from_mesh;
        self.bounds = self.local_bounds.transformed(&world_from_mesh);
        if let Some(hook) = self.effects.vertex_hook.filter(|_| !self.bounds.is_empty()) {
            self.bounds = self.bounds.grown(hook.displacement.largest);
        }
    }

    /// Its box if it is drawn. One that a transform has flattened to nothing finite is not.
    pub(crate) fn drawn_bounds(&self) -> Option<Aabb> {
        let finite = self.bounds.size().is_finite() && self.world_from_mesh.is_finite();
        (self.visible && finite && !self.bounds.is_empty()).then_some(self.bounds)
    }
}

impl Scene {
    /// Places one mesh. [`find_mesh`](nanomesh_format::Table::find_mesh) gives its id.
    pub fn add_instance(
        &mut self,
        pack: PackId,
        mesh: MeshId,
        world_from_mesh: Affine3A,
    ) -> Result<InstanceId, Error> {
        let meshes = &self.loaded(pack)?.asset.pack().table().meshes;
        let geometry = meshes.get(mesh.index()).ok_or(Error::NotFound(Item::Mesh))?.geometry;
        let id = self.insert_instance(pack, mesh, geometry, world_from_mesh)?;
        let siblings = &mut self.loaded_mut(pack)?.instances[mesh.index()];
        siblings.push(id);
        self.instances[id].rank = siblings.len() as u32 - 1;
        self.add_own_far_field(id);
        Ok(id)
    }

    /// Removes an instance.
    pub fn remove_instance(&mut self, id: InstanceId) -> Result<(), Error> {
        self.write_overrides(id, None)?;
        let instance = self.take_instance(id)?;
        let siblings = &mut self.loaded_mut(instance.pack)?.instances[instance.mesh.index()];
        siblings.swap_remove(instance.rank as usize);
        if let Some(&moved) = siblings.get(instance.rank as usize) {
            self.instances[moved].rank = instance.rank;
        }
        self.unlink(&instance);
        Ok(())
    }

    /// What the instances of meshes and of far fields have in common.
    pub(super) fn insert_instance(
        &mut self,
        pack: PackId,
        mesh: MeshId,
        geometry: GeometryId,
        world_from_mesh: Affine3A,
    ) -> Result<InstanceId, Error> {
        self.room.check_instance(self.instances.len())?;
        let loaded = &self.packs[&pack];
        let source = &loaded.asset.pack().table().geometries[geometry.index()];
        let local_bounds = if source.groups.is_empty() { Aabb::EMPTY } else { source.info.bounds };
        self.totals.apply(loaded.totals[geometry.index()], u64::wrapping_add);
        let id = self.instances.insert(Instance {
            pack,
            mesh,
            world_from_mesh,
            bounds: local_bounds.transformed(&world_from_mesh),
            visible: true,
            casts_shadows: true,
            affects_gi: true,
            effects: Effects::default(),
            node: None,
            geometry,
            local_bounds,
            deformation: None,
            overrides: None,
            links: Links::default(),
            moved: None,
            rank: 0,
            logged: false,
        });
        self.touch(id).map(|_| id)
    }

    pub(super) fn take_instance(&mut self, id: InstanceId) -> Result<Instance, Error> {
        let mut instance = self.instances.remove(id).ok_or(Error::NotFound(Item::Instance))?;
        instance.log(id, &mut self.log);
        self.totals
            .apply(self.packs[&instance.pack].totals[instance.geometry.index()], u64::wrapping_sub);
        self.room.resize_pose(instance.deformation.as_ref().map_or(0, |pose| pose.rows()), 0)?;
        Ok(instance)
    }

    /// Moves an instance. Any affine map will do, mirrored and sheared ones too.
    pub fn set_transform(
        &mut self,
        id: InstanceId,
        world_from_mesh: Affine3A,
    ) -> Result<(), Error> {
        self.touch(id).map(|instance| instance.move_to(world_from_mesh))
    }

    /// Shows or hides an instance.
    pub fn set_visible(&mut self, id: InstanceId, visible: bool) -> Result<(), Error> {
        self.touch(id).map(|instance| instance.visible = visible)
    }

    /// Takes an instance out of all shadow maps, or puts it back. It still receives shadows.
    pub fn set_casts_shadows(&mut self, id: InstanceId, casts: bool) -> Result<(), Error> {
        if self.instance(id).is_some_and(|instance| instance.casts_shadows == casts) {
            return Ok(());
        }
        self.touch(id)?.casts_shadows = casts;
        self.log.extend(self.bounds.get(super::slot(id)).map(Change::StillCasters));
        self.pass_on_shadows(id);
        Ok(())
    }

    /// Takes an instance out of the voxel scene, or puts it back. It still receives indirect light.
    pub fn set_affects_gi(&mut self, id: InstanceId, affects: bool) -> Result<(), Error> {
        self.touch(id).map(|instance| instance.affects_gi = affects)
    }

    /// Overrides the material in one of the mesh's slots, or in all of them. A `material` of
    /// `None` brings back the pack's.
    pub fn set_material(
        &mut self,
        id: InstanceId,
        slot: Option<u32>,
        material: Option<MaterialKey>,
    ) -> Result<(), Error> {
        let instance = self.instance(id).ok_or(Error::NotFound(Item::Instance))?;
        let table = self.loaded(instance.pack)?.asset.pack().table();
        let slots = table.meshes[instance.mesh.index()].materials.len() as u32;
        if slot.is_some_and(|slot| slot >= slots) {
            return Err(Error::NotFound(Item::MaterialSlot));
        } else if material.is_some_and(|key| self.material(key).is_none()) {
            return Err(Error::NotFound(Item::Material));
        }
        let pick = |at| {
            if slot.is_none_or(|slot| slot == at) {
                material
            } else {
                instance.material_override(at)
            }
        };
        self.write_overrides(id, Some((0..slots).map(pick).collect()))
    }

    /// An instance, unless it was removed.
    pub fn instance(&self, id: InstanceId) -> Option<&Instance> {
        self.instances.get(id).filter(|instance| instance.links.far_field.is_none())
    }

    /// The same, or a far field.
    pub(crate) fn any_instance(&self, id: InstanceId) -> Option<&Instance> {
        self.instances.get(id)
    }

    /// Every instance, hidden ones too.
    pub fn instances(&self) -> impl Iterator<Item = (InstanceId, &Instance)> {
        self.instances.iter().filter(|(_, instance)| instance.links.far_field.is_none())
    }

    /// Logs an instance that is about to change.
    pub(super) fn touch(&mut self, id: InstanceId) -> Result<&mut Instance, Error> {
        let instance = self.instances.get_mut(id).ok_or(Error::NotFound(Item::Instance))?;
        instance.log(id, &mut self.log);
        Ok(instance)
    }

    /// Brings back the pack's material wherever an unloaded one overrode it.
    pub(super) fn drop_override(&mut self, id: InstanceId, gone: MaterialKey) {
        let old = self.instance(id).and_then(|instance| instance.overrides.as_ref());
        let kept = old.map(|old| old.iter().map(|key| key.filter(|&key| key != gone)).collect());
        drop(self.write_overrides(id, kept));
    }

    fn write_overrides(
        &mut self,
        id: InstanceId,
        overrides: Option<Box<[Option<MaterialKey>]>>,
    ) -> Result<(), Error> {
        let overrides = overrides.filter(|slots| slots.iter().any(Option::is_some));
        let old = std::mem::replace(&mut self.touch(id)?.overrides, overrides);
        for (overrides, uses) in [(&old, false), (&self.instances[id].overrides, true)] {
            let keys = overrides.iter().flatten().flatten();
            keys.for_each(|&key| self.materials.set_overrider(key, id, uses));
        }
        Ok(())
    }
}
