//! Chooses which pages to load and which to evict.
//!
//! Missing pages are taken by falling urgency until one finds no room. A page may evict only those
//! that are clearly less wanted, and a speculative one only those that are not wanted at all, so a
//! still camera comes to rest however small the pool.

use std::cmp::Reverse;
use std::ops::Range;

use super::asset::read_page;
use super::pages::{Page, PageKey, Pages, State};
use super::workers::Job;
use crate::scene::Tables;

/// How much more urgent a page must be than one that it evicts.
const HYSTERESIS: f32 = 1.25;
/// How many frames' uploads may be loading at once.
const FRAMES_AHEAD: u64 = 4;

/// Live pages with their urgency, the most wanted first.
pub(super) type Victims = Option<Vec<(f32, PageKey)>>;

impl Pages {
    /// Returns whether any page is loading.
    pub(super) fn schedule(&mut self, tables: &mut Tables, budget: u32, job: &mut Job) -> bool {
        let mut victims = None;
        while self.pool.ranges.used() > budget && self.evict(f32::INFINITY, &mut victims, tables) {}
        let (missing, mut loading) = self.missing();
        self.starved = 0;
        for (position, &(urgency, key)) in missing.iter().enumerate() {
            let pack = &self.packs[&key.0];
            let (words, source) = (pack.words(key.1), pack.pack.clone());
            if 4 * loading > job.settings.upload_bytes.saturating_mul(FRAMES_AHEAD) {
                break;
            } else if words > budget {
                self.starved += u32::from(urgency >= 1.0);
                continue;
            } else if pack.dependencies(key.1).any(|state| state.room().is_none()) {
                continue;
            }
            let below =
                if urgency >= 1.0 { (urgency / HYSTERESIS).max(1.0) } else { f32::MIN_POSITIVE };
            // It counts as loading meanwhile, so that what it depends on is not evicted for it.
            self.transition(key, State::Loading(0..0), tables);
            let room = self.make_room(words, budget, below, &mut victims, tables);
            self.transition(key, State::Absent, tables);
            let Some(room) = room else {
                self.starved +=
                    missing[position..].iter().filter(|page| page.0 >= 1.0).count() as u32;
                break;
            };
            self.transition(key, State::Loading(room), tables);
            loading += u64::from(words);
            job.workers.run(&self.sender, move || (key, read_page(&source, key.1)));
        }
        loading > 0
    }

    fn streamed(&self) -> impl Iterator<Item = (PageKey, &Page)> {
        self.packs.iter().flat_map(|(&id, pack)| {
            (0..).zip(&pack.pages).skip(pack.roots).map(move |(index, page)| ((id, index), page))
        })
    }

    /// The wanted pages that hold no room, most urgent and coarsest first, and the words loading.
    fn missing(&self) -> (Vec<(f32, PageKey)>, u64) {
        let (mut missing, mut loading) = (Vec::new(), 0);
        for (key, page) in self.streamed() {
            match &page.state {
                State::Loading(room) => loading += room.len() as u64,
                State::Live(_) => {}
                State::Failed { until } if *until > self.now => {}
                _ if page.need.urgency > 0.0 => missing.push((page.need.urgency, key)),
                _ => {}
            }
        }
        missing.sort_unstable_by_key(|&(urgency, key)| (Reverse(urgency.to_bits()), key));
        (missing, loading)
    }

    /// Evicts pages whose urgency is `below` this until `words` fit.
    pub(super) fn make_room(
        &mut self,
        words: u32,
        budget: u32,
        below: f32,
        victims: &mut Victims,
        tables: &mut Tables,
    ) -> Option<Range<u32>> {
        loop {
            let room = self.pool.allocate(words, budget);
            if room.is_some() || words > budget || !self.evict(below, victims, tables) {
                return room;
            }
        }
    }

    /// Evicts the least wanted page that nothing depends on, if its urgency is `below` this.
    fn evict(&mut self, below: f32, victims: &mut Victims, tables: &mut Tables) -> bool {
        let victims = victims.get_or_insert_with(|| self.victims());
        while let Some((_, key)) = victims.pop_if(|victim| victim.0 < below) {
            if self.packs[&key.0].pages[key.1 as usize].dependents == 0 {
                self.transition(key, State::Absent, tables);
                return true;
            }
        }
        false
    }

    fn victims(&self) -> Vec<(f32, PageKey)> {
        let live = self.streamed().filter(|(_, page)| matches!(page.state, State::Live(_)));
        let mut live: Vec<_> = live.map(|(key, page)| (page.need, key)).collect();
        live.sort_unstable_by_key(|&(need, key)| {
            (Reverse((need.urgency.to_bits(), need.tick)), key)
        });
        live.into_iter().map(|(need, key)| (need.urgency, key)).collect()
    }
}
