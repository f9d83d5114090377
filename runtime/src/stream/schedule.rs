//! Chooses which pages to load and which to evict.
//!
//! Missing pages are taken by falling urgency until one finds no room. A page may evict only those
//! that are clearly less wanted, and a speculative one only those that are not wanted at all, so a
//! still camera comes to rest however small the pool.

use std::cmp::Reverse;
use std::ops::Range;

use super::pages::{Pages, Read, State};

/// How much more urgent a page must be than one that it evicts.
const HYSTERESIS: f32 = 1.25;
/// How many frames' uploads may be loading at once.
const FRAMES_AHEAD: u64 = 4;

/// Live pages with their urgency, the most wanted first.
type Victims = Option<Vec<(f32, u32)>>;

impl Pages {
    pub(super) fn schedule(&mut self, budget: u32, upload_bytes: u64) {
        let mut victims = None;
        while self.pool.used() > budget && self.evict(f32::INFINITY, &mut victims) {}
        let missing = self.wanted();
        let mut loading: u64 =
            self.reads.keys().map(|&slot| u64::from(self.page(slot).words)).sum();
        self.starved = 0;
        for (position, &(urgency, slot)) in missing.iter().enumerate() {
            let words = self.page(slot).words;
            if 4 * loading > upload_bytes.saturating_mul(FRAMES_AHEAD) {
                break;
            } else if words > budget {
                self.starved += u32::from(urgency >= 1.0);
                continue;
            } else if self.is_orphaned(slot) {
                continue;
            }
            let below =
                if urgency >= 1.0 { (urgency / HYSTERESIS).max(1.0) } else { f32::MIN_POSITIVE };
            // It counts as loading meanwhile, so that what it depends on is not evicted for it.
            self.transition(slot, State::Loading(0..0));
            let Some(room) = self.make_room(words, budget, below, &mut victims) else {
                self.transition(slot, State::Absent);
                self.starved +=
                    missing[position..].iter().filter(|page| page.0 >= 1.0).count() as u32;
                break;
            };
            self.transition(slot, State::Loading(room));
            self.reads.insert(slot, Read::Wanted);
            loading += u64::from(words);
        }
    }

    /// The wanted pages that hold no room, most urgent and coarsest first.
    fn wanted(&mut self) -> Vec<(f32, u32)> {
        let (mut missing, mut wanted) = (std::mem::take(&mut self.missing), Vec::new());
        missing.retain(|&slot| {
            let (page, urgency) = (self.page(slot), self.page(slot).need.urgency(self.now));
            let rests = matches!(page.state, State::Failed { until } if until > self.now);
            wanted.extend((urgency > 0.0 && !rests).then_some((urgency, slot)));
            urgency > 0.0
        });
        // A set is walked by its capacity, which a camera cut leaves high.
        missing.shrink_to(4 * missing.len());
        self.missing = missing;
        wanted.sort_unstable_by_key(|&(urgency, slot)| (Reverse(urgency.to_bits()), slot));
        wanted
    }

    /// Evicts pages whose urgency is `below` this until `words` fit within the budget.
    pub(super) fn make_room(
        &mut self,
        words: u32,
        budget: u32,
        below: f32,
        victims: &mut Victims,
    ) -> Option<Range<u32>> {
        loop {
            let fits = self.pool.used() + words <= budget;
            let room = fits.then(|| self.pool.allocate_within(words, budget)).flatten();
            if room.is_some() || words > budget || !self.evict(below, victims) {
                return room;
            }
        }
    }

    /// Evicts the least wanted page that nothing depends on, if its urgency is `below` this.
    fn evict(&mut self, below: f32, victims: &mut Victims) -> bool {
        let victims = victims.get_or_insert_with(|| self.victims());
        while let Some((_, slot)) = victims.pop_if(|victim| victim.0 < below) {
            if self.page(slot).dependents == 0 {
                self.transition(slot, State::Absent);
                return true;
            }
        }
        false
    }

    fn victims(&self) -> Vec<(f32, u32)> {
        let need = |slot| self.page(slot).need;
        let mut live =
            Vec::from_iter(self.evictable.iter().map(|&slot| (need(slot).urgency(self.now), slot)));
        live.sort_by_cached_key(|&(urgency, slot)| {
            (Reverse((urgency.to_bits(), need(slot).frame)), slot)
        });
        live
    }
}
