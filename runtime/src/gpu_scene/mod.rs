//! The scene as shaders read it, kept in step by the scene's log and the streamer's decisions.
//!
//! Edits after an update do not disturb it, so every view of a frame draws the same scene.

mod feedback;
mod instances;
mod material_record;
mod materials;
mod pool;
mod samplers;
mod sky;
mod tables;
mod textures;

pub(crate) use feedback::DRAIN_FEEDBACK;
pub(crate) use materials::{InView, Materials};

use std::collections::BTreeMap;
use std::{ops::Range, sync::Arc};

use glam::Vec2;
use nanomesh_format::{Aabb, Pack};
use nanomesh_shaders::NONE;
use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::gpu::{Gpu, Recorder, Resources, bind};
use crate::scene::{Change, PackId, Scene, Totals, slot};
use crate::stream::{PageMove, Streamer};

pub(crate) struct GpuScene {
    pub materials: Materials,
    pub textures: textures::Textures,
    pub sky: sky::GpuSky,
    pub feedback: feedback::Feedback,
    pub totals: Totals,
    pub has_deformed: bool,
    /// Whether shaders run vertex hooks.
    pub displaces: bool,
    /// The scene's, in this update and in the one before.
    pub times: Vec2,
    /// The box around what vertex hooks have moved since the last update.
    displaced: Option<Aabb>,
    packs: FxHashMap<PackId, PackRows>,
    /// How many packs have a BVH of each depth as their deepest.
    bvh_depths: BTreeMap<u32, u32>,
    tables: tables::Tables,
    instances: instances::Instances,
    pool: pool::Pool,
}

/// A pack's part of the tables.
struct PackRows {
    pack: Arc<Pack>,
    rows: Range<u32>,
    layout: tables::Layout,
    /// Its first slot in the feedback buffer.
    first_page: u32,
}

impl GpuScene {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            materials: Materials::new(gpu),
            textures: textures::Textures::new(gpu),
            sky: sky::GpuSky::new(gpu),
            feedback: feedback::Feedback::new(gpu),
            totals: Totals::default(),
            has_deformed: false,
            displaces: false,
            times: Vec2::ZERO,
            displaced: None,
            packs: FxHashMap::default(),
            bvh_depths: BTreeMap::new(),
            tables: tables::Tables::new(gpu),
            instances: instances::Instances::new(gpu),
            pool: pool::Pool::new(gpu),
        }
    }

    /// The length of the instance array, holes included.
    pub fn instance_slots(&self) -> u32 {
        self.instances.records.items().len() as u32
    }

    /// The most nodes on a path down any BVH.
    pub fn bvh_depth(&self) -> u32 {
        self.bvh_depths.last_key_value().map_or(0, |(&depth, _)| depth)
    }

    pub fn has_faded(&self) -> bool {
        self.instances.faded > 0
    }

    /// The boxes that instances have swept in this frame and the last.
    pub fn swept(&self) -> impl Iterator<Item = &Aabb> {
        let moved = self.instances.moving.iter().chain(&self.instances.moved);
        moved.map(|(_, bounds)| bounds).chain(&self.displaced)
    }

    pub fn table_bytes(&self) -> u64 {
        let instances::Instances { records, poses, .. } = &self.instances;
        self.tables.rows.bytes() + self.materials.records.bytes() + records.bytes() + poses.bytes()
    }

    pub fn resources(&self) -> impl Resources {
        let own = bind!(
            instances: self.instances.records.buffer(),
            poses: self.instances.poses.buffer(),
            materials: self.materials.records.buffer(),
            tables: self.tables.rows.buffer(),
            pool: &self.pool.0,
        );
        (own, self.feedback.resources(), self.sky.resources())
    }

    /// Tells the streamer what the views have asked for. Returns the latest frame whose needs it now
    /// has in full.
    pub fn pass_on_needs(&mut self, streamer: &mut Streamer) -> Option<u64> {
        let (materials, mut latest) = (&self.materials, None);
        self.feedback.receive(|report| {
            streamer.pages.request(report.pages(), report.frame);
            let textures = report.materials().flat_map(|(material, pixels)| {
                materials.textures(material).map(move |texture| (texture, pixels))
            });
            streamer.textures.request(textures, report.frame);
            latest = (!report.is_partial).then_some(report.frame).or(latest);
        });
        latest
    }

    /// Writes what has changed into the arrays. The streamer must have seen the same changes.
    pub fn apply(
        &mut self,
        recorder: &mut Recorder,
        scene: &Scene,
        changes: &[Change],
        streamer: &mut Streamer,
    ) {
        self.instances.come_to_rest();
        for change in changes {
            match *change {
                Change::Material { key, .. } => self.materials.follow(key, scene),
                Change::Texture(key) => self.textures.follow(key, scene),
                Change::Pack(id) => {
                    let followed = self.follow_pack(id, scene, streamer.pages.first_slot(id));
                    streamer.errors.extend(followed.err());
                }
                Change::Instance { id, .. } => {
                    let Self { instances, tables, materials, packs, .. } = self;
                    match scene.any_instance(id).and_then(|it| Some((it, packs.get(&it.pack)?))) {
                        Some((it, pack)) => {
                            let written =
                                instances.write((id, it), (scene, pack), tables, materials);
                            streamer.errors.extend(written.err());
                        }
                        None => instances.remove(id, tables, materials),
                    }
                }
                Change::Sky => self.sky.show(recorder, scene.sky()),
                _ => {}
            }
        }
        self.materials.refit(scene);
        (self.totals, self.has_deformed) = (scene.totals(), scene.has_deformed());
        self.displaces = !recorder.gpu.hooks.vertex.is_empty();
        self.times = Vec2::new(scene.time(), self.times.x);
        self.displaced = (self.times.x != self.times.y).then(|| scene.displaced().0);
    }

    /// Uploads those arrays, and the pages and mips that have come. Returns that as a change.
    pub fn upload(
        &mut self,
        recorder: &mut Recorder,
        scene: &Scene,
        streamer: &mut Streamer,
        texture_budget: u64,
    ) -> Option<Change> {
        self.pool.fit(recorder, streamer.pages.pool.capacity());
        let pages_moved = !streamer.pages.moves.is_empty();
        for PageMove { pack, page, arrival } in streamer.pages.moves.drain(..) {
            let Some(pack) = self.packs.get(&pack) else { continue };
            let address = arrival.as_ref().map_or(NONE, |(address, _)| *address);
            self.tables.words_mut(pack.rows.start * 4 + page.0, 1)[0] = address;
            arrival.inspect(|(at, words)| recorder.write(&self.pool.0, 4 * u64::from(*at), words));
        }
        let textures = self.textures.update(recorder.gpu, &mut streamer.textures, texture_budget);
        self.tables.rows.flush(recorder);
        self.materials.records.flush(recorder);
        self.instances.records.flush(recorder);
        self.instances.poses.flush(recorder);
        self.feedback.fit(recorder.gpu, streamer.pages.slots(), self.materials.slots());
        let outlines = pages_moved || scene.materials.is_any_a_mask(&textures);
        (pages_moved || !textures.is_empty()).then_some(Change::Detail { outlines })
    }

    fn follow_pack(
        &mut self,
        id: PackId,
        scene: &Scene,
        first_page: Option<u32>,
    ) -> Result<(), Error> {
        if let Some((loaded, first_page)) = scene.loaded(id).ok().zip(first_page) {
            let (pack, materials) = (loaded.asset.reader.pack.clone(), loaded.materials.iter());
            let (words, layout) =
                tables::lay_out(pack.table(), &Vec::from_iter(materials.map(|&key| slot(key))));
            let rows = self.tables.add(&words)?;
            *self.bvh_depths.entry(layout.bvh_depth).or_default() += 1;
            self.packs.insert(id, PackRows { pack, rows, layout, first_page });
        } else if let Some(PackRows { rows, layout, .. }) = self.packs.remove(&id) {
            self.tables.free(rows);
            self.bvh_depths.entry(layout.bvh_depth).and_modify(|packs| *packs -= 1);
            self.bvh_depths.retain(|_, packs| *packs > 0);
        }
        Ok(())
    }
}
