//! Which mips of which textures are resident.
//!
//! Every texture keeps its tail. Those that have been seen are loaded whole while the budget
//! allows. Beyond it, those out of sight shrink first, and the others get texels in proportion to
//! their size on the screen. A texture changes size by being loaded anew, and is swapped when whole.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use nanomesh_format::PackError;
use rustc_hash::FxHashMap;

use super::Step;
use crate::asset::{Mips, info_from, is_pending, tail_start};
use crate::device::Capabilities;
use crate::scene::{Scene, TextureKey};
use crate::stats::Stats;
use crate::tasks::OnceJob;

/// Frames after which a texture counts as out of sight.
const SEEN_FRAMES: u64 = 120;
/// Over the budget, this often it is checked what has gone out of sight.
const REVIEW_FRAMES: u64 = 16;
/// Bytes that may be read ahead of their upload.
const MOST_LOADING: u64 = 32 << 20;

/// What the renderer must do to a texture.
pub(crate) enum TextureMove {
    /// Show these few texels at once.
    Tail(Arc<Mips>),
    /// Upload these within the budget, show them, and call [`Textures::finish`].
    Load(Mips),
    Remove,
}

struct Texture {
    /// GPU bytes by first mip, up to that of the tail.
    bytes: Vec<u64>,
    /// The finest first mip that the device takes and that has not failed to load.
    finest: u32,
    side: u32,
    first: u32,
    /// The first mip that is on its way.
    loading: Option<u32>,
    /// Its size on the screen, 0 if never seen, and the frame of that report.
    pixels: f32,
    seen: u64,
}

pub(crate) struct Textures {
    /// For the renderer to take, in order.
    pub moves: Vec<(TextureKey, TextureMove)>,
    textures: FxHashMap<TextureKey, Texture>,
    /// Those that are in sight or hold more than their tails. The others need no thought.
    active: BTreeSet<TextureKey>,
    /// With no job while the bytes are being fetched.
    reads: BTreeMap<TextureKey, Option<OnceJob<Result<Mips, PackError>>>>,
    capabilities: Capabilities,
    /// The bytes of what is shown, and how many textures are on their way.
    resident: u64,
    loading: u32,
    /// The budget and the pressure of the last schedule, and the frame of it.
    scheduled: (u64, u32, u64),
    /// Whether something that it rests on has changed since.
    stale: bool,
    now: u64,
}

impl Texture {
    fn coarsest(&self) -> u32 {
        self.bytes.len() as u32 - 1
    }

    fn is_in_sight(&self, now: u64) -> bool {
        self.pixels > 0.0 && now - self.seen <= SEEN_FRAMES
    }

    /// The first mip under a `pressure` in halvings, 0 being none.
    fn target(&self, pressure: u32, now: u64) -> u32 {
        let wanted = match (pressure, self.is_in_sight(now)) {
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
    pub(super) fn new(capabilities: &Capabilities) -> Self {
        Self {
            moves: Vec::new(),
            textures: FxHashMap::default(),
            active: BTreeSet::new(),
            reads: BTreeMap::new(),
            capabilities: *capabilities,
            resident: 0,
            loading: 0,
            scheduled: (0, 0, 0),
            stale: false,
            now: 0,
        }
    }

    /// Adds a texture with its tail, or removes it, as the scene has.
    pub(super) fn follow(&mut self, key: TextureKey, scene: &Scene) {
        self.stale = true;
        let Some((asset, index)) = scene.textures.source(key) else { return self.remove(key) };
        let source = &asset.pack().table().textures[*index];
        let (info, mips) = (source.info, source.mips.len() as u32);
        let (side, first) = (info.width.max(info.height), tail_start(&info, mips as usize));
        let size = |from| {
            let info = info_from(&info, from, from != first && self.capabilities.samples(&info));
            (0..mips - from).map(|mip| u64::from(info.mip_bytes(mip))).sum()
        };
        let fits = |mip: &u32| side >> mip <= self.capabilities.texture_side;
        let (bytes, finest) = (Vec::from_iter((0..=first).map(size)), (0..first).find(fits));
        self.resident += bytes[first as usize];
        let (finest, loading) = (finest.unwrap_or(first), None);
        let texture = Texture { bytes, finest, side, first, loading, pixels: 0.0, seen: 0 };
        self.textures.insert(key, texture);
        self.moves.push((key, TextureMove::Tail(asset.tails[*index].clone())));
    }

    fn remove(&mut self, key: TextureKey) {
        if let Some(texture) = self.textures.remove(&key) {
            self.resident -= texture.bytes[texture.first as usize];
            self.loading -= u32::from(texture.loading.is_some());
            self.active.remove(&key);
            self.reads.remove(&key);
            self.moves.push((key, TextureMove::Remove));
        }
    }

    /// Takes the size on the screen of each texture that `frame` saw.
    pub fn request(&mut self, needs: impl Iterator<Item = (TextureKey, f32)>, frame: u64) {
        self.now = frame;
        for (key, pixels) in needs {
            let Some(texture) = self.textures.get_mut(&key) else { continue };
            let (pressure, was_in_sight) = (self.scheduled.1, texture.is_in_sight(frame));
            let before = texture.target(pressure, frame);
            // Only a clear fall counts, so that a size near a boundary does not reload forever.
            let fell = texture.seen != frame && pixels * 2.0 < texture.pixels;
            texture.pixels = if fell { pixels } else { pixels.max(texture.pixels) };
            texture.seen = frame;
            if !was_in_sight || texture.target(pressure, frame) != before {
                self.stale = true;
                self.active.insert(key);
            }
        }
    }

    /// Notes that what was loading for a texture is shown now.
    pub fn finish(&mut self, key: TextureKey) {
        if let Some(first) = self.textures.get_mut(&key).and_then(|it| it.loading.take()) {
            self.loading -= 1;
            self.show(key, first);
        }
    }

    fn show(&mut self, key: TextureKey, first: u32) {
        let Some(texture) = self.textures.get_mut(&key) else { return };
        let old = std::mem::replace(&mut texture.first, first);
        self.resident = self.resident + texture.bytes[first as usize] - texture.bytes[old as usize];
        self.stale = true;
    }

    /// Returns whether anything is under way.
    pub(super) fn advance(&mut self, scene: &Scene, step: &mut Step) -> bool {
        self.receive(step);
        let (budget, pressure, frame) = self.scheduled;
        if std::mem::take(&mut self.stale)
            || budget != step.settings.texture_bytes
            || (pressure > 0 && self.now >= frame + REVIEW_FRAMES)
        {
            self.schedule(scene, step.settings.texture_bytes);
        }
        self.start_reads(scene, step);
        self.stale || self.loading > 0
    }

    fn receive(&mut self, step: &mut Step) {
        let done = |_: &_, job: &mut Option<OnceJob<_>>| job.as_ref().is_some_and(OnceJob::is_done);
        for (key, job) in Vec::from_iter(self.reads.extract_if(.., done)) {
            match job.map(OnceJob::finish).zip(self.textures.get_mut(&key)) {
                Some((Ok(mips), _)) => self.moves.push((key, TextureMove::Load(mips))),
                Some((Err(error), texture)) if !is_pending(&error) => {
                    texture.finest = texture.loading.take().map_or(texture.finest, |it| it + 1);
                    (self.loading, self.stale) = (self.loading - 1, true);
                    step.errors.push(error.into());
                }
                _ => drop(self.reads.insert(key, None)),
            }
        }
    }

    fn start_reads(&mut self, scene: &Scene, step: &Step) {
        for (&key, job) in self.reads.iter_mut().filter(|(_, job)| job.is_none()) {
            let source = scene.textures.source(key).zip(self.textures[&key].loading);
            let Some((&(ref asset, index), first)) = source else { continue };
            let texture = &asset.pack().table().textures[index];
            if asset.reader.request(&texture.mips[first as usize..]) {
                let (pack, natively) =
                    (asset.reader.pack.clone(), self.capabilities.samples(&texture.info));
                let read = move || Mips::read(&pack, index, first, natively);
                *job = Some(OnceJob::spawn(step.tasks, read));
            }
        }
    }

    /// The bytes of the active textures, were each to start at the mip that `first` gives.
    fn total(&self, first: impl Fn(&Texture) -> Option<u32>) -> u64 {
        let textures = self.active.iter().map(|key| &self.textures[key]);
        textures.filter_map(|texture| Some(texture.bytes[first(texture)? as usize])).sum()
    }

    fn schedule(&mut self, scene: &Scene, budget: u64) {
        let (now, idle) = (self.now, self.resident - self.total(|it| Some(it.first)));
        let fits =
            |&pressure: &u32| idle + self.total(|it| Some(it.target(pressure, now))) <= budget;
        let pressure = (0..64).find(fits).unwrap_or(u32::MAX);
        self.scheduled = (budget, pressure, now);
        let mut loading = self.total(|it| it.loading);
        let mut held = idle + self.total(|it| Some(it.first.min(it.loading.unwrap_or(it.first))));
        for key in self.active.clone() {
            let Some(texture) = self.textures.get_mut(&key) else { continue };
            let target = texture.target(pressure, now);
            let [old, new] = [texture.first, target].map(|first| texture.bytes[first as usize]);
            if texture.loading.is_some() {
                continue;
            } else if texture.first == target {
                if target == texture.coarsest() && !texture.is_in_sight(now) {
                    self.active.remove(&key);
                }
            } else if target == texture.coarsest() {
                let tail = scene.textures.source(key).map(|(asset, at)| asset.tails[*at].clone());
                self.moves.extend(tail.map(|tail| (key, TextureMove::Tail(tail))));
                self.show(key, target);
            // What grows waits until others have shrunk to make room.
            } else if (new <= old || held + new - old <= budget) && loading < MOST_LOADING {
                (texture.loading, self.loading) = (Some(target), self.loading + 1);
                (loading, held) = (loading + new, held + new.saturating_sub(old));
                self.reads.insert(key, None);
            }
        }
    }

    pub(super) fn write_stats(&self, stats: &mut Stats) {
        stats.texture_bytes = self.resident;
        stats.loading += self.loading;
    }
}
