//! What is drawn: packs, instances, models, materials, lights and the sky.
//!
//! There is no GPU here. Every edit goes into one log of [`Change`]s, which the renderer takes once
//! a frame, and which streaming, uploads, shadows and voxels all read.

mod bounds;
mod changes;
mod classes;
mod effects;
mod far_field;
mod instances;
mod lights;
mod lobes;
mod maps;
mod materials;
mod models;
mod movers;
mod origin;
mod packs;
mod player;
mod poses;
mod rays;
mod rig;
mod room;
mod sky;
mod textures;
mod variants;

pub(crate) use changes::Change;
pub use effects::{Displacement, Effects, Placed, VertexHookId};
pub use instances::{Instance, InstanceId};
pub use lights::{Light, LightId};
pub use materials::{HookId, Material, MaterialKey};
pub(crate) use materials::{
    MapKey, MaterialEntry, MaterialKind, RasterClass, ShadeClass, ShadeSource,
};
pub use models::ModelId;
pub use packs::PackId;
pub use player::Player;
pub use rays::{Obstacle, RayHit};
pub(crate) use room::{Room, Totals};
pub use sky::Sky;
pub use textures::TextureKey;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use nanomesh_format::Aabb;
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SlotMap;

use crate::error::Error;

/// Errors that the host does not take are dropped beyond this many.
const MAX_ERRORS: usize = 256;

/// Packs, and the instances, lights and sky placed from them. Every edit costs in proportion to
/// what it changes, and shows from the next [`Renderer::update`](crate::Renderer::update).
///
/// A scene needs no GPU. One that was built elsewhere, such as the next level on a loading thread,
/// can be assigned to [`Renderer::scene`](crate::Renderer::scene).
pub struct Scene {
    packs: FxHashMap<PackId, packs::Loaded>,
    instances: SlotMap<InstanceId, Instance>,
    models: SlotMap<ModelId, models::Model>,
    lights: SlotMap<LightId, Light>,
    /// The lights that cast no shadows.
    unshadowed: FxHashSet<LightId>,
    movers: movers::Movers,
    displaced: effects::Displaced,
    sky: Sky,
    origin: origin::Origin,
    /// The instance in each slot, as of the last log that was taken.
    slots: Vec<InstanceId>,
    /// Packs with skins or morph targets.
    deformable_packs: u32,
    /// The instances that are far fields.
    far_fields: u32,
    bounds: bounds::Bounds,
    totals: Totals,
    scratch: rig::Scratch,
    rays: rays::Rays,
    log: changes::Log,
    /// Renewed whenever the log is taken, so that its reader can tell whether it has missed any.
    stamp: u64,
    errors: Vec<Error>,
    pub(crate) room: Room,
    pub(crate) materials: materials::Materials,
    pub(crate) textures: textures::Textures,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene {
    /// An empty scene under a black sky. It holds what the default limits of a device do, until a
    /// renderer has drawn it.
    pub fn new() -> Self {
        Self {
            packs: FxHashMap::default(),
            instances: SlotMap::default(),
            models: SlotMap::default(),
            lights: SlotMap::default(),
            unshadowed: FxHashSet::default(),
            movers: Default::default(),
            displaced: Default::default(),
            sky: Sky::color(glam::Vec3::ZERO),
            slots: Vec::new(),
            deformable_packs: 0,
            far_fields: 0,
            bounds: Default::default(),
            totals: Totals::default(),
            scratch: Default::default(),
            origin: Default::default(),
            rays: Default::default(),
            log: Default::default(),
            stamp: unique(),
            errors: Vec::new(),
            room: Room::default(),
            materials: Default::default(),
            textures: Default::default(),
        }
    }

    /// What streaming could not load since the last call. The coarser level stays drawn in its
    /// place. A failed read of a page is tried again some seconds later.
    pub fn take_errors(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.errors)
    }

    /// Removes every pack and light, and makes the sky black.
    pub fn clear(&mut self) {
        let mut packs = Vec::from_iter(self.packs.keys().copied());
        packs.sort_unstable();
        packs.into_iter().for_each(|pack| drop(self.remove_pack(pack)));
        self.lights.clear();
        self.origin = Default::default();
        self.set_sky(Sky::color(glam::Vec3::ZERO));
    }

    /// Replaces the sky, which is black at first.
    pub fn set_sky(&mut self, sky: Sky) {
        self.sky = sky;
        self.note(Change::Sky);
    }

    /// The box around all that is drawn.
    pub fn bounds(&self) -> Aabb {
        if self.log.iter().any(|change| matches!(change, Change::Instance { .. })) {
            let boxes = self.instances().filter_map(|(_, instance)| instance.drawn_bounds());
            return boxes.fold(Aabb::EMPTY, Aabb::union);
        }
        self.bounds.whole()
    }

    pub(crate) fn sky(&self) -> &Sky {
        &self.sky
    }

    pub(crate) fn totals(&self) -> Totals {
        self.totals
    }

    /// The live instance in a slot of the renderer's array.
    pub(crate) fn instance_at(&self, slot: u32) -> Option<InstanceId> {
        self.slots.get(slot as usize).copied().filter(|&id| self.instances.contains_key(id))
    }

    pub(crate) fn has_deformed(&self) -> bool {
        self.room.holds_poses()
    }

    /// Whether any pack has skins or morph targets.
    pub(crate) fn can_deform(&self) -> bool {
        self.deformable_packs > 0
    }

    pub(crate) fn instance_count(&self) -> u32 {
        self.instances.len() as u32 - self.far_fields
    }

    pub(crate) fn report(&mut self, errors: impl IntoIterator<Item = Error>) {
        self.errors.extend(errors);
        self.errors.truncate(MAX_ERRORS);
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Scene")
            .field("packs", &self.packs.len())
            .field("instances", &self.instances.len())
            .field("lights", &self.lights.len())
            .finish_non_exhaustive()
    }
}

/// The place of a key in its slot map. Places are dense, so arrays on the GPU use them too.
pub(crate) fn slot(key: impl slotmap::Key) -> u32 {
    key.data().as_ffi() as u32
}

/// A number that no scene has had before.
fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
