//! Placed meshes.

use std::ops::Range;

use glam::Affine3A;
use nanomesh_format::{Aabb, GeometryId, MeshId, NodeId};

use super::poses::Deformation;
use super::{MaterialKey, ModelId, PackId, Scene, Totals, slot};
use crate::Error;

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
    /// Its box in world space, in its current pose.
    pub bounds: Aabb,
    /// Whether it is drawn.
    pub visible: bool,
    /// The model and node that it belongs to, if it came from [`Scene::spawn`].
    pub node: Option<(ModelId, NodeId)>,
    pub(super) geometry: GeometryId,
    /// In mesh space, in its current pose.
    pub(super) local_bounds: Aabb,
    pub(super) deformation: Option<Box<Deformation>>,
    pub(super) overrides: Option<Box<Overrides>>,
    /// Whether it is listed for the next update.
    pub(super) touched: bool,
}

/// An instance's own table of material slots.
#[derive(Debug)]
pub(super) struct Overrides {
    pub rows: Range<u32>,
    materials: Vec<Option<MaterialKey>>,
}

impl Instance {
    /// The material that replaces the pack's in one of the mesh's slots.
    pub fn material_override(&self, slot: u32) -> Option<MaterialKey> {
        *self.overrides.as_ref()?.materials.get(slot as usize)?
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
        let table = self.loaded(pack)?.pack.table();
        let geometry = table.meshes.get(mesh.index()).ok_or(Error::NotFound("mesh"))?.geometry;
        let source = &table.geometries[geometry.index()];
        let local_bounds = if source.groups.is_empty() { Aabb::EMPTY } else { source.info.bounds };
        if self.instances.len() + 1 >= self.records.instances.limit() as usize {
            return Err(Error::Full("instances"));
        }
        self.tally(pack, geometry, u64::wrapping_add);
        let id = self.instances.insert(Instance {
            pack,
            mesh,
            world_from_mesh,
            bounds: local_bounds.transformed(&world_from_mesh),
            visible: true,
            node: None,
            geometry,
            local_bounds,
            deformation: None,
            overrides: None,
            touched: true,
        });
        self.records.touched.push((id, None));
        Ok(id)
    }

    /// Removes an instance.
    pub fn remove_instance(&mut self, id: InstanceId) -> Result<(), Error> {
        self.touch(id)?;
        let instance = self.instances.remove(id).ok_or(Error::NotFound("instance"))?;
        self.tally(instance.pack, instance.geometry, u64::wrapping_sub);
        self.tables.free(instance.overrides.map_or(0..0, |overrides| overrides.rows));
        self.records
            .pose_ranges
            .free(instance.deformation.map_or(0..0, |deformation| deformation.rows));
        *self.records.instances.edit_one(slot(id)) = Default::default();
        Ok(())
    }

    /// Moves an instance. Any affine map will do, mirrored and sheared ones too.
    pub fn set_transform(
        &mut self,
        id: InstanceId,
        world_from_mesh: Affine3A,
    ) -> Result<(), Error> {
        let instance = self.touch(id)?;
        instance.world_from_mesh = world_from_mesh;
        instance.bounds = instance.local_bounds.transformed(&world_from_mesh);
        Ok(())
    }

    /// Shows or hides an instance.
    pub fn set_visible(&mut self, id: InstanceId, visible: bool) -> Result<(), Error> {
        self.touch(id).map(|instance| instance.visible = visible)
    }

    /// Overrides the material in one of the mesh's slots, or in all of them. A `material` of
    /// `None` brings back the pack's.
    pub fn set_material(
        &mut self,
        id: InstanceId,
        slot: Option<u32>,
        material: Option<MaterialKey>,
    ) -> Result<(), Error> {
        let instance = self.instance(id).ok_or(Error::NotFound("instance"))?;
        let slots = self.loaded(instance.pack)?.pack.table().meshes[instance.mesh.index()]
            .materials
            .len() as u32;
        if slot.is_some_and(|slot| slot >= slots) {
            return Err(Error::NotFound("material slot"));
        } else if material.is_some_and(|key| self.material(key).is_none()) {
            return Err(Error::NotFound("material"));
        }
        let pick = |at| {
            if slot.is_none_or(|slot| slot == at) {
                material
            } else {
                instance.material_override(at)
            }
        };
        self.write_overrides(id, (0..slots).map(pick).collect())
    }

    /// An instance, unless it was removed.
    pub fn instance(&self, id: InstanceId) -> Option<&Instance> {
        self.instances.get(id)
    }

    /// Every instance, hidden ones too.
    pub fn instances(&self) -> impl Iterator<Item = (InstanceId, &Instance)> {
        self.instances.iter()
    }

    /// Lists an instance for the next update.
    pub(super) fn touch(&mut self, id: InstanceId) -> Result<&mut Instance, Error> {
        let instance = self.instances.get_mut(id).ok_or(Error::NotFound("instance"))?;
        if !std::mem::replace(&mut instance.touched, true) {
            self.records.touched.push((id, instance.drawn_bounds()));
        }
        Ok(instance)
    }

    /// Brings back the pack's material wherever an override has been unloaded.
    pub(super) fn drop_stale_overrides(&mut self) {
        let known = |key: &MaterialKey| self.material(*key).is_some();
        let stale = self.instances.iter().filter_map(|(id, instance)| {
            let materials = &instance.overrides.as_ref()?.materials;
            let kept = || (id, materials.iter().map(|key| key.filter(known)).collect());
            (!materials.iter().flatten().all(known)).then(kept)
        });
        for (id, materials) in Vec::from_iter(stale) {
            // The instance exists and has its rows already, so this cannot fail.
            let _ = self.write_overrides(id, materials);
        }
    }

    fn write_overrides(
        &mut self,
        id: InstanceId,
        materials: Vec<Option<MaterialKey>>,
    ) -> Result<(), Error> {
        let Instance { pack, mesh, .. } = *self.touch(id)?;
        let loaded = self.loaded(pack)?;
        let slots = loaded.pack.table().meshes[mesh.index()].materials.iter().zip(&materials);
        let words = Vec::from_iter(
            slots.map(|(own, other)| slot(other.unwrap_or(loaded.materials[own.index()]))),
        );
        let overrides = &mut self.instances[id].overrides;
        self.tables.free(overrides.take().map_or(0..0, |old| old.rows));
        if materials.iter().any(Option::is_some) {
            *overrides = Some(Box::new(Overrides { rows: self.tables.add(&words)?, materials }));
        }
        Ok(())
    }

    /// Adds a geometry to the totals, or takes it away.
    fn tally(&mut self, pack: PackId, geometry: GeometryId, apply: fn(u64, u64) -> u64) {
        let loaded = &self.packs[&pack];
        let info = &loaded.pack.table().geometries[geometry.index()].info;
        let roots = loaded.layout.geometries[geometry.index()].root_clusters;
        self.totals = Totals {
            clusters: apply(self.totals.clusters, info.clusters.into()),
            root_clusters: apply(self.totals.root_clusters, roots.into()),
            source_triangles: apply(self.totals.source_triangles, info.source_triangles.into()),
        };
    }
}
