//! Loading and unloading packs.

use std::{ops::Range, sync::Arc};

use nanomesh_format::Pack;

use super::tables::{Layout, lay_out};
use super::{MaterialKey, Scene, slot};
use crate::{Asset, Error};

/// Names a pack in a [`Scene`]. It is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackId(u64);

pub(super) struct Loaded {
    pub pack: Arc<Pack>,
    pub rows: Range<u32>,
    pub layout: Layout,
    /// Its first slot in the feedback buffer.
    pub first_page: u32,
    pub materials: Vec<MaterialKey>,
}

impl Scene {
    /// Makes a pack's meshes available. Nothing is drawn until they are placed with
    /// [`spawn`](Self::spawn) or [`add_instance`](Self::add_instance).
    pub fn add_pack(&mut self, mut asset: Asset) -> Result<PackId, Error> {
        let id = PackId(self.next_pack);
        self.next_pack += 1;
        self.edited = true;
        let loaded = self.load(id, &mut asset).inspect_err(|_| self.release(id))?;
        self.packs.insert(id, loaded);
        Ok(id)
    }

    /// Unloads a pack with its models, instances and materials. This visits every instance.
    pub fn remove_pack(&mut self, id: PackId) -> Result<(), Error> {
        self.loaded(id)?;
        let models = self.models.iter().filter(|(_, model)| model.pack == id);
        for model in Vec::from_iter(models.map(|(key, _)| key)) {
            self.despawn(model)?;
        }
        let instances = self.instances.iter().filter(|(_, instance)| instance.pack == id);
        for instance in Vec::from_iter(instances.map(|(key, _)| key)) {
            self.remove_instance(instance)?;
        }
        self.release(id);
        self.drop_stale_overrides();
        if let Some(loaded) = self.packs.remove(&id) {
            self.tables.free(loaded.rows);
        }
        self.edited = true;
        Ok(())
    }

    /// A loaded pack, whose table holds names, extras, cameras and clips.
    pub fn pack(&self, id: PackId) -> Option<&Arc<Pack>> {
        self.packs.get(&id).map(|loaded| &loaded.pack)
    }

    pub(super) fn loaded(&self, id: PackId) -> Result<&Loaded, Error> {
        self.packs.get(&id).ok_or(Error::NotFound("pack"))
    }

    fn load(&mut self, id: PackId, asset: &mut Asset) -> Result<Loaded, Error> {
        let pack = asset.pack.clone();
        let textures = self.streaming.textures.add(id, asset);
        let materials = pack.table().materials.iter().map(|m| self.materials.add(id, m, &textures));
        let materials = materials.collect::<Result<Vec<_>, _>>()?;
        let (words, layout) =
            lay_out(pack.table(), &Vec::from_iter(materials.iter().map(|&key| slot(key))));
        let rows = self.tables.add(&words)?;
        let first_page = self.streaming.pages.add(id, asset, rows.start * 4);
        let first_page = first_page.inspect_err(|_| self.tables.free(rows.clone()))?;
        Ok(Loaded { pack, rows, layout, first_page, materials })
    }

    fn release(&mut self, id: PackId) {
        self.materials.remove_pack(id);
        self.streaming.textures.remove(id);
        self.streaming.pages.remove(id);
    }
}
