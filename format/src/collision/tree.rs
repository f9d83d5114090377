//! A BVH over numbered boxes. All that knows `obvhs` is here.
//!
//! Its ready-made builders read the clock, which panics in a browser, so their steps are called
//! one by one.

use glam::{Vec3, Vec3A};
use obvhs::bvh2::{Bvh2, leaf_collapser::collapse};
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};

use super::Ray;
use crate::Aabb;

/// Boxes end here, so that their areas, which building compares, stay finite.
const FARTHEST: f32 = 1e15;
/// Boxes grow by this share of their coordinates: some ulps, for the rounding of the slab test.
const SLACK: f32 = 1e-6;
/// The most triangles in a leaf, and what a node costs beside testing one. Leaves of one take
/// twice the memory.
const LEAF: (u32, f32) = (4, 2.0);

/// Finds the boxes along a ray. They are named by small numbers, such as indices of an array.
#[derive(Clone, Default)]
pub struct BoxTree(Bvh2);

impl BoxTree {
    /// A tree of boxes whose names differ.
    pub fn new(boxes: impl IntoIterator<Item = (u32, Aabb)>) -> Self {
        let mut tree = Self::fixed(boxes);
        let Bvh2 { nodes, primitive_indices: names, primitives_to_nodes, .. } = &mut tree.0;
        // The library would make room only for as many names as there are boxes.
        primitives_to_nodes.resize(names.iter().max().map_or(0, |&it| it as usize + 1), u32::MAX);
        for (at, leaf) in (0..).zip(nodes.iter()).filter(|(_, node)| node.is_leaf()) {
            primitives_to_nodes[names[leaf.first_index as usize] as usize] = at;
        }
        tree
    }

    /// A smaller tree, with several boxes in a leaf, on which [`Self::set`] must not be called.
    pub(super) fn compact(boxes: impl IntoIterator<Item = (u32, Aabb)>) -> Self {
        let (names, boxes): (Vec<_>, Vec<_>) = boxes.into_iter().unzip();
        let mut bvh = Self::fixed((0..).zip(boxes)).0;
        collapse(&mut bvh, LEAF.0, LEAF.1);
        bvh.primitive_indices.iter_mut().for_each(|it| *it = names[*it as usize]);
        bvh.parents = Vec::new();
        bvh.nodes.shrink_to_fit();
        Self(bvh)
    }

    fn fixed(boxes: impl IntoIterator<Item = (u32, Aabb)>) -> Self {
        let (names, boxes): (Vec<_>, Vec<_>) =
            boxes.into_iter().map(|(name, bounds)| (name, padded(bounds))).unzip();
        let order = Vec::from_iter(0..boxes.len() as u32);
        let mut builder = PlocBuilder::with_capacity(boxes.len());
        let mut bvh = builder.build(PlocSearchDistance::Low, &boxes, order, SortPrecision::U64, 2);
        bvh.primitive_indices.iter_mut().for_each(|it| *it = names[*it as usize]);
        Self(bvh)
    }

    /// Adds, moves or removes one box, at the cost of a path down the tree.
    pub fn set(&mut self, name: u32, bounds: Option<Aabb>) {
        let held = self.0.primitives_to_nodes.get(name as usize).is_some_and(|&it| it != u32::MAX);
        match bounds.map(padded) {
            Some(bounds) if held => drop(self.0.move_primitive(bounds, name)),
            Some(bounds) => drop(self.0.insert_primitive(bounds, name)),
            None if held => self.0.remove_primitive(name),
            None => {}
        }
    }

    /// Gives every box new bounds, and keeps the shape of the tree.
    pub(super) fn refit(&mut self, bounds: impl Fn(u32) -> Aabb) {
        for leaf in self.0.nodes.iter_mut().filter(|node| node.is_leaf()) {
            let names = &self.0.primitive_indices[leaf.first_index as usize..];
            let boxes = names[..leaf.prim_count as usize].iter().map(|&name| bounds(name));
            leaf.set_aabb(padded(boxes.fold(Aabb::EMPTY, Aabb::union)));
        }
        self.0.refit_all();
    }

    /// Calls `visit` for the boxes along a ray, roughly the nearest first, with the distance of the
    /// nearest hit so far. It returns the distance of a nearer one, if it finds one.
    pub fn cast(&self, ray: &Ray, mut visit: impl FnMut(u32, f32) -> Option<f32>) {
        if !ray.is_valid() {
            return;
        }
        let direction = Vec3A::from(ray.direction);
        let ray = obvhs::ray::Ray {
            origin: ray.origin.into(),
            direction,
            // Finite, since an infinity times a distance of zero would be NaN.
            inv_direction: direction.recip().clamp(Vec3A::MIN, Vec3A::MAX),
            tmin: 0.0,
            tmax: ray.max_distance,
        };
        self.0.ray_traverse(ray, &mut obvhs::ray::RayHit::none(), |ray, at| {
            visit(self.0.primitive_indices[at], ray.tmax).unwrap_or(f32::INFINITY)
        });
    }
}

impl std::fmt::Debug for BoxTree {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("BoxTree").field("nodes", &self.0.nodes.len()).finish()
    }
}

fn padded(bounds: Aabb) -> obvhs::aabb::Aabb {
    let tame = |it: Vec3| Vec3::select(it.is_nan_mask(), Vec3::ZERO, it);
    let [min, max] =
        bounds.corners().map(|it| tame(it).clamp(Vec3::splat(-FARTHEST), Vec3::splat(FARTHEST)));
    let slack = min.abs().max(max.abs()).max_element() * SLACK;
    obvhs::aabb::Aabb::new((min.min(max) - slack).into(), (max + slack).into())
}
