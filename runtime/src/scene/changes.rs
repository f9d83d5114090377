//! The log of what has changed.

use std::ops::{Deref, DerefMut};

use nanomesh_format::Aabb;

use super::rays::Unindexed;
use super::{InstanceId, Material, MaterialKey, PackId, Scene, TextureKey, slot, unique};

/// Names something that is not as it was a frame ago. Readers look it up as it is now: what they do
/// not find has been removed. Whatever an entry refers to was added in an earlier one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    Texture(TextureKey),
    Material {
        key: MaterialKey,
        /// None for one that is new, or gone.
        before: Option<Material>,
    },
    Pack(PackId),
    /// It was added, moved, posed, hidden, removed or given another material.
    Instance {
        id: InstanceId,
        /// The boxes in world space where it was drawn, and where it is.
        before: Option<Aabb>,
        after: Option<Aabb>,
    },
    /// An instance in this box has joined or left the shadow casters that stand still.
    StillCasters(Aabb),
    Lights,
    Sky,
    /// Hooks may give other results: the time has gone on, or they or their resources have changed.
    Hooks,
    /// The renderer adds this where pages or mips have come or gone, or more can be drawn.
    Detail {
        /// Whether that may have changed an outline, and so a shadow.
        outlines: bool,
    },
    /// The renderer adds this too.
    Settings,
}

/// The list of changes. Ray casts catch up at other times than frames do, so they have their own.
#[derive(Default)]
pub(super) struct Log {
    changes: Vec<Change>,
    pub unindexed: Unindexed,
}

impl Deref for Log {
    type Target = Vec<Change>;

    fn deref(&self) -> &Vec<Change> {
        &self.changes
    }
}

impl DerefMut for Log {
    fn deref_mut(&mut self) -> &mut Vec<Change> {
        &mut self.changes
    }
}

impl Scene {
    /// Logs a change that has no subject, unless it has just been logged.
    pub(super) fn note(&mut self, change: Change) {
        let kind = std::mem::discriminant(&change);
        if self.log.last().is_none_or(|last| std::mem::discriminant(last) != kind) {
            self.log.push(change);
        }
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.log.is_empty()
    }

    /// Changes whenever the log is taken, and differs from every other scene's.
    pub(crate) fn stamp(&self) -> u64 {
        self.stamp
    }

    /// Replaces the log with one in which everything is new, for a reader that starts afresh.
    pub(crate) fn log_everything(&mut self) {
        self.take_changes(&mut Vec::new());
        let mut packs = Vec::from_iter(self.packs.keys().copied());
        packs.sort_unstable();
        self.log.extend(self.textures.keys().map(Change::Texture));
        self.log.extend(self.materials.keys().map(|key| Change::Material { key, before: None }));
        self.log.extend(packs.into_iter().map(Change::Pack).chain([Change::Lights, Change::Sky]));
        for (id, instance) in &mut self.instances {
            instance.log(id, &mut self.log);
        }
    }

    /// Moves the log into `changes`, whose room the next one reuses.
    pub(crate) fn take_changes(&mut self, changes: &mut Vec<Change>) {
        self.follow_edits();
        self.sort_movers();
        changes.clear();
        std::mem::swap(&mut self.log.changes, changes);
        for change in changes {
            if let Change::Instance { id, before, after } = change {
                *after = self.instances.get_mut(*id).and_then(|instance| {
                    instance.logged = false;
                    // A far field lies where its parts do, and they are logged too.
                    instance.drawn_bounds().filter(|_| instance.links.far_field.is_none())
                });
                self.slots.resize(self.slots.len().max(slot(*id) as usize + 1), *id);
                self.slots[slot(*id) as usize] = *id;
                *before = self.bounds.replace(slot(*id), *after);
                self.displaced.follow(slot(*id), after.and(self.instances.get(*id)));
            }
        }
        self.bounds.refit();
        self.displaced.refit();
        self.stamp = unique();
    }
}
