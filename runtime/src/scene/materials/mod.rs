//! Materials, and the classes of them that can share a draw.
//!
//! Factors come from a buffer, so only what must be bound or compiled tells classes apart: a
//! thousand untextured materials are shaded by one draw.

mod record;
mod samplers;

use nanomesh_format::{AlphaMode, Factors, Map, MapKind, MaterialId, Sampler};
use nanomesh_shaders::{self as shaders, MAX_SHADE_BINS};
use slotmap::SlotMap;

use super::{PackId, Scene, classes::Classes, slot};
use crate::gpu::{Gpu, Mirror, Recorder};
use crate::stream::TextureKey;
use crate::{Error, HookId};

const MAPS: usize = MapKind::ALL.len();
/// The bins of two raster phases and of blending must fit in [`shaders::MAX_BINS`].
const MAX_RASTER_CLASSES: u32 = 2040;
const MAX_BLEND_CLASSES: u32 = 4096;
const _: () = assert!(
    2 * (1 + MAX_RASTER_CLASSES * shaders::BINS_PER_CLASS) + MAX_BLEND_CLASSES <= shaders::MAX_BINS
);

slotmap::new_key_type! {
    /// Names a material in a [`Scene`].
    pub struct MaterialKey;
}

/// What a host can change of a material. Its maps stay those of the pack.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// glTF's factors, which multiply the maps.
    pub factors: Factors,
    /// How alpha is used.
    pub alpha_mode: AlphaMode,
    /// Back faces are drawn too.
    pub double_sided: bool,
    /// The base colour is shown without lighting.
    pub unlit: bool,
    /// The host's own WGSL, from [`Renderer::add_material_hook`](crate::Renderer::add_material_hook).
    pub hook: Option<HookId>,
}

/// What a map binds; white if nothing.
pub(crate) type MapKey = Option<(TextureKey, Sampler)>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RasterClass {
    pub mask: Option<MapKey>,
    pub double_sided: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ShadeClass {
    pub maps: [MapKey; MAPS],
    pub hook: Option<HookId>,
    pub blended: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    pack: PackId,
    material: Material,
    maps: [Option<(TextureKey, Map)>; MAPS],
}

pub(crate) struct Materials {
    pub raster_classes: Classes<RasterClass>,
    /// A class's shading bin is its number plus one.
    pub shade_classes: Classes<ShadeClass>,
    pub blend_classes: Classes<ShadeClass>,
    pub samplers: samplers::Samplers,
    pub(super) records: Mirror<shaders::Material>,
    entries: SlotMap<MaterialKey, Entry>,
    edits: u64,
}

impl Materials {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            raster_classes: Classes::default(),
            shade_classes: Classes::default(),
            blend_classes: Classes::default(),
            samplers: samplers::Samplers::new(gpu),
            records: Mirror::new(gpu, "materials"),
            entries: SlotMap::default(),
            edits: 0,
        }
    }

    /// The length of the GPU's array.
    pub fn slots(&self) -> u32 {
        self.records.items().len() as u32
    }

    /// Spreads the size on the screen of each material slot to its textures.
    pub fn texture_needs(&self, pixels: &[f32]) -> impl Iterator<Item = (TextureKey, f32)> {
        self.entries.iter().flat_map(|(key, entry)| {
            let pixels = pixels.get(slot(key) as usize).copied().filter(|&pixels| pixels > 0.0);
            entry.maps.iter().flatten().filter_map(move |&(texture, _)| Some((texture, pixels?)))
        })
    }

    pub(super) fn add(
        &mut self,
        pack: PackId,
        source: &nanomesh_format::Material,
        textures: &[TextureKey],
    ) -> Result<MaterialKey, Error> {
        let nanomesh_format::Material { factors, alpha_mode, double_sided, unlit, .. } = *source;
        let material = Material { factors, alpha_mode, double_sided, unlit, hook: None };
        let maps = MapKind::ALL
            .map(|kind| source.map(kind).map(|&map| (textures[map.texture.index()], map)));
        self.insert(Entry { pack, material, maps })
    }

    pub(super) fn remove_pack(&mut self, pack: PackId) {
        let keys = self.entries.iter().filter(|(_, entry)| entry.pack == pack).map(|(key, _)| key);
        for key in Vec::from_iter(keys) {
            self.leave_classes(key);
            self.entries.remove(key);
        }
    }

    pub(super) fn flush(&mut self, recorder: &mut Recorder) {
        self.records.flush(recorder);
    }

    fn insert(&mut self, entry: Entry) -> Result<MaterialKey, Error> {
        self.check_room()?;
        let key = self.entries.insert(entry);
        self.join_classes(key);
        Ok(key)
    }

    fn check_room(&self) -> Result<(), Error> {
        let room = self.raster_classes.has_room(MAX_RASTER_CLASSES)
            && self.shade_classes.has_room(MAX_SHADE_BINS - 1)
            && self.blend_classes.has_room(MAX_BLEND_CLASSES)
            && self.entries.len() + 1 < self.records.limit() as usize;
        room.then_some(()).ok_or(Error::Full("materials"))
    }

    fn join_classes(&mut self, key: MaterialKey) {
        let entry = self.entries[key];
        let Material { alpha_mode, double_sided, hook, .. } = entry.material;
        let maps = entry.maps.map(|map| map.map(|(texture, map)| (texture, map.sampler)));
        maps.iter().flatten().for_each(|&(_, sampler)| self.samplers.prepare(sampler));
        let mask = (alpha_mode == AlphaMode::Mask).then_some(maps[MapKind::BaseColor as usize]);
        let class = ShadeClass { maps, hook, blended: alpha_mode == AlphaMode::Blend };
        *self.records.edit_one(slot(key)) = shaders::Material {
            raster_class: self.raster_classes.acquire(RasterClass { mask, double_sided }),
            shade_bin: self.shade_classes.acquire(class) + 1,
            blend_class: if class.blended { self.blend_classes.acquire(class) } else { 0 },
            ..record::of(&entry)
        };
    }

    fn leave_classes(&mut self, key: MaterialKey) {
        let record = self.records.items()[slot(key) as usize];
        self.raster_classes.release(record.raster_class);
        self.shade_classes.release(record.shade_bin - 1);
        if record.flags & shaders::MATERIAL_BLENDED != 0 {
            self.blend_classes.release(record.blend_class);
        }
    }
}

impl Scene {
    /// The key of one of a pack's materials.
    pub fn pack_material(&self, pack: PackId, material: MaterialId) -> Result<MaterialKey, Error> {
        self.loaded(pack)?
            .materials
            .get(material.index())
            .copied()
            .ok_or(Error::NotFound("material"))
    }

    /// A material's current values.
    pub fn material(&self, key: MaterialKey) -> Option<&Material> {
        self.materials.entries.get(key).map(|entry| &entry.material)
    }

    /// A copy, to be edited and given to some instances. It is unloaded with the original's pack.
    pub fn copy_material(&mut self, key: MaterialKey) -> Result<MaterialKey, Error> {
        let entry = *self.materials.entries.get(key).ok_or(Error::NotFound("material"))?;
        self.materials.insert(entry)
    }

    /// Changes a material wherever it is used.
    pub fn edit_material(
        &mut self,
        key: MaterialKey,
        edit: impl FnOnce(&mut Material),
    ) -> Result<(), Error> {
        self.materials.check_room()?;
        edit(&mut self.materials.entries.get_mut(key).ok_or(Error::NotFound("material"))?.material);
        self.materials.leave_classes(key);
        self.materials.join_classes(key);
        self.materials.edits += 1;
        self.edited = true;
        Ok(())
    }

    /// Changes whenever a material is edited.
    pub(crate) fn material_version(&self) -> u64 {
        self.materials.edits
    }

    /// The material in a slot of the GPU's array.
    pub(crate) fn material_at(&self, index: u32) -> Option<MaterialKey> {
        self.materials.entries.keys().find(|&key| slot(key) == index)
    }
}
