//! Loading and unloading packs.

use std::sync::Arc;

use nanomesh_format::{MeshId, Pack, Table};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rig::Rig;
use super::{Change, InstanceId, MaterialKey, ModelId, Scene, Totals, unique};
use crate::asset::Asset;
use crate::error::{Error, Item};

/// Names a pack in a [`Scene`]. It is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackId(u64);

pub(crate) struct Loaded {
    pub asset: Asset,
    /// The pack's own in their order, then that of its voxels if it has any, then the host's copies.
    pub materials: Vec<MaterialKey>,
    /// Of each geometry.
    pub(super) totals: Vec<Totals>,
    /// Of each mesh.
    pub(super) instances: Vec<Vec<InstanceId>>,
    pub(super) models: FxHashSet<ModelId>,
    /// The far field of each mesh that has one.
    pub(super) far_fields: FxHashMap<MeshId, usize>,
    /// Of each of its scenes that has been spawned.
    pub(super) rigs: FxHashMap<usize, Arc<Rig>>,
}

impl Loaded {
    pub fn voxel_material(&self) -> Option<MaterialKey> {
        let table = self.asset.pack().table();
        self.materials.get(table.materials.len()).copied().filter(|_| !table.far_fields.is_empty())
    }
}

impl Scene {
    /// Makes a pack's meshes available. Nothing is drawn until they are placed with
    /// [`spawn`](Self::spawn) or [`add_instance`](Self::add_instance).
    pub fn add_pack(&mut self, asset: Asset) -> Result<PackId, Error> {
        let (id, table) = (PackId(unique()), asset.pack().table());
        self.room.add_pack(table)?;
        let textures = self.textures.add(id, &asset, &mut self.log);
        self.deformable_packs += u32::from(is_deformable(table));
        let mut materials = Vec::new();
        let added = table.materials.iter().try_for_each(|source| {
            let key = self.materials.add(id, source, &textures, &self.room, &mut self.log)?;
            materials.push(key);
            Ok(())
        });
        let added = added.and_then(|()| {
            let voxels = (!table.far_fields.is_empty()).then(|| {
                self.materials.add_for_voxels(id, &table.materials, &self.room, &mut self.log)
            });
            voxels.transpose().map(|key| materials.extend(key))
        });
        let far_fields = table.far_fields.iter().enumerate();
        for (index, mesh) in (0..).zip(table.meshes.iter()) {
            let keys = mesh.materials.iter().filter_map(|own| materials.get(own.index()));
            keys.for_each(|&key| self.materials.add_mesh(key, MeshId(index)));
        }
        let loaded = Loaded {
            materials,
            totals: table.geometries.iter().map(Totals::of).collect(),
            instances: vec![Vec::new(); table.meshes.len()],
            models: FxHashSet::default(),
            far_fields: far_fields
                .filter_map(|(index, it)| Some((*it.mesh.as_ref()?, index)))
                .collect(),
            rigs: FxHashMap::default(),
            asset,
        };
        self.packs.insert(id, loaded);
        self.log.push(Change::Pack(id));
        added.map(|()| id).inspect_err(|_| drop(self.remove_pack(id)))
    }

    /// Unloads a pack with its models, instances and materials.
    pub fn remove_pack(&mut self, id: PackId) -> Result<(), Error> {
        for model in self.loaded(id)?.models.clone() {
            self.despawn(model)?;
        }
        for instance in self.loaded(id)?.instances.concat() {
            self.remove_instance(instance)?;
        }
        let loaded = self.packs.remove(&id).ok_or(Error::NotFound(Item::Pack))?;
        for key in loaded.materials {
            for instance in self.materials.remove(key, &mut self.log) {
                self.drop_override(instance, key);
            }
        }
        self.textures.remove(id, loaded.asset.pack().table(), &mut self.log);
        self.drop_lost_maps();
        self.deformable_packs -= u32::from(is_deformable(loaded.asset.pack().table()));
        self.rays.forget_pack(id);
        self.room.remove_pack(loaded.asset.pack().table());
        self.log.push(Change::Pack(id));
        Ok(())
    }

    /// A loaded pack, whose table holds names, extras, cameras and clips.
    pub fn pack(&self, id: PackId) -> Option<&Arc<Pack>> {
        self.packs.get(&id).map(|loaded| &loaded.asset.reader.pack)
    }

    pub(crate) fn loaded(&self, id: PackId) -> Result<&Loaded, Error> {
        self.packs.get(&id).ok_or(Error::NotFound(Item::Pack))
    }

    pub(super) fn loaded_mut(&mut self, id: PackId) -> Result<&mut Loaded, Error> {
        self.packs.get_mut(&id).ok_or(Error::NotFound(Item::Pack))
    }
}

fn is_deformable(table: &Table) -> bool {
    table.geometries.iter().any(|it| !it.joint_bounds.is_empty() || !it.morph_reach.is_empty())
}
