//! The hierarchies, page tables and material slots of all packs, in one buffer.

use std::ops::Range;

use bytemuck::NoUninit;
use glam::UVec4;
use nanomesh_format::{BvhNode, Geometry, GeometryId, Group, SkinId, Table};
use nanomesh_shaders::{NONE, ROOT_ERROR};
use rustc_hash::FxHashMap;

use crate::error::{Error, Item};
use crate::gpu::{Gpu, Mirror};
use crate::ranges::Ranges;

pub(super) struct Tables {
    pub rows: Mirror<UVec4>,
    ranges: Ranges,
}

/// Where a pack's records lie, counted from the start of its rows.
#[derive(Default)]
pub(super) struct Layout {
    pub geometries: Vec<GeometryLayout>,
    /// Per mesh, the word of its material slots.
    pub slots: Vec<u32>,
    /// The row of the main-bone bounds.
    pub bone_bounds: FxHashMap<(GeometryId, SkinId), u32>,
    pub bvh_depth: u32,
}

#[derive(Clone, Copy)]
pub(super) struct GeometryLayout {
    pub groups_row: u32,
    pub nodes_row: u32,
    pub roots_word: u32,
}

impl Tables {
    pub fn new(gpu: &Gpu) -> Self {
        Self { rows: Mirror::new(gpu, "tables"), ranges: Ranges::default() }
    }

    /// Returns the rows that hold `words`.
    pub fn add(&mut self, words: &[u32]) -> Result<Range<u32>, Error> {
        let count = u32::try_from(words.len().div_ceil(4)).unwrap_or(u32::MAX);
        let rows = self
            .ranges
            .allocate_within(count, self.rows.limit())
            .ok_or(Error::Full(Item::Hierarchy))?;
        bytemuck::cast_slice_mut(self.rows.edit(rows.clone()))[..words.len()]
            .copy_from_slice(words);
        Ok(rows)
    }

    pub fn free(&mut self, rows: Range<u32>) {
        self.ranges.free(rows);
    }

    pub fn words(&self, first: u32, count: u32) -> &[u32] {
        &bytemuck::cast_slice(self.rows.items())[first as usize..][..count as usize]
    }

    pub fn words_mut(&mut self, first: u32, count: u32) -> &mut [u32] {
        let rows = self.rows.edit(first / 4..(first + count).div_ceil(4));
        &mut bytemuck::cast_slice_mut(rows)[first as usize % 4..][..count as usize]
    }
}

/// A pack's words, which start with its page table. `materials` are the places of its materials.
pub fn lay_out(table: &Table, materials: &[u32]) -> (Vec<u32>, Layout) {
    let (mut words, mut layout) = (vec![NONE; table.pages.len()], Layout::default());
    for geometry in table.geometries.iter() {
        layout.geometries.push(add_geometry(&mut words, geometry));
        layout.bvh_depth = layout.bvh_depth.max(depth(&geometry.bvh));
    }
    for mesh in table.meshes.iter() {
        layout.slots.push(words.len() as u32);
        words.extend(mesh.materials.iter().map(|id| materials[id.index()]));
    }
    for bounds in table.skin_bounds.iter() {
        let row = add_rows(&mut words, bounds.clusters.iter().copied());
        layout.bone_bounds.insert((bounds.geometry, bounds.skin), row);
    }
    (words, layout)
}

fn add_geometry(words: &mut Vec<u32>, geometry: &Geometry) -> GeometryLayout {
    let finite = |error: f32| error.min(ROOT_ERROR);
    let group = |&group: &Group| Group { selection_error: finite(group.selection_error), ..group };
    let node = |&node: &BvhNode| BvhNode { selection_error: finite(node.selection_error), ..node };
    let groups_row = add_rows(words, geometry.groups.iter().map(group));
    let nodes_row = add_rows(words, geometry.bvh.iter().map(node));
    let roots = (0..).zip(geometry.groups.iter()).filter(|(_, group)| group.is_root());
    let roots_word = words.len() as u32;
    words.push(roots.clone().count() as u32);
    words.extend(roots.map(|(index, _)| index));
    GeometryLayout { groups_row, nodes_row, roots_word }
}

/// Returns the row of the first record.
fn add_rows<T: NoUninit>(words: &mut Vec<u32>, records: impl Iterator<Item = T>) -> u32 {
    words.resize(words.len().next_multiple_of(4), 0);
    let row = words.len() as u32 / 4;
    records.for_each(|record| words.extend_from_slice(bytemuck::cast_slice(&[record])));
    row
}

/// Nodes are stored breadth first, so each depth ends where the children of the one above do.
fn depth(bvh: &[BvhNode]) -> u32 {
    let below = |nodes: &Range<usize>| {
        let last = bvh[nodes.clone()].iter().rfind(|node| !node.is_leaf())?;
        Some(nodes.end..last.child_range().end)
    };
    std::iter::successors((!bvh.is_empty()).then_some(0..1), below).count() as u32
}
