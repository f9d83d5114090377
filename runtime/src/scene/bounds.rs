//! The box around all instances, kept without visiting them all when one draws back.

use nanomesh_format::Aabb;

/// Instances whose box is measured again together: about the root of a large scene's count.
const RUN: usize = 256;

#[derive(Default)]
pub(super) struct Bounds {
    /// By the instance's slot.
    boxes: Vec<Aabb>,
    /// The box of each run, and whether it is out of date.
    runs: Vec<(Aabb, bool)>,
    stale: Vec<usize>,
    whole: Aabb,
}

impl Bounds {
    /// As of the last [`Self::refit`].
    pub fn whole(&self) -> Aabb {
        self.whole
    }

    pub fn get(&self, slot: u32) -> Option<Aabb> {
        self.boxes.get(slot as usize).copied().filter(|bounds| !bounds.is_empty())
    }

    /// Returns the box that the slot had.
    pub fn replace(&mut self, slot: u32, bounds: Option<Aabb>) -> Option<Aabb> {
        let (slot, run) = (slot as usize, slot as usize / RUN);
        if run >= self.runs.len() {
            self.runs.resize(run + 1, (Aabb::EMPTY, false));
            self.boxes.resize((run + 1) * RUN, Aabb::EMPTY);
        }
        if !std::mem::replace(&mut self.runs[run].1, true) {
            self.stale.push(run);
        }
        let before = std::mem::replace(&mut self.boxes[slot], bounds.unwrap_or_default());
        (!before.is_empty()).then_some(before)
    }

    pub fn refit(&mut self) {
        if self.stale.is_empty() {
            return;
        }
        for run in self.stale.drain(..) {
            let boxes = self.boxes[run * RUN..][..RUN].iter().copied();
            self.runs[run] = (boxes.fold(Aabb::EMPTY, Aabb::union), false);
        }
        self.whole = self.runs.iter().map(|run| run.0).fold(Aabb::EMPTY, Aabb::union);
    }
}
