//! The BVH over the instances' boxes, which catches up with edits when a ray needs it.

use std::sync::{Mutex, RwLock, RwLockReadGuard};

use nanomesh_format::collision::{BoxTree, Ray};

use super::unpoisoned;
use crate::scene::{InstanceId, Scene, slot};

/// Once one instance in so many is marked, building afresh is quicker than moving each.
const REBUILD_AT: usize = 3;

/// The instances that have changed since the last ray. It never outgrows the scene's slots.
#[derive(Default)]
pub(in crate::scene) struct Unindexed(Mutex<Marks>);

#[derive(Default)]
struct Marks {
    /// By slot, its latest instance.
    latest: Vec<Option<InstanceId>>,
    slots: Vec<u32>,
}

impl Unindexed {
    pub fn mark(&mut self, id: InstanceId) {
        let (marks, slot) = (unpoisoned(self.0.get_mut()), slot(id));
        if marks.latest.len() <= slot as usize {
            marks.latest.resize(slot as usize + 1, None);
        }
        if marks.latest[slot as usize].replace(id).is_none() {
            marks.slots.push(slot);
        }
    }
}

#[derive(Default)]
pub(super) struct Index(RwLock<Indexed>);

#[derive(Default)]
pub(super) struct Indexed {
    /// Names an instance by its slot.
    tree: BoxTree,
    ids: Vec<InstanceId>,
}

impl Indexed {
    /// As [`BoxTree::cast`].
    pub fn cast(&self, ray: &Ray, mut visit: impl FnMut(InstanceId, f32) -> Option<f32>) {
        self.tree.cast(ray, |slot, limit| visit(self.ids[slot as usize], limit));
    }
}

impl Scene {
    /// The index, up to date. Nothing is marked while the scene is borrowed, so only the first
    /// caller after an edit writes, and no reader holds the lock then.
    pub(super) fn indexed(&self) -> RwLockReadGuard<'_, Indexed> {
        let mut marks = unpoisoned(self.log.unindexed.0.lock());
        if !marks.slots.is_empty() {
            let mut index = unpoisoned(self.rays.index.0.write());
            self.catch_up(&mut index, &mut marks);
        }
        unpoisoned(self.rays.index.0.read())
    }

    fn catch_up(&self, index: &mut Indexed, Marks { latest, slots }: &mut Marks) {
        let rebuild = slots.len() * REBUILD_AT > self.instances.len();
        index.ids.resize(latest.len(), InstanceId::default());
        for id in slots.drain(..).filter_map(|slot| latest[slot as usize].take()) {
            let before = std::mem::replace(&mut index.ids[slot(id) as usize], id);
            self.rays.colliders.forget_pose(before);
            if !rebuild {
                index.tree.set(slot(id), self.instance(id).and_then(|it| it.drawn_bounds()));
            }
        }
        if rebuild {
            let drawn =
                self.instances().filter_map(|(id, it)| Some((slot(id), it.drawn_bounds()?)));
            index.tree = BoxTree::new(drawn);
        }
    }
}
