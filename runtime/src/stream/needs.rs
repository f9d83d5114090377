//! How much each page is wanted, from what culling has reported lately.

use super::pages::Pages;

/// Frames for which a page that a camera no longer sees keeps its rank.
const URGENT_FRAMES: u64 = 8;
/// Frames for which a page that nothing asks for is still wanted. Prefetching comes by more often.
const WANTED_FRAMES: u64 = 64;
/// What an urgent need fades to.
const FADED: f32 = 0.9;

/// An urgency of 1 or more is the excess error of something that a camera sees. Less is
/// speculative, and 0 is not wanted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Need {
    urgency: f32,
    /// The frame in which the urgency was reported.
    pub frame: u64,
    /// The last frame with any report of it, and the most that was reported then.
    latest: (u64, f32),
}

impl Need {
    pub fn urgency(&self, now: u64) -> f32 {
        match now - self.frame {
            age if age > WANTED_FRAMES => 0.0,
            age if age > URGENT_FRAMES => self.urgency.min(FADED),
            _ => self.urgency,
        }
    }

    /// A newer report replaces an older one, but a speculative one never an urgent one. Returns
    /// false if this frame has reported as much already.
    fn raise(&mut self, urgency: f32, now: u64) -> bool {
        if self.latest >= (now, urgency) {
            return false;
        }
        self.latest = (now, urgency);
        if urgency >= 1.0 || self.urgency(now) < 1.0 {
            (self.urgency, self.frame) = (urgency, now);
        }
        true
    }
}

impl Pages {
    /// Takes the urgency of each slot that `frame` reported. Frames must come in order. A page is
    /// wanted at least as much as any that depends on it.
    pub fn request(&mut self, needs: impl Iterator<Item = (u32, f32)>, frame: u64) {
        self.now = frame;
        let mut open = Vec::new();
        for (slot, urgency) in needs.filter(|need| need.1 > 0.0) {
            open.push(slot);
            while let Some(slot) = open.pop() {
                // A report may be older than the removal of its pack.
                let Some(Some(page)) = self.pages.get_mut(slot as usize) else { continue };
                if !page.root && page.need.raise(urgency, frame) {
                    if page.state.room().is_none() {
                        self.missing.insert(slot);
                    }
                    open.extend(self.packs[&page.pack].dependencies(slot));
                }
            }
        }
    }
}
