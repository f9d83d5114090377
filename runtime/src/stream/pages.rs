//! The life of a page: absent, loading into room that is already reserved, then live.
//!
//! A page holds room only while all that it depends on do, and goes live only after them. So the
//! resident groups always form a whole top of the hierarchy, and every cut is closed.
//!
//! Each page of each pack has a *slot*, which is also its place in the feedback buffer. A pack's
//! slots follow each other, so a page's is higher than those of the pages that it depends on.

use std::collections::BTreeMap;
use std::ops::Range;

use nanomesh_format::{PackError, PackErrorKind, PageId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Step, needs::Need};
use crate::asset::{Asset, is_pending, read_page};
use crate::error::{Error, Item};
use crate::ranges::Ranges;
use crate::scene::PackId;
use crate::stats::Stats;
use crate::tasks::OnceJob;

/// Frames until a failed read is tried again. Damage is never tried again.
const RETRY_FRAMES: u64 = 300;

/// A page that has entered the pool or left it.
pub(crate) struct PageMove {
    pub pack: PackId,
    pub page: PageId,
    /// The word at which it starts, and its words.
    pub arrival: Option<(u32, Vec<u32>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum State {
    Absent,
    Loading(Range<u32>),
    Live(Range<u32>),
    Failed { until: u64 },
}

impl State {
    pub fn room(&self) -> Option<Range<u32>> {
        match self {
            Self::Loading(room) | Self::Live(room) => Some(room.clone()),
            Self::Absent | Self::Failed { .. } => None,
        }
    }
}

#[derive(Clone)]
pub(super) struct Page {
    pub pack: PackId,
    pub root: bool,
    pub words: u32,
    pub state: State,
    pub need: Need,
    /// Pages that hold room and depend on this one.
    pub dependents: u32,
}

pub(super) struct PackPages {
    asset: Asset,
    slots: Range<u32>,
}

impl PackPages {
    fn id(&self, slot: u32) -> PageId {
        PageId(slot - self.slots.start)
    }

    pub fn dependencies(&self, slot: u32) -> impl Iterator<Item = u32> {
        let page = &self.asset.pack().table().pages[self.id(slot).index()];
        page.dependencies.iter().map(|id| self.slots.start + id.0)
    }
}

pub(super) enum Read {
    /// Its bytes may have to be fetched first.
    Wanted,
    Decoding(OnceJob<Result<Vec<u32>, PackError>>),
    /// It waits for the upload budget, or for a page that it depends on.
    Done(Vec<u32>),
}

/// All sizes are in words.
#[derive(Default)]
pub(crate) struct Pages {
    /// For the renderer to take, in order.
    pub moves: Vec<PageMove>,
    pub pool: Ranges,
    pub(super) packs: FxHashMap<PackId, PackPages>,
    pub(super) pages: Vec<Option<Page>>,
    /// Pages that have been asked for and hold no room.
    pub(super) missing: FxHashSet<u32>,
    /// Live pages besides the roots.
    pub(super) evictable: FxHashSet<u32>,
    pub(super) reads: BTreeMap<u32, Read>,
    /// The frame of the latest needs.
    pub(super) now: u64,
    pub(super) starved: u32,
    /// What the device can bind.
    limit: u32,
    slots: Ranges,
    /// Packs whose roots are not placed yet.
    new_packs: Vec<PackId>,
    /// The words of all pages, and the number and words of the live ones.
    all_words: u64,
    live: [u32; 2],
    loaded: u64,
}

impl Pages {
    pub(super) fn new(limit: u32) -> Self {
        Self { limit, ..Self::default() }
    }

    /// One more than the highest slot.
    pub fn slots(&self) -> u32 {
        self.slots.capacity()
    }

    pub fn first_slot(&self, pack: PackId) -> Option<u32> {
        self.packs.get(&pack).map(|pack| pack.slots.start)
    }

    pub(super) fn page(&self, slot: u32) -> &Page {
        self.pages[slot as usize].as_ref().expect("slots leave every list with their pack")
    }

    /// Its roots go live in the next step.
    pub(super) fn add(&mut self, id: PackId, asset: &Asset) -> Result<(), Error> {
        let pages = &asset.pack().table().pages;
        // The feedback buffer has two words for each, and the materials' as well.
        let slots = self.slots.allocate_within(pages.len() as u32, self.limit / 4);
        let slots = slots.ok_or(Error::Full(Item::Page))?;
        self.pages.resize(self.slots.capacity() as usize, None);
        for (slot, page) in slots.clone().zip(pages.iter()) {
            let (root, words, need) = (page.root, page.info.words, Need::default());
            self.all_words += u64::from(words);
            self.pages[slot as usize] =
                Some(Page { pack: id, root, words, state: State::Absent, need, dependents: 0 });
        }
        self.packs.insert(id, PackPages { asset: asset.clone(), slots });
        self.new_packs.push(id);
        Ok(())
    }

    pub(super) fn remove(&mut self, id: PackId) {
        let Some(slots) = self.packs.get(&id).map(|pack| pack.slots.clone()) else { return };
        for slot in slots.clone().rev() {
            self.transition(slot, State::Absent);
            self.all_words -= u64::from(self.page(slot).words);
            self.pages[slot as usize] = None;
            self.missing.remove(&slot);
            self.reads.remove(&slot);
        }
        self.packs.remove(&id);
        self.slots.free(slots);
        if self.packs.is_empty() {
            self.pool = Ranges::default();
        }
    }

    /// Returns whether any page is loading.
    pub(super) fn advance(&mut self, step: &mut Step) -> bool {
        let budget = (step.settings.pool_bytes / 4).min(self.limit.into()) as u32;
        self.place_roots(budget, step.errors);
        self.receive(step);
        self.schedule(budget, step.settings.upload_bytes);
        self.start_reads(step);
        !self.reads.is_empty()
    }

    fn place_roots(&mut self, budget: u32, errors: &mut Vec<Error>) {
        if self.new_packs.is_empty() {
            return;
        }
        // Growing copies the pool, so it takes now all that it may need, and at least an eighth more.
        let (held, needed) = (self.pool.capacity(), self.all_words.min(budget.into()) as u32);
        if needed > held {
            self.pool.grow_to(needed.max(held + held / 8).min(budget));
        }
        let mut victims = None;
        for id in std::mem::take(&mut self.new_packs) {
            let Some(pack) = self.packs.get(&id) else { continue };
            for (slot, words) in pack.slots.clone().zip(pack.asset.roots.clone().iter()) {
                let length = words.len() as u32;
                let room = self.make_room(length, budget, f32::INFINITY, &mut victims);
                match room.or_else(|| self.pool.allocate_within(length, self.limit)) {
                    Some(room) => self.go_live(slot, room, words.clone()),
                    None => errors.push(Error::Full(Item::RootCluster)),
                }
            }
        }
    }

    fn start_reads(&mut self, step: &Step) {
        for (&slot, read) in self.reads.iter_mut().filter(|(_, read)| matches!(read, Read::Wanted))
        {
            let Some(page) = &self.pages[slot as usize] else { continue };
            let pack = &self.packs[&page.pack];
            let (reader, id) = (&pack.asset.reader, pack.id(slot));
            if reader.request([&reader.pack.table().pages[id.index()].blob]) {
                let pack = reader.pack.clone();
                *read = Read::Decoding(OnceJob::spawn(step.tasks, move || read_page(&pack, id)));
            }
        }
    }

    fn receive(&mut self, step: &mut Step) {
        let mut bytes = 0;
        for (slot, read) in std::mem::take(&mut self.reads) {
            let read = match read {
                Read::Decoding(job) if job.is_done() => match job.finish() {
                    Ok(words) => Read::Done(words),
                    Err(error) if is_pending(&error) => Read::Wanted,
                    Err(error) => {
                        self.fail(slot, error, step.errors);
                        continue;
                    }
                },
                other => other,
            };
            let room = self.page(slot).state.room().unwrap_or_default();
            let size = 4 * room.len() as u64;
            let ready = self.dependencies(slot).all(|state| matches!(state, State::Live(_)))
                && (bytes == 0 || bytes + size <= step.settings.upload_bytes);
            match read {
                _ if self.is_orphaned(slot) => self.transition(slot, State::Absent),
                Read::Done(words) if ready => {
                    (bytes, self.loaded) = (bytes + size, self.loaded + 1);
                    self.go_live(slot, room, words);
                }
                waiting => drop(self.reads.insert(slot, waiting)),
            }
        }
    }

    fn fail(&mut self, slot: u32, error: PackError, errors: &mut Vec<Error>) {
        let transient = matches!(error.kind, PackErrorKind::Io(_));
        let until = if transient { self.now + RETRY_FRAMES } else { u64::MAX };
        self.transition(slot, State::Failed { until });
        errors.push(error.into());
    }

    fn dependencies(&self, slot: u32) -> impl Iterator<Item = &State> {
        self.packs[&self.page(slot).pack].dependencies(slot).map(|slot| &self.page(slot).state)
    }

    /// Whether a page that it depends on holds no room.
    pub(super) fn is_orphaned(&self, slot: u32) -> bool {
        self.dependencies(slot).any(|state| state.room().is_none())
    }

    fn go_live(&mut self, slot: u32, room: Range<u32>, words: Vec<u32>) {
        let pack = self.page(slot).pack;
        let (page, arrival) = (self.packs[&pack].id(slot), Some((room.start, words)));
        self.moves.push(PageMove { pack, page, arrival });
        self.live = [self.live[0] + 1, self.live[1] + room.len() as u32];
        self.evictable.extend((!self.page(slot).root).then_some(slot));
        self.transition(slot, State::Live(room));
    }

    /// Keeps the pool, the lists and the counts of dependents in step.
    pub(super) fn transition(&mut self, slot: u32, state: State) {
        let Some(page) = &mut self.pages[slot as usize] else { return };
        let (holds, id) = (state.room().is_some(), page.pack);
        let (old, pack) = (std::mem::replace(&mut page.state, state), &self.packs[&id]);
        for dependency in pack.dependencies(slot) {
            if let Some(Page { dependents, .. }) = &mut self.pages[dependency as usize] {
                *dependents = *dependents + u32::from(holds) - u32::from(old.room().is_some());
            }
        }
        if let State::Live(room) = &old {
            self.moves.push(PageMove { pack: id, page: pack.id(slot), arrival: None });
            self.live = [self.live[0] - 1, self.live[1] - room.len() as u32];
            self.evictable.remove(&slot);
        }
        match holds {
            true => self.missing.remove(&slot),
            false => self.missing.insert(slot),
        };
        self.pool.free(old.room().filter(|_| !holds).unwrap_or_default());
    }

    pub(super) fn write_stats(&self, stats: &mut Stats) {
        (stats.resident_pages, stats.resident_bytes) = (self.live[0], 4 * u64::from(self.live[1]));
        (stats.starved_pages, stats.pages_loaded) = (self.starved, self.loaded);
        stats.loading += self.reads.len() as u32;
        stats.pool_bytes = 4 * u64::from(self.pool.capacity());
    }
}
