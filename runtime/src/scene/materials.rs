//! Materials, and the classes of them that can share a draw.
//!
//! Factors come from a buffer, so only what must be bound or compiled tells classes apart: a
//! thousand untextured materials are shaded by one draw.

use std::collections::BTreeMap;

use glam::Affine2;
use nanomesh_format::{AlphaMode, Factors, Map, MapKind, MaterialId, MeshId, Sampler};
use nanomesh_shaders::{self as shaders, Flags, MAX_SHADE_BINS};
use rustc_hash::FxHashSet;
use slotmap::SlotMap;

use super::classes::Classes;
use super::{Change, Instance, InstanceId, PackId, Room, Scene, TextureKey};
use crate::error::{Error, Item};

const MAPS: usize = MapKind::ALL.len();
/// The bins of two raster phases and of blending must fit in [`shaders::MAX_BINS`].
const MAX_RASTER_CLASSES: u32 = 2040;
const MAX_BLEND_CLASSES: u32 = 4096;
const _: () = assert!(
    2 * (shaders::FIRST_CLASS_BIN + MAX_RASTER_CLASSES * shaders::BINS_PER_CLASS)
        + MAX_BLEND_CLASSES
        <= shaders::MAX_BINS
);

slotmap::new_key_type! {
    /// Names a material in a [`Scene`].
    pub struct MaterialKey;
}

/// Names a hook for [`Material::hook`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HookId(pub(crate) u32);

/// What a host can change of a material, besides [its textures](Scene::set_texture).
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
    /// Its clusters hold voxels.
    pub voxels: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ShadeClass {
    pub maps: [MapKey; MAPS],
    pub hook: Option<HookId>,
    pub blended: bool,
    pub source: ShadeSource,
    pub lobes: Flags,
}

/// What a material's shader depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MaterialKind {
    pub maps: [bool; MAPS],
    pub hook: Option<HookId>,
    pub blended: bool,
    pub source: ShadeSource,
    /// The flags of the lobes that it has besides the base's.
    pub lobes: Flags,
}

/// Where a shader finds a surface's paint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ShadeSource {
    /// In the factors, and in maps at the first UV set.
    #[default]
    Plain,
    /// The same, but a map has a transform or takes the second set.
    Transformed,
    /// In the voxel itself.
    Voxels,
}

impl MaterialKind {
    pub fn is_glass(&self) -> bool {
        self.lobes.contains(Flags::TRANSMISSION)
    }

    /// As a renderer with `hooks` draws it: without one that has been removed.
    pub fn with_hooks<H>(self, hooks: &BTreeMap<u32, H>) -> Self {
        Self { hook: self.hook.filter(|hook| hooks.contains_key(&hook.0)), ..self }
    }
}

impl ShadeClass {
    pub fn kind(&self) -> MaterialKind {
        let maps = self.maps.map(|map| map.is_some());
        let Self { hook, blended, source, lobes, .. } = *self;
        MaterialKind { maps, hook, blended, source, lobes }
    }
}

/// A material with its maps, and the number of each of its classes.
#[derive(Clone, Copy)]
pub(crate) struct MaterialEntry {
    pack: PackId,
    pub material: Material,
    /// As its pack has it, which is what far fields show.
    pub cooked: Material,
    voxels: bool,
    pub maps: [Option<(TextureKey, Map)>; MAPS],
    pub cooked_maps: [Option<(TextureKey, Map)>; MAPS],
    pub raster_class: u32,
    pub shade_class: u32,
    pub blend_class: Option<u32>,
}

impl MaterialEntry {
    fn new(pack: PackId, material: Material) -> Self {
        let (voxels, maps, raster_class, shade_class, blend_class) = Default::default();
        Self {
            pack,
            material,
            cooked: material,
            voxels,
            maps,
            cooked_maps: maps,
            raster_class,
            shade_class,
            blend_class,
        }
    }

    pub fn is_as_cooked(&self) -> bool {
        self.cooked == self.material && self.cooked_maps == self.maps
    }

    pub fn classes(&self) -> (RasterClass, ShadeClass) {
        let (Material { alpha_mode, hook, .. }, drawn) = (self.material, self.drawn_maps());
        let (double_sided, lobes) = (self.material.shows_back_faces(), self.material.lobes());
        let maps = drawn.map(|map| map.map(|(texture, map)| (texture, map.sampler)));
        let mask = (alpha_mode == AlphaMode::Mask).then_some(maps[MapKind::BaseColor as usize]);
        let blended = self.material.is_blended();
        let is_plain = |map: &Map| {
            map.uv_set == 0
                && Affine2::from_cols_array_2d(&map.texture_from_uv) == Affine2::IDENTITY
        };
        let source = match drawn.iter().flatten().all(|(_, map)| is_plain(map)) {
            _ if self.voxels => ShadeSource::Voxels,
            true => ShadeSource::Plain,
            false => ShadeSource::Transformed,
        };
        (
            RasterClass { mask, double_sided, voxels: self.voxels },
            ShadeClass { maps, hook, blended, source, lobes },
        )
    }
}

/// Who is drawn with a material.
#[derive(Default)]
struct Users {
    /// Of its own pack.
    meshes: Vec<MeshId>,
    overriders: FxHashSet<InstanceId>,
}

#[derive(Default)]
pub(crate) struct Materials {
    pub raster_classes: Classes<RasterClass>,
    pub shade_classes: Classes<ShadeClass>,
    pub blend_classes: Classes<ShadeClass>,
    /// How many materials are of each.
    pub kinds: BTreeMap<MaterialKind, u32>,
    entries: SlotMap<MaterialKey, (MaterialEntry, Users)>,
}

impl Materials {
    pub fn get(&self, key: MaterialKey) -> Option<&MaterialEntry> {
        self.entries.get(key).map(|(entry, _)| entry)
    }

    pub fn keys(&self) -> impl Iterator<Item = MaterialKey> {
        self.entries.keys()
    }

    /// Whether any of `textures` cuts holes in a material.
    pub fn is_any_a_mask(&self, textures: &[TextureKey]) -> bool {
        let textures = FxHashSet::from_iter(textures);
        let mut masks =
            self.raster_classes.keys().filter_map(|class| class.mask.as_ref()?.as_ref());
        !textures.is_empty() && masks.any(|(texture, _)| textures.contains(texture))
    }

    pub(super) fn add(
        &mut self,
        pack: PackId,
        source: &nanomesh_format::Material,
        textures: &[TextureKey],
        room: &Room,
        log: &mut Vec<Change>,
    ) -> Result<MaterialKey, Error> {
        let nanomesh_format::Material { factors, alpha_mode, double_sided, unlit, .. } = *source;
        let material = Material { factors, alpha_mode, double_sided, unlit, hook: None };
        let maps = MapKind::ALL
            .map(|kind| source.map(kind).map(|&map| (textures[map.texture.index()], map)));
        self.insert(
            MaterialEntry { maps, cooked_maps: maps, ..MaterialEntry::new(pack, material) },
            room,
            log,
        )
    }

    /// Voxels bring their own colours, so this only gives them their classes. They pay for
    /// translucency only where one of the pack's `materials` has it.
    pub(super) fn add_for_voxels(
        &mut self,
        pack: PackId,
        materials: &[nanomesh_format::Material],
        room: &Room,
        log: &mut Vec<Change>,
    ) -> Result<MaterialKey, Error> {
        let is_translucent = materials.iter().any(|it| it.factors.diffuse_transmission > 0.0);
        let factors = Factors { diffuse_transmission: is_translucent.into(), ..Factors::default() };
        let (alpha_mode, double_sided, unlit, hook) = Default::default();
        let material = Material { factors, alpha_mode, double_sided, unlit, hook };
        self.insert(MaterialEntry { voxels: true, ..MaterialEntry::new(pack, material) }, room, log)
    }

    /// Meshes must come in order.
    pub(super) fn add_mesh(&mut self, key: MaterialKey, mesh: MeshId) {
        let meshes = &mut self.entries[key].1.meshes;
        if meshes.last() != Some(&mesh) {
            meshes.push(mesh);
        }
    }

    pub(super) fn set_overrider(&mut self, key: MaterialKey, instance: InstanceId, uses: bool) {
        let Some((_, Users { overriders, .. })) = self.entries.get_mut(key) else { return };
        match uses {
            true => overriders.insert(instance),
            false => overriders.remove(&instance),
        };
    }

    /// Returns the instances on which it overrode another.
    pub(super) fn remove(
        &mut self,
        key: MaterialKey,
        log: &mut Vec<Change>,
    ) -> FxHashSet<InstanceId> {
        self.leave_classes(key);
        log.push(Change::Material { key, before: None });
        self.entries.remove(key).map(|(_, users)| users.overriders).unwrap_or_default()
    }

    fn insert(
        &mut self,
        entry: MaterialEntry,
        room: &Room,
        log: &mut Vec<Change>,
    ) -> Result<MaterialKey, Error> {
        room.check_material(self.entries.len())?;
        self.check_classes()?;
        let key = self.entries.insert((entry, Users::default()));
        self.join_classes(key);
        log.push(Change::Material { key, before: None });
        Ok(key)
    }

    /// Changes an entry, and with it its classes.
    pub(super) fn edit_entry(
        &mut self,
        key: MaterialKey,
        edit: impl FnOnce(&mut MaterialEntry),
    ) -> Result<(), Error> {
        self.check_classes()?;
        self.leave_classes(key);
        edit(&mut self.entries[key].0);
        self.join_classes(key);
        Ok(())
    }

    fn check_classes(&self) -> Result<(), Error> {
        let room = self.raster_classes.has_room(MAX_RASTER_CLASSES)
            && self.shade_classes.has_room(MAX_SHADE_BINS - 1)
            && self.blend_classes.has_room(MAX_BLEND_CLASSES);
        room.then_some(()).ok_or(Error::Full(Item::Material))
    }

    fn join_classes(&mut self, key: MaterialKey) {
        let entry = &mut self.entries[key].0;
        let (raster, shade) = entry.classes();
        entry.raster_class = self.raster_classes.acquire(raster);
        entry.shade_class = self.shade_classes.acquire(shade);
        entry.blend_class = shade.blended.then(|| self.blend_classes.acquire(shade));
        *self.kinds.entry(shade.kind()).or_default() += 1;
    }

    fn leave_classes(&mut self, key: MaterialKey) {
        let entry = &self.entries[key].0;
        self.raster_classes.release(entry.raster_class);
        self.shade_classes.release(entry.shade_class);
        entry.blend_class.into_iter().for_each(|class| self.blend_classes.release(class));
        let kind = entry.classes().1.kind();
        self.kinds.entry(kind).and_modify(|materials| *materials -= 1);
        self.kinds.retain(|_, materials| *materials > 0);
    }
}

impl Scene {
    /// The key of one of a pack's materials.
    pub fn pack_material(&self, pack: PackId, material: MaterialId) -> Result<MaterialKey, Error> {
        let loaded = self.loaded(pack)?;
        let own = &loaded.materials[..loaded.asset.pack().table().materials.len()];
        own.get(material.index()).copied().ok_or(Error::NotFound(Item::Material))
    }

    /// A material's current values.
    pub fn material(&self, key: MaterialKey) -> Option<&Material> {
        self.materials.get(key).map(|entry| &entry.material)
    }

    /// A copy, to be edited and given to some instances. It is unloaded with the original's pack.
    pub fn copy_material(&mut self, key: MaterialKey) -> Result<MaterialKey, Error> {
        let entry = *self.materials.get(key).ok_or(Error::NotFound(Item::Material))?;
        let copy = self.materials.insert(entry, &self.room, &mut self.log)?;
        self.loaded_mut(entry.pack)?.materials.push(copy);
        Ok(copy)
    }

    /// Changes a material wherever it is used.
    pub fn edit_material(
        &mut self,
        key: MaterialKey,
        edit: impl FnOnce(&mut Material),
    ) -> Result<(), Error> {
        let before = *self.material(key).ok_or(Error::NotFound(Item::Material))?;
        let mut material = before;
        edit(&mut material);
        if material != before {
            self.materials.edit_entry(key, |entry| entry.material = material)?;
            self.log.push(Change::Material { key, before: Some(before) });
        }
        Ok(())
    }

    /// The instances that may be drawn with a material.
    pub(crate) fn users(&self, key: MaterialKey) -> impl Iterator<Item = (InstanceId, &Instance)> {
        let ids = self.materials.entries.get(key).into_iter().flat_map(|(entry, users)| {
            let of_mesh = &self.packs[&entry.pack].instances;
            users.meshes.iter().flat_map(|mesh| &of_mesh[mesh.index()]).chain(&users.overriders)
        });
        ids.map(|&id| (id, &self.instances[id]))
    }

    /// The material in each of an instance's slots.
    pub(crate) fn materials_of(&self, instance: &Instance) -> impl Iterator<Item = MaterialKey> {
        let loaded = &self.packs[&instance.pack];
        let own = loaded.asset.pack().table().meshes[instance.mesh.index()].materials.iter();
        (0..).zip(own).map(|(slot, own)| {
            instance.material_override(slot).unwrap_or(loaded.materials[own.index()])
        })
    }
}
