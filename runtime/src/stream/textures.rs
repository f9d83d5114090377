//! Which mips of which textures are resident.
//!
//! Every texture keeps its tail. Those that have been seen are loaded whole while the budget
//! allows. Beyond it, those out of sight shrink first, and the others get texels in proportion to
//! their size on the screen. A texture changes size by being loaded anew, and is swapped when whole.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};

use nanomesh_format::{Digest, Pack, PackError, TextureInfo};
use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::mips::{Mips, Upload, info_from, tail_start};
use super::{Asset, workers::Job};
use crate::gpu::Gpu;
use crate::{PackId, Stats};

/// Ticks after which a texture counts as out of sight.
const SEEN_TICKS: u64 = 120;
/// Bytes that may be read ahead of their upload.
const MOST_LOADING: u64 = 32 << 20;

slotmap::new_key_type! { pub(crate) struct TextureKey; }

type Arrival = (TextureKey, u32, Result<Mips, PackError>);

struct Texture {
    /// The packs that hold it, with its index in each.
    sources: Vec<(PackId, Arc<Pack>, usize)>,
    /// GPU bytes by first mip, up to that of the tail.
    bytes: Vec<u64>,
    /// The finest first mip that the device takes and that has not failed to load.
    finest: u32,
    side: u32,
    tail: Arc<Mips>,
    view: Option<wgpu::TextureView>,
    first: u32,
    /// The first mip that is on its way.
    loading: Option<u32>,
    /// Its size on the screen, 0 if never seen, and the tick of that report.
    pixels: f32,
    seen: u64,
}

pub(crate) struct Textures {
    textures: SlotMap<TextureKey, Texture>,
    by_content: FxHashMap<(Digest, TextureInfo, u32), TextureKey>,
    white: wgpu::TextureView,
    features: wgpu::Features,
    longest_side: u32,
    sender: mpsc::Sender<Arrival>,
    receiver: mpsc::Receiver<Arrival>,
    uploads: VecDeque<(TextureKey, u32, Mips, Upload)>,
    now: u64,
}

impl Texture {
    fn coarsest(&self) -> u32 {
        self.bytes.len() as u32 - 1
    }

    /// The first mip under a `pressure` in halvings, 0 being none.
    fn target(&self, pressure: u32, now: u64) -> u32 {
        let wanted = match (pressure, self.pixels > 0.0 && now - self.seen <= SEEN_TICKS) {
            (0, false) => self.first,
            (_, false) => self.coarsest(),
            (0 | 1, true) => 0,
            (_, true) => {
                ((self.side as f32 / self.pixels).log2() + pressure as f32 * 0.5 - 8.0) as u32
            }
        };
        wanted.clamp(self.finest, self.coarsest())
    }
}

impl Textures {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            textures: SlotMap::default(),
            by_content: FxHashMap::default(),
            white: Mips::white().upload_at_once(gpu),
            features: gpu.device.features(),
            longest_side: gpu.device.limits().max_texture_dimension_2d,
            sender,
            receiver,
            uploads: VecDeque::new(),
            now: 0,
        }
    }

    /// White for no texture.
    pub fn view(&self, key: Option<TextureKey>) -> &wgpu::TextureView {
        key.and_then(|key| self.textures.get(key)?.view.as_ref()).unwrap_or(&self.white)
    }

    /// The key of each of the pack's textures.
    pub fn add(&mut self, id: PackId, asset: &Asset) -> Vec<TextureKey> {
        let textures = asset.pack.table().textures.iter().zip(&asset.tails).enumerate();
        let add = |(index, (texture, tail)): (usize, (&nanomesh_format::Texture, &Arc<Mips>))| {
            let (info, mips) = (texture.info, texture.mips.len() as u32);
            let key = *self.by_content.entry((texture.digest, info, mips)).or_insert_with(|| {
                let (side, first) = (info.width.max(info.height), tail_start(&info, mips as usize));
                let size = |from| {
                    let features =
                        if from == first { wgpu::Features::empty() } else { self.features };
                    let info = info_from(&info, from, features);
                    (0..mips - from).map(|mip| u64::from(info.mip_bytes(mip))).sum()
                };
                self.textures.insert(Texture {
                    sources: Vec::new(),
                    bytes: (0..=first).map(size).collect(),
                    finest: (0..first)
                        .find(|mip| side >> mip <= self.longest_side)
                        .unwrap_or(first),
                    side,
                    tail: tail.clone(),
                    view: None,
                    first,
                    loading: None,
                    pixels: 0.0,
                    seen: 0,
                })
            });
            self.textures[key].sources.push((id, asset.pack.clone(), index));
            key
        };
        textures.map(add).collect()
    }

    pub fn remove(&mut self, id: PackId) {
        self.textures.retain(|_, texture| {
            texture.sources.retain(|source| source.0 != id);
            !texture.sources.is_empty()
        });
        self.by_content.retain(|_, key| self.textures.contains_key(*key));
    }

    /// Takes the size on the screen of each texture that was seen.
    pub(super) fn hear(&mut self, needs: impl Iterator<Item = (TextureKey, f32)>, tick: u64) {
        self.now = tick;
        for (key, pixels) in needs {
            if let Some(texture) = self.textures.get_mut(key) {
                // Only a clear fall counts, so that a size near a boundary does not reload forever.
                let fell = texture.seen != tick && pixels * 2.0 < texture.pixels;
                texture.pixels = if fell { pixels } else { pixels.max(texture.pixels) };
                texture.seen = tick;
            }
        }
    }

    /// Returns whether anything happened, or is still under way.
    pub(super) fn update(&mut self, gpu: &Gpu, job: &mut Job) -> bool {
        let was_loading = self.textures.values().any(|texture| texture.loading.is_some());
        self.receive(gpu, job);
        self.upload(gpu, job.settings.upload_bytes.max(1));
        self.schedule(gpu, job) || was_loading
    }

    fn receive(&mut self, gpu: &Gpu, job: &mut Job) {
        for (key, first, result) in self.receiver.try_iter() {
            let Some(texture) = self.textures.get_mut(key) else { continue };
            match result {
                Ok(mips) => {
                    let upload = Upload::new(gpu, &mips);
                    self.uploads.push_back((key, first, mips, upload));
                }
                Err(error) => {
                    (texture.loading, texture.finest) = (None, first + 1);
                    job.errors.push(error.into());
                }
            }
        }
    }

    fn upload(&mut self, gpu: &Gpu, mut budget: u64) {
        while let Some((key, first, _, upload)) =
            self.uploads.pop_front_if(|(.., mips, upload)| upload.advance(gpu, mips, &mut budget))
        {
            if let Some(texture) = self.textures.get_mut(key) {
                (texture.view, texture.first, texture.loading) = (Some(upload.view()), first, None);
            }
        }
    }

    fn schedule(&mut self, gpu: &Gpu, job: &mut Job) -> bool {
        let (budget, now, features) = (job.settings.texture_bytes, self.now, self.features);
        let total = |first: &dyn Fn(&Texture) -> Option<u32>| -> u64 {
            self.textures.values().filter_map(|t| Some(t.bytes[first(t)? as usize])).sum()
        };
        let fits = |&pressure: &u32| total(&|t| Some(t.target(pressure, now))) <= budget;
        let pressure = (0..64).find(fits).unwrap_or(u32::MAX);
        let (mut loading, mut held) =
            (total(&|t| t.loading), total(&|t| Some(t.first.min(t.loading.unwrap_or(t.first)))));
        for (key, texture) in &mut self.textures {
            let target = texture.target(pressure, now);
            let [old, new] = [texture.first, target].map(|first| texture.bytes[first as usize]);
            if texture.view.is_none() || (target == texture.coarsest() && texture.first != target) {
                (texture.view, texture.first) =
                    (Some(texture.tail.upload_at_once(gpu)), texture.coarsest());
            }
            // What grows waits until others have shrunk to make room.
            let room = new <= old || held + new - old <= budget;
            if texture.first != target
                && texture.loading.is_none()
                && room
                && loading < MOST_LOADING
            {
                (texture.loading, loading, held) =
                    (Some(target), loading + new, held + new.saturating_sub(old));
                let (_, pack, index) = texture.sources[0].clone();
                let read =
                    move || Mips::read(&pack, &pack.table().textures[index], target, features);
                job.workers.run(&self.sender, move || (key, target, read()));
            }
        }
        self.textures.values().any(|texture| {
            texture.loading.is_some() || texture.first != texture.target(pressure, now)
        })
    }

    pub fn write_stats(&self, stats: &mut Stats) {
        for texture in self.textures.values() {
            stats.texture_bytes += texture.bytes[texture.first as usize];
            stats.loading += u32::from(texture.loading.is_some());
        }
    }
}
