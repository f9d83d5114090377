//! The instances as jobs beside the frame see them. The voxel scene and the lamps' coarse maps each
//! keep a copy, and read its meshes from their packs.

mod caster;
mod cube;
mod library;
mod worker;

use rustc_hash::{FxHashMap, FxHashSet};

pub use caster::Caster;
#[cfg(test)]
pub use caster::Look;
pub use cube::{Cube, Eye};
pub use library::{Library, Paint};
pub use worker::Worker;

use crate::scene::{Change, Instance, InstanceId, Scene};

/// New instances, and none for those that are gone.
pub type Changes = Vec<(InstanceId, Option<Caster>)>;

/// The instances that the next job is sent.
pub struct Feed(FxHashSet<InstanceId>);

impl Feed {
    pub fn new(scene: &Scene) -> Self {
        Self(scene.instances().map(|(id, _)| id).collect())
    }

    pub fn follow(&mut self, scene: &Scene, changes: &[Change]) {
        for change in changes {
            match *change {
                // A far field only stands in for instances that are casters themselves.
                Change::Instance { id, .. }
                    if scene.any_instance(id).is_some_and(|it| it.links.far_field.is_some()) => {}
                Change::Instance { id, .. } => _ = self.0.insert(id),
                Change::Material { key, before: Some(before) }
                    if scene.material(key).is_some_and(|now| caster::differ(&before, now)) =>
                {
                    self.0.extend(scene.users(key).map(|(id, _)| id));
                }
                _ => {}
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Instances that do not `count` are sent as gone.
    pub fn take(&mut self, scene: &Scene, counts: fn(&Instance) -> bool) -> Changes {
        let caster = |id| Caster::of(scene, scene.instance(id).filter(|it| counts(it))?);
        // Taken and not drained, which would visit all the room that the first job needed.
        std::mem::take(&mut self.0).into_iter().map(|id| (id, caster(id))).collect()
    }
}

/// A job's copy of the instances, and what it has read of their meshes.
#[derive(Default)]
pub struct Casters {
    pub by_id: FxHashMap<InstanceId, Caster>,
    pub library: Library,
}

impl Casters {
    /// Whether `new` differs from what is held.
    pub fn is_news(&self, id: InstanceId, new: Option<&Caster>) -> bool {
        match (self.by_id.get(&id), new) {
            (Some(old), Some(new)) => !old.is_like(new),
            (old, new) => old.is_some() || new.is_some(),
        }
    }

    /// Returns the instance as it was.
    pub fn replace(&mut self, id: InstanceId, new: Option<Caster>) -> Option<Caster> {
        new.iter().for_each(|caster| self.library.retain(caster));
        let old = match new {
            Some(caster) => self.by_id.insert(id, caster),
            None => self.by_id.remove(&id),
        };
        old.inspect(|caster| self.library.release(caster))
    }
}
