//! The life of a page: absent, loading into room that is already reserved, then live.
//!
//! A page holds room only while all that it depends on do, and goes live only after them. So the
//! resident groups always form a whole top of the hierarchy, and every cut is closed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, mpsc};

use nanomesh_format::{Pack, PackError, PackErrorKind};
use nanomesh_shaders::NONE;

use super::needs::Need;
use super::{Asset, pool::Pool, workers::Job};
use crate::gpu::{Gpu, Ranges, Recorder};
use crate::scene::Tables;
use crate::{Error, PackId, Stats};

/// Ticks until a failed read is tried again. Damage is never tried again.
const RETRY_TICKS: u64 = 300;

pub(super) type PageKey = (PackId, u32);
pub(super) type Arrival = (PageKey, Result<Vec<u32>, PackError>);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum State {
    Absent,
    Loading(Range<u32>),
    Live(Range<u32>),
    Failed { until: u64 },
}

pub(super) struct Page {
    pub state: State,
    pub need: Need,
    /// Pages that hold room and depend on this one.
    pub dependents: u32,
}

pub(super) struct PackPages {
    pub pack: Arc<Pack>,
    pub pages: Vec<Page>,
    /// How many of the first pages are roots.
    pub roots: usize,
    /// Its part of the feedback buffer.
    pub slots: Range<u32>,
    /// The word in the tables that holds the address of its first page.
    page_table: u32,
}

pub(crate) struct Pages {
    pub pool: Pool,
    /// Rises whenever a page arrives or leaves.
    pub version: u64,
    pub(super) packs: BTreeMap<PackId, PackPages>,
    pub(super) sender: mpsc::Sender<Arrival>,
    /// The tick of the latest needs.
    pub(super) now: u64,
    pub(super) starved: u32,
    receiver: mpsc::Receiver<Arrival>,
    /// Read, and waiting for the upload budget or for a page that they depend on.
    arrived: BTreeMap<PageKey, Result<Vec<u32>, PackError>>,
    new_roots: Vec<(PageKey, Vec<u32>)>,
    slots: Ranges,
    loaded: u64,
}

impl PackPages {
    pub fn dependencies(&self, page: u32) -> impl Iterator<Item = &State> {
        let dependencies = self.pack.table().pages[page as usize].dependencies.iter();
        dependencies.map(|id| &self.pages[id.index()].state)
    }

    pub fn words(&self, page: u32) -> u32 {
        self.pack.table().pages[page as usize].info.words
    }

    /// Keeps the page table and the counts of dependents in step. Returns the room that is freed.
    pub fn set_state(&mut self, page: u32, state: State, tables: &mut Tables) -> Range<u32> {
        let address = if let State::Live(room) = &state { room.start } else { NONE };
        tables.words_mut(self.page_table + page, 1)[0] = address;
        let holds = state.room().is_some();
        let held = std::mem::replace(&mut self.pages[page as usize].state, state).room();
        for id in self.pack.table().pages[page as usize].dependencies.iter() {
            let dependents = &mut self.pages[id.index()].dependents;
            *dependents = *dependents + u32::from(holds) - u32::from(held.is_some());
        }
        held.filter(|_| !holds).unwrap_or_default()
    }
}

impl State {
    pub fn room(&self) -> Option<Range<u32>> {
        match self {
            Self::Loading(room) | Self::Live(room) => Some(room.clone()),
            Self::Absent | Self::Failed { .. } => None,
        }
    }
}

impl Pages {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            pool: Pool::new(gpu),
            version: 0,
            packs: BTreeMap::new(),
            sender,
            now: 0,
            starved: 0,
            receiver,
            arrived: BTreeMap::new(),
            new_roots: Vec::new(),
            slots: Ranges::default(),
            loaded: 0,
        }
    }

    pub(super) fn slots(&self) -> u32 {
        self.slots.capacity()
    }

    /// Returns the pack's first slot in the feedback buffer. Its roots go live in the next update.
    pub fn add(&mut self, id: PackId, asset: &mut Asset, page_table: u32) -> Result<u32, Error> {
        let resident = self.packs.values().flat_map(|pack| &pack.pack.table().pages[..pack.roots]);
        let resident = resident.map(|page| page.info.words as usize);
        if resident.chain(asset.roots.iter().map(Vec::len)).sum::<usize>()
            > self.pool.limit as usize
        {
            return Err(Error::Full("root clusters"));
        }
        let count = asset.pack.table().pages.len() as u32;
        let slots =
            self.slots.allocate_within(count, self.pool.limit / 2).ok_or(Error::Full("pages"))?;
        let absent = |_| Page { state: State::Absent, need: Need::default(), dependents: 0 };
        let (pages, roots, first) =
            ((0..count).map(absent).collect(), asset.roots.len(), slots.start);
        self.packs
            .insert(id, PackPages { pack: asset.pack.clone(), pages, roots, slots, page_table });
        self.new_roots.extend((0..).map(|page| (id, page)).zip(asset.roots.drain(..)));
        Ok(first)
    }

    pub fn remove(&mut self, id: PackId) {
        let Some(pack) = self.packs.remove(&id) else { return };
        pack.pages
            .iter()
            .filter_map(|page| page.state.room())
            .for_each(|room| self.pool.ranges.free(room));
        self.slots.free(pack.slots);
        self.new_roots.retain(|((pack, _), _)| *pack != id);
    }

    /// Returns whether anything happened, or is still under way.
    pub(super) fn update(
        &mut self,
        recorder: &mut Recorder,
        tables: &mut Tables,
        job: &mut Job,
    ) -> bool {
        let version = self.version;
        if self.packs.is_empty() && self.pool.ranges.capacity() > 0 {
            self.pool = Pool::new(recorder.gpu);
        }
        let budget = (job.settings.pool_bytes / 4).min(self.pool.limit.into()) as u32;
        self.place_roots(recorder, tables, budget, job.errors);
        self.upload(recorder, tables, job);
        let loading = self.schedule(tables, budget, job);
        self.pool.fit_buffer(recorder);
        loading || self.version != version
    }

    fn place_roots(
        &mut self,
        recorder: &mut Recorder,
        tables: &mut Tables,
        budget: u32,
        errors: &mut Vec<Error>,
    ) {
        if self.new_roots.is_empty() {
            return;
        }
        // Growing copies the pool, so it takes now all that it may ever need.
        let pages = self.packs.values().flat_map(|pack| pack.pack.table().pages.iter());
        let everything: u64 = pages.map(|page| u64::from(page.info.words)).sum();
        self.pool.ranges.grow_to(everything.min(budget.into()) as u32);
        let (mut victims, mut placed) = (None, Vec::new());
        for (key, words) in std::mem::take(&mut self.new_roots) {
            let length = words.len() as u32;
            let room = self.make_room(length, budget, f32::INFINITY, &mut victims, tables);
            match room.or_else(|| self.pool.ranges.allocate_within(length, self.pool.limit)) {
                Some(room) => placed.push((key, room, words)),
                None => errors.push(Error::Full("root clusters")),
            }
        }
        self.pool.fit_buffer(recorder);
        for (key, room, words) in placed {
            self.pool.write(recorder, room.start, &words);
            self.transition(key, State::Live(room), tables);
        }
    }

    fn upload(&mut self, recorder: &mut Recorder, tables: &mut Tables, job: &mut Job) {
        let mut bytes = 0;
        let mut arrived = std::mem::take(&mut self.arrived);
        arrived.extend(self.receiver.try_iter());
        // In the order of their numbers, pages come after those that they depend on.
        for (key, result) in arrived {
            let Some(pack) = self.packs.get(&key.0) else { continue };
            let State::Loading(room) = pack.pages[key.1 as usize].state.clone() else { continue };
            let orphaned = pack.dependencies(key.1).any(|state| state.room().is_none());
            let ready = pack.dependencies(key.1).all(|state| matches!(state, State::Live(_)));
            match result {
                Err(error) => {
                    let transient = matches!(error.kind, PackErrorKind::Io(_));
                    let until = if transient { self.now + RETRY_TICKS } else { u64::MAX };
                    self.transition(key, State::Failed { until }, tables);
                    job.errors.push(error.into());
                }
                Ok(_) if orphaned => self.transition(key, State::Absent, tables),
                Ok(words)
                    if ready
                        && (bytes == 0
                            || bytes + 4 * room.len() as u64 <= job.settings.upload_bytes) =>
                {
                    bytes += 4 * room.len() as u64;
                    self.pool.write(recorder, room.start, &words);
                    self.transition(key, State::Live(room), tables);
                    self.loaded += 1;
                }
                waiting => drop(self.arrived.insert(key, waiting)),
            }
        }
    }

    pub(super) fn transition(&mut self, (id, page): PageKey, state: State, tables: &mut Tables) {
        if let Some(pack) = self.packs.get_mut(&id) {
            let live = |state: &State| matches!(state, State::Live(_));
            self.version += u64::from(live(&state) != live(&pack.pages[page as usize].state));
            self.pool.ranges.free(pack.set_state(page, state, tables));
        }
    }

    pub fn write_stats(&self, stats: &mut Stats) {
        for page in self.packs.values().flat_map(|pack| &pack.pages) {
            if let State::Live(room) = &page.state {
                stats.resident_pages += 1;
                stats.resident_bytes += 4 * room.len() as u64;
            }
            stats.loading += u32::from(matches!(page.state, State::Loading(_)));
        }
        (stats.starved_pages, stats.pages_loaded) = (self.starved, self.loaded);
        stats.pool_bytes = 4 * u64::from(self.pool.ranges.capacity());
    }
}
