//! The sets of materials that a pack offers for its meshes.

use std::collections::BTreeMap;

use nanomesh_format::VariantId;

use super::{InstanceId, ModelId, PackId, Scene};
use crate::error::{Error, Item};

impl Scene {
    /// Gives a model the materials of one of its pack's variants, or with `None` its default ones.
    /// [`find_variant`](nanomesh_format::Table::find_variant) gives the id.
    pub fn set_variant(&mut self, id: ModelId, variant: Option<VariantId>) -> Result<(), Error> {
        let model = self.models.get(id).ok_or(Error::NotFound(Item::Model))?;
        self.check_variant(model.pack, variant)?;
        // The host may have removed some of them.
        let parts = model.instances.iter().copied().filter(|&part| self.instance(part).is_some());
        Vec::from_iter(parts)
            .into_iter()
            .try_for_each(|part| self.set_instance_variant(part, variant))
    }

    /// The same for one instance. It [overrides](Self::set_material) the slots that any variant
    /// changes, and leaves the others as they are.
    pub fn set_instance_variant(
        &mut self,
        id: InstanceId,
        variant: Option<VariantId>,
    ) -> Result<(), Error> {
        let instance = self.instance(id).ok_or(Error::NotFound(Item::Instance))?;
        self.check_variant(instance.pack, variant)?;
        let loaded = self.loaded(instance.pack)?;
        let entries = &loaded.asset.pack().table().meshes[instance.mesh.index()].variants;
        let mut slots = BTreeMap::from_iter(entries.iter().map(|entry| (entry.slot, None)));
        for entry in entries.iter().filter(|entry| Some(entry.variant) == variant) {
            slots.insert(entry.slot, Some(loaded.materials[entry.material.index()]));
        }
        slots
            .into_iter()
            .try_for_each(|(slot, material)| self.set_material(id, Some(slot), material))
    }

    fn check_variant(&self, pack: PackId, variant: Option<VariantId>) -> Result<(), Error> {
        let count = self.loaded(pack)?.asset.pack().table().variants.len();
        variant
            .is_none_or(|it| it.index() < count)
            .then_some(())
            .ok_or(Error::NotFound(Item::Variant))
    }
}
