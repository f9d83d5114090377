//! What is drawn: packs, instances, models, materials, lights and the sky.
//!
//! Edits only mark what they touch. [`Scene::update`] uploads that much and no more.

mod classes;
mod instances;
mod lights;
mod materials;
mod models;
mod packs;
mod player;
mod poses;
mod records;
mod sky;
mod tables;

pub use instances::{Instance, InstanceId};
pub use lights::{Light, LightId};
pub(crate) use materials::{MapKey, Materials, RasterClass, ShadeClass};
pub use materials::{Material, MaterialKey};
pub use models::ModelId;
pub use packs::PackId;
pub use player::Player;
pub use sky::Sky;
pub(crate) use tables::Tables;

use std::collections::BTreeMap;

use slotmap::SlotMap;

use crate::gpu::{Bindings, Gpu, Recorder};
use crate::stream::Streaming;
use crate::{Error, Settings, Stats};

/// Packs, and the instances, lights and sky placed from them. Every edit costs in proportion to
/// what it changes, and shows from the next [`Renderer::update`](crate::Renderer::update).
pub struct Scene {
    packs: BTreeMap<PackId, packs::Loaded>,
    next_pack: u64,
    instances: SlotMap<InstanceId, Instance>,
    models: SlotMap<ModelId, models::Model>,
    lights: SlotMap<LightId, Light>,
    tables: Tables,
    records: records::Records,
    sky: sky::SkyState,
    /// Whether anything but an instance was edited since the last update.
    edited: bool,
    /// The sums over `instances`.
    totals: Totals,
    pub(crate) materials: Materials,
    pub(crate) streaming: Streaming,
    /// What the last update left on the GPU, which later edits do not disturb.
    pub(crate) uploaded: Uploaded,
}

/// Sums over instances, from which views size their queues.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub clusters: u64,
    pub root_clusters: u64,
    pub source_triangles: u64,
}

#[derive(Default)]
pub(crate) struct Uploaded {
    pub bindings: Bindings,
    pub totals: Totals,
    /// The length of the instance array, holes included.
    pub instance_slots: u32,
    /// The most nodes on a path down any BVH.
    pub bvh_depth: u32,
    pub has_deformed: bool,
}

impl Scene {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        Self {
            packs: BTreeMap::new(),
            next_pack: 0,
            instances: SlotMap::default(),
            models: SlotMap::default(),
            lights: SlotMap::default(),
            tables: Tables::new(gpu),
            records: records::Records::new(gpu),
            sky: sky::SkyState::new(gpu),
            edited: true,
            totals: Totals::default(),
            materials: Materials::new(gpu),
            streaming: Streaming::new(gpu),
            uploaded: Uploaded::default(),
        }
    }

    /// What streaming could not load since the last call. The coarser level stays drawn in its
    /// place. A failed read of a page is tried again some seconds later.
    pub fn take_errors(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.streaming.errors)
    }

    /// Removes every pack and light, and makes the sky black.
    pub fn clear(&mut self) {
        for pack in Vec::from_iter(self.packs.keys().copied()) {
            drop(self.remove_pack(pack));
        }
        self.lights.clear();
        self.set_sky(Sky::color(glam::Vec3::ZERO));
    }

    pub(crate) fn update(&mut self, recorder: &mut Recorder, settings: &Settings, changed: bool) {
        self.streaming.update(recorder, settings, &mut self.tables, &self.materials);
        self.update_records(recorder);
        self.tables.rows.flush(recorder);
        self.materials.flush(recorder);
        self.sky.flush(recorder);
        if std::mem::take(&mut self.edited) || changed || !self.changes().is_empty() {
            self.streaming.edited = self.streaming.tick;
        }
        let mirrors =
            [self.tables.rows.binding(), self.materials.records.binding(), self.records.bindings()];
        self.uploaded = Uploaded {
            bindings: mirrors
                .iter()
                .fold(self.streaming.bindings().and(&self.sky.bindings()), Bindings::and),
            totals: self.totals,
            instance_slots: self.records.instances.items().len() as u32,
            bvh_depth: self.packs.values().map(|pack| pack.layout.bvh_depth).max().unwrap_or(0),
            has_deformed: self.records.pose_ranges.used() > 0,
        };
    }

    /// Whether the needs of a frame no older than `tick`, nor than the last change, have been heard
    /// and left nothing to load.
    pub(crate) fn is_quiet_since(&self, tick: u64) -> bool {
        let Streaming { heard, busy, edited, .. } = self.streaming;
        heard >= tick.max(busy).max(edited) && !self.edited && self.records.touched.is_empty()
    }

    /// Changes whenever a page arrives or leaves.
    pub(crate) fn geometry_version(&self) -> u64 {
        self.streaming.pages.version
    }

    pub(crate) fn write_stats(&self, stats: &mut Stats) {
        stats.instances = self.instances.len() as u32;
        stats.source_triangles = self.totals.source_triangles;
        stats.table_bytes =
            self.tables.rows.bytes() + self.materials.records.bytes() + self.records.bytes();
        self.streaming.pages.write_stats(stats);
        self.streaming.textures.write_stats(stats);
    }
}

/// The place of a key in its slot map, which is also its place in the GPU's array.
fn slot(key: impl slotmap::Key) -> u32 {
    key.data().as_ffi() as u32
}
