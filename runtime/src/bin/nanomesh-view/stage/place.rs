//! Loads packs and places their copies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use glam::{Affine3A, DAffine3, DVec3, Vec3};
use nanomesh_runtime::format::{Aabb, FAR_FROM_ORIGIN, LightKind, MeshId, Table, VariantId};
use nanomesh_runtime::{Asset, InstanceId, ModelId, PackId, Player, Scene};

use super::Actor;
use crate::description::InstanceEntry;

/// The distance between copies, over their width.
const GRID_PITCH: f32 = 1.15;

pub struct Placer<'a> {
    scene: &'a mut Scene,
    pub packs: BTreeMap<PathBuf, PackId>,
    pub actors: Vec<Actor>,
    /// Packs that have been placed with their directional lights.
    lit: BTreeSet<PackId>,
}

/// An entry, looked up in its pack.
struct Resolved {
    pack: PackId,
    mesh: Option<MeshId>,
    player: Option<Player>,
    variant: Option<VariantId>,
    casts_shadows: bool,
    affects_gi: bool,
    transform: DAffine3,
    /// A point at it, in its own space, and its box from there.
    anchor: DVec3,
    bounds: Aabb,
    offsets: Vec<Vec3>,
}

impl Resolved {
    fn position(&self) -> DVec3 {
        self.transform.transform_point3(self.anchor)
    }

    /// The box of one copy, from `origin`.
    fn bounds(&self, origin: DVec3) -> Aabb {
        let placed = DAffine3 { translation: self.position() - origin, ..self.transform };
        self.bounds.transformed(&placed.as_affine3a())
    }
}

impl<'a> Placer<'a> {
    pub fn new(scene: &'a mut Scene) -> Self {
        Self { scene, packs: BTreeMap::new(), actors: Vec::new(), lit: BTreeSet::new() }
    }

    /// Places `grid` squared copies of all the entries together, with the scene's origin near the
    /// `eye`. Returns the tight box around them in their default pose.
    pub fn place_all(
        &mut self,
        entries: &[InstanceEntry],
        grid: u32,
        eye: Option<DVec3>,
    ) -> Result<Aabb> {
        let entries =
            entries.iter().map(|entry| self.resolve(entry)).collect::<Result<Vec<_>>>()?;
        let origin = choose_origin(entries.first().map_or(DVec3::ZERO, Resolved::position), eye);
        self.scene.set_origin(origin);
        let boxes = entries.iter().map(|entry| around_copies(entry.bounds(origin), &entry.offsets));
        let bounds = boxes.fold(Aabb::EMPTY, Aabb::union);
        let shifts = grid_offsets(grid, None, &bounds);
        for shift in &shifts {
            for entry in &entries {
                for offset in &entry.offsets {
                    self.place(
                        entry,
                        DAffine3::from_translation((shift + offset).as_dvec3()) * entry.transform,
                    )?;
                }
            }
        }
        Ok(around_copies(bounds, &shifts))
    }

    fn open(&mut self, path: &Path) -> Result<PackId> {
        if let Some(&pack) = self.packs.get(path) {
            return Ok(pack);
        }
        let pack =
            self.scene.add_pack(Asset::open(path)?).with_context(|| path.display().to_string())?;
        self.packs.insert(path.into(), pack);
        Ok(pack)
    }

    fn resolve(&mut self, entry: &InstanceEntry) -> Result<Resolved> {
        let (pack, name) = (self.open(&entry.pack)?, entry.pack.display());
        let table = self.scene.pack(pack).context("the pack was just loaded")?.table();
        let find = |mesh: &String| {
            table.find_mesh(mesh).ok_or_else(|| anyhow!("{name}: no mesh is named {mesh:?}"))
        };
        let mesh = entry.mesh.as_ref().map(find).transpose()?;
        let local = match mesh {
            Some(mesh) => table.geometries[table.meshes[mesh.index()].geometry.index()].info.bounds,
            None => table.graph.scenes.first().map_or(Aabb::EMPTY, |scene| scene.bounds),
        };
        let (transform, player) =
            (entry.transform(), player(entry, table).with_context(|| name.to_string())?);
        let anchor = if mesh.is_some() { DVec3::ZERO } else { table.graph.anchor(0) };
        let bounds = local.transformed(&Affine3A::from_translation(-anchor.as_vec3()));
        let one = Resolved {
            pack,
            mesh,
            player,
            variant: variant(entry, table).with_context(|| name.to_string())?,
            transform,
            anchor,
            bounds,
            offsets: Vec::new(),
            casts_shadows: entry.shadows.unwrap_or(true),
            affects_gi: entry.gi.unwrap_or(true),
        };
        let offsets =
            grid_offsets(entry.grid.unwrap_or(1), entry.spacing, &one.bounds(one.position()));
        Ok(Resolved { offsets, ..one })
    }

    fn place(&mut self, entry: &Resolved, placement: DAffine3) -> Result<()> {
        let transform =
            (DAffine3::from_translation(-self.scene.origin()) * placement).as_affine3a();
        if let Some(mesh) = entry.mesh {
            let instance = self.scene.add_instance(entry.pack, mesh, transform)?;
            return self.customize(entry, instance);
        }
        let model = self.scene.spawn(entry.pack, transform)?;
        self.scene.place_model(model, placement)?;
        for instance in self.scene.model_instances(model).to_vec() {
            self.customize(entry, instance)?;
        }
        if !self.lit.insert(entry.pack) {
            self.remove_suns(model)?;
        }
        if let Some(player) = &entry.player {
            self.scene.animate(model, player)?;
        }
        self.actors.push(Actor { pack: entry.pack, model, player: entry.player.clone() });
        Ok(())
    }

    fn customize(&mut self, entry: &Resolved, instance: InstanceId) -> Result<()> {
        self.scene.set_instance_variant(instance, entry.variant)?;
        self.scene.set_casts_shadows(instance, entry.casts_shadows)?;
        Ok(self.scene.set_affects_gi(instance, entry.affects_gi)?)
    }

    /// A hundred copies of a scene still stand under one sun.
    fn remove_suns(&mut self, model: ModelId) -> Result<()> {
        let is_sun = |&id: &_| {
            self.scene.light(id).is_some_and(|light| light.emitter.kind == LightKind::Directional)
        };
        let suns = Vec::from_iter(self.scene.model_lights(model).filter(is_sun));
        Ok(suns.into_iter().try_for_each(|sun| self.scene.remove_light(sun))?)
    }
}

/// Zero, the first thing placed, or the eye: whichever is the first to be near the eye.
fn choose_origin(first: DVec3, eye: Option<DVec3>) -> DVec3 {
    let eye = eye.unwrap_or(first);
    let is_near = |point: &DVec3| point.distance(eye) < FAR_FROM_ORIGIN.into();
    [DVec3::ZERO, first].into_iter().find(is_near).unwrap_or(eye)
}

fn around_copies(bounds: Aabb, offsets: &[Vec3]) -> Aabb {
    let copies =
        offsets.iter().map(|&offset| bounds.transformed(&Affine3A::from_translation(offset)));
    copies.fold(Aabb::EMPTY, Aabb::union)
}

/// Offsets along X and Z, centred on the origin, the middle one first.
fn grid_offsets(count: u32, spacing: Option<f32>, bounds: &Aabb) -> Vec<Vec3> {
    let spacing = spacing.unwrap_or(bounds.size().x.max(bounds.size().z) * GRID_PITCH);
    let along = |index: u32| (((index + count / 2) % count) as f32 - (count / 2) as f32) * spacing;
    (0..count * count)
        .map(|index| Vec3::new(along(index % count), 0.0, along(index / count)))
        .collect()
}

/// A time without a clip is one in the first clip, if the pack has any.
fn player(entry: &InstanceEntry, table: &Table) -> Result<Option<Player>> {
    let clips = &table.graph.clips;
    let clip = match &entry.animation {
        Some(choice) => choice.among("animation", clips.iter().map(|clip| clip.name.as_str()))?,
        None if entry.time.is_some() && !clips.is_empty() => 0,
        None => return Ok(None),
    };
    Ok(Some(Player::looping(clip).at(entry.time.unwrap_or(0.0))))
}

fn variant(entry: &InstanceEntry, table: &Table) -> Result<Option<VariantId>> {
    let names = table.variants.iter().map(|name| name.as_str());
    let index = entry.variant.as_ref().map(|choice| choice.among("variant", names));
    Ok(index.transpose()?.map(|index| VariantId(index as u32)))
}
