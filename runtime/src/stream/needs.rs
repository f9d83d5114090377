//! How much each page is wanted, from what culling has reported lately.

use super::pages::{PackPages, Pages};

/// Ticks for which a page that a camera no longer sees keeps its rank.
const URGENT_TICKS: u64 = 8;
/// Ticks for which a page that nothing asks for is still wanted. Scouts come by more often.
const WANTED_TICKS: u64 = 64;
/// What an urgent need fades to.
const FADED: f32 = 0.9;

/// An urgency of 1 or more is the excess error of something that a camera sees. Less is
/// speculative, and 0 is not wanted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Need {
    pub urgency: f32,
    /// The tick in which the urgency was reported.
    pub tick: u64,
}

impl Need {
    fn aged(self, now: u64) -> Self {
        let urgency = match now - self.tick {
            age if age > WANTED_TICKS => 0.0,
            age if age > URGENT_TICKS => self.urgency.min(FADED),
            _ => self.urgency,
        };
        Self { urgency, ..self }
    }

    /// A newer report replaces an older one, but a speculative one never an urgent one.
    fn heard(self, new: Self) -> Self {
        let lower = new.urgency < self.urgency;
        let keep = lower && (self.tick == new.tick || (new.urgency < 1.0 && self.urgency >= 1.0));
        if new.urgency > 0.0 && !keep { new } else { self }
    }
}

impl Pages {
    pub(super) fn hear(&mut self, urgencies: &[f32], tick: u64) {
        self.now = tick;
        for pack in self.packs.values_mut() {
            let slots = pack.slots.start as usize..pack.slots.end as usize;
            if let Some(urgencies) = urgencies.get(slots) {
                pack.hear(urgencies.to_vec(), tick);
            }
        }
    }
}

impl PackPages {
    /// Finest first, since a page is wanted at least as much as any that depends on it.
    fn hear(&mut self, mut urgencies: Vec<f32>, tick: u64) {
        for index in (self.roots..self.pages.len()).rev() {
            let (urgency, need) = (urgencies[index], &mut self.pages[index].need);
            *need = need.aged(tick).heard(Need { urgency, tick });
            if urgency > 0.0 {
                for id in self.pack.table().pages[index].dependencies.iter() {
                    urgencies[id.index()] = urgencies[id.index()].max(urgency);
                }
            }
        }
    }
}
