//! Ray casts into one cut of one geometry.
//!
//! A BVH over the cut's groups comes from the table alone. A group's page is read when a ray first
//! enters its box, so time and memory go only to the parts that rays come near.
//!
//! Only the page tells which of a group's clusters are in the cut, and five in six of the groups that
//! a ray enters have none. So a box shrinks to those clusters, or leaves the BVH, once they are known.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{OnceLock, PoisonError, RwLock};

use glam::Affine3A;

use super::patch::Patch;
use super::ray::RaySpace;
use super::{BoxTree, MeshHit, Ray};
use crate::cut::Selection;
use crate::{GeometryId, Group, Pack, PackError};

/// Casts rays into a geometry, in its own space. Threads may share one.
#[derive(Debug)]
pub struct Collider {
    pack: Pack,
    geometry: GeometryId,
    selection: Selection,
    /// By the index of the group.
    entries: Vec<Entry>,
    tree: RwLock<BoxTree>,
}

#[derive(Debug, Default)]
struct Entry {
    patch: OnceLock<Box<Patch>>,
    /// The tree has the patch's box, and no longer the group's.
    is_tight: AtomicBool,
}

impl Collider {
    /// For the coarsest cut that is within `error` of the source, in mesh units. Nothing is read
    /// yet. `geometry` must come from the pack's table.
    pub fn new(pack: &Pack, geometry: GeometryId, error: f32) -> Self {
        let groups = &pack.table().geometries[geometry.index()].groups;
        let selection = Selection::new(groups, super::mesh::coarser_than(error));
        let selected = selection.by_page.values().flatten();
        Self {
            tree: BoxTree::new(selected.map(|&index| (index as u32, groups[index].bounds))).into(),
            entries: groups.iter().map(|_| Entry::default()).collect(),
            pack: pack.clone(),
            geometry,
            selection,
        }
    }

    /// The nearest triangle along a ray, from either side, among those whose material slot is
    /// accepted. It waits for the pages that no ray has needed before.
    pub fn cast(
        &self,
        ray: Ray,
        mut accept: impl FnMut(u32) -> bool,
    ) -> Result<Option<MeshHit>, PackError> {
        self.cast_dyn(&ray, &mut accept)
    }

    /// A copy under morph `weights`, then the skinning matrices `joints` unless there are none.
    /// Missing weights are zero, and missing joints do not move. This reads all of the cut.
    pub fn posed(&self, weights: &[f32], joints: &[Affine3A]) -> Result<Self, PackError> {
        let needed = self.pack.table().geometries[self.geometry.index()].joint_bounds.len();
        let mut joints = joints.to_vec();
        joints.resize(if joints.is_empty() { 0 } else { needed }, Affine3A::IDENTITY);
        let mut entries = Vec::from_iter(self.entries.iter().map(|_| Entry::default()));
        let mut boxes = Vec::new();
        for &index in self.selection.by_page.values().flatten() {
            let patch = self.patch(index)?.posed(weights, &joints);
            boxes.extend(patch.bounds().map(|bounds| (index as u32, bounds)));
            entries[index] = Entry { patch: Box::new(patch).into(), is_tight: true.into() };
        }
        let (pack, selection, tree) =
            (self.pack.clone(), self.selection.clone(), BoxTree::new(boxes).into());
        Ok(Self { pack, geometry: self.geometry, selection, entries, tree })
    }

    /// Not generic, so that it is compiled here, however the caller's crate is optimized.
    fn cast_dyn(
        &self,
        ray: &Ray,
        accept: &mut dyn FnMut(u32) -> bool,
    ) -> Result<Option<MeshHit>, PackError> {
        let (space, mut nearest, mut loose) = (RaySpace::new(ray), Ok(None), Vec::new());
        let tree = self.tree.read().unwrap_or_else(PoisonError::into_inner);
        tree.cast(ray, |index, limit| match self.patch(index as usize) {
            Ok(patch) => {
                if !self.entries[index as usize].is_tight.load(Relaxed) {
                    loose.push((index, patch));
                }
                let hit = patch.cast(&ray.within(limit), &space, accept)?;
                nearest = Ok(Some(hit));
                Some(hit.distance)
            }
            Err(error) => {
                nearest = Err(error);
                Some(f32::NEG_INFINITY)
            }
        });
        drop(tree);
        self.tighten(loose);
        nearest
    }

    /// No ray waits for another here: while one is in the tree, this is left to a later one.
    fn tighten(&self, loose: Vec<(u32, &Patch)>) {
        let Some(Ok(mut tree)) = (!loose.is_empty()).then(|| self.tree.try_write()) else { return };
        for (index, patch) in loose {
            tree.set(index, patch.bounds());
            self.entries[index as usize].is_tight.store(true, Relaxed);
        }
    }

    /// Decoding is the larger cost, so the first group of a page brings the others with it.
    fn patch(&self, index: usize) -> Result<&Patch, PackError> {
        if let Some(patch) = self.entries[index].patch.get() {
            return Ok(patch);
        }
        let groups: &[Group] = &self.pack.table().geometries[self.geometry.index()].groups;
        let page = self.pack.read_page(groups[index].page)?;
        let fill = |index: usize| {
            let clusters = self.selection.clusters(groups, index, &page).map(|it| it.cluster);
            self.entries[index].patch.get_or_init(|| Box::new(Patch::new(clusters)))
        };
        self.selection.by_page[&groups[index].page].iter().for_each(|&other| _ = fill(other));
        Ok(fill(index))
    }
}
