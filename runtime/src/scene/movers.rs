//! Which instances count as moving, so that shadow maps can keep the others apart.

use std::collections::VecDeque;

use super::{Change, InstanceId, Scene};

/// An instance counts as still again after this many frames with edits, none of them its own.
/// Frames with none do not count: where nothing moves, it costs nothing to be a mover.
const REST: u64 = 120;

#[derive(Default)]
pub(super) struct Movers {
    /// Counts the frames in which an instance was edited.
    clock: u64,
    /// Each mover once, with a time at or before its last move.
    queue: VecDeque<(u64, InstanceId)>,
}

impl Scene {
    /// Marks the instances in the log that were there a frame ago, and logs those that have come to
    /// rest. It comes before the log's boxes are filled in.
    pub(super) fn sort_movers(&mut self) {
        let Self { log, movers, instances, slots, bounds, .. } = self;
        let mut any = false;
        for at in 0..log.len() {
            let Change::Instance { id, .. } = log[at] else { continue };
            let slot = super::slot(id);
            let known = slots.get(slot as usize) == Some(&id);
            let Some(instance) = instances.get_mut(id).filter(|_| known) else { continue };
            any = true;
            if instance.moved.replace(movers.clock).is_none() {
                movers.queue.push_back((movers.clock, id));
                log.extend(bounds.get(slot).map(Change::StillCasters));
            }
        }
        movers.clock += u64::from(any);
        let is_due = |(since, _): &mut (u64, InstanceId)| *since + REST < movers.clock;
        while let Some((_, id)) = movers.queue.pop_front_if(is_due) {
            let Some(instance) = instances.get_mut(id) else { continue };
            if instance.moved.take_if(|moved| *moved + REST < movers.clock).is_some() {
                instance.log(id, log);
                log.extend(instance.drawn_bounds().map(Change::StillCasters));
            } else {
                movers.queue.push_back((movers.clock, id));
            }
        }
    }
}
