//! Thins out foliage and other heaps of loose parts, and keeps their cover.
//!
//! A card cannot lose a corner without cropping its picture, so cards are removed whole. Whatever
//! small parts remain after a merge are then grown about their centres until the total area is as
//! before, which keeps the chance that a ray hits one. Both are measured with everything else, and
//! so are part of the group's error.

use glam::Vec3A;

use super::collapse::Collapsed;
use super::mesh::Mesh;
use super::space::{EDGE_STEPS, LocalSpace};
use crate::geometry::cluster::Patch;
use crate::geometry::label_parts;

/// Fewer loose parts than this are objects in their own right.
const MIN_PARTS: usize = 12;
/// So is a part with more triangles than this, or with more than this many times the median area.
const MAX_LEAF_TRIANGLES: usize = 32;
const MAX_AREA_OVER_MEDIAN: f32 = 16.0;
/// A leaf with at most this many triangles is a card.
const MAX_CARD_TRIANGLES: usize = 4;
/// Smaller losses of area are left alone, and one merge grows a part by no more than this.
const GROWTH: std::ops::RangeInclusive<f32> = 1.005..=4.0;

/// Triangles that are connected.
#[derive(Clone, Copy, Default)]
struct Part {
    triangles: usize,
    area: f32,
    /// The sum of the triangles' centres, weighted by area.
    moment: Vec3A,
}

/// The small loose parts of a patch.
pub(super) struct Foliage {
    /// Per point, the lowest point of its part, which indexes the rest.
    labels: Vec<u32>,
    parts: Vec<Part>,
    leaf: Vec<bool>,
    /// A leaf with no locked point.
    free: Vec<bool>,
    removed: Vec<bool>,
}

impl Foliage {
    /// Nothing where the patch has too few.
    pub fn find(mesh: &Mesh, positions: &[Vec3A], locked: &[bool]) -> Option<Self> {
        // Euler's formula: each part adds at least two to the left side. That spares
        // most patches the search.
        let free = locked.iter().filter(|&&locked| !locked).count();
        if locked.len() + free < mesh.triangles.len() + MIN_PARTS {
            return None;
        }
        let labels = label_parts(mesh.triangles.iter().copied(), locked.len());
        if (0..).zip(&labels).filter(|&(point, &label)| point == label).count() < MIN_PARTS {
            return None;
        }
        let parts = measure_parts(mesh, positions, &labels);
        let mut free: Vec<bool> =
            parts.iter().map(|part| (1..=MAX_LEAF_TRIANGLES).contains(&part.triangles)).collect();
        let small = free.clone();
        labels.iter().zip(locked).for_each(|(&label, &locked)| free[label as usize] &= !locked);
        let mut areas: Vec<f32> =
            parts.iter().zip(&free).filter(|(_, free)| **free).map(|(part, _)| part.area).collect();
        let middle = (areas.len() >= MIN_PARTS).then_some(areas.len() / 2)?;
        let largest =
            *areas.select_nth_unstable_by(middle, f32::total_cmp).1 * MAX_AREA_OVER_MEDIAN;
        let leaf: Vec<bool> =
            parts.iter().zip(small).map(|(part, small)| small && part.area <= largest).collect();
        free.iter_mut().zip(&leaf).for_each(|(free, leaf)| *free &= leaf);
        Some(Self { removed: vec![false; labels.len()], labels, parts, leaf, free })
    }

    /// Where most triangles are in cards, removes cards until about `target` triangles are left of
    /// a patch of nothing else. Parts come in an order compact in space, so taking every n-th
    /// leaves no clumps or clearings.
    pub fn thin(&mut self, patch: &mut Patch, target: usize) -> bool {
        let is_card =
            |label: &usize| self.free[*label] && self.parts[*label].triangles <= MAX_CARD_TRIANGLES;
        let in_cards: usize =
            (0..self.parts.len()).filter(is_card).map(|label| self.parts[label].triangles).sum();
        let total = patch.triangles.len();
        if 2 * in_cards < total {
            return false;
        }
        let others: usize = self
            .parts
            .iter()
            .filter(|part| part.triangles > MAX_CARD_TRIANGLES)
            .map(|part| part.triangles)
            .sum();
        let excess = (total.saturating_sub(target) * (total - others))
            .div_ceil(total)
            .min(in_cards * 15 / 16);
        let (mut seen, mut taken) = (0, 0);
        for label in (0..self.parts.len()).filter(is_card) {
            seen += self.parts[label].triangles;
            self.removed[label] =
                (taken + self.parts[label].triangles) * in_cards <= seen * excess + in_cards;
            taken += usize::from(self.removed[label]) * self.parts[label].triangles;
        }
        let Patch { triangles, wedges, .. } = patch;
        triangles.retain(|triangle| {
            !self.removed[self.labels[wedges[triangle[0] as usize].point as usize] as usize]
        });
        true
    }

    /// Grows the free leaves that are left, and marks all that changed for measuring. Where a leaf
    /// has only grown, no part of it has moved farther than its points, so it is not marked.
    pub fn restore(&self, patch: &mut Patch, space: &LocalSpace, after: &mut Collapsed) {
        let mut collapsed = vec![false; self.labels.len()];
        for (&label, &changed) in self.labels.iter().zip(&after.changed) {
            collapsed[label as usize] |= changed;
        }
        let positions = &mut after.shapes[0].positions;
        let left = measure_parts(&after.mesh, positions, &self.labels);
        let area = |parts: &[Part], among: &[bool]| {
            parts.iter().zip(among).filter(|p| *p.1).map(|p| p.0.area).sum::<f32>()
        };
        let growth = (1.0
            + (area(&self.parts, &self.leaf) - area(&left, &self.leaf)) / area(&left, &self.free))
        .sqrt();
        for (point, label) in self.labels.iter().map(|&label| label as usize).enumerate() {
            let grows = growth >= *GROWTH.start() && self.free[label] && left[label].area > 0.0;
            if grows && after.survivors[point] == point as u32 {
                let center = left[label].moment / left[label].area;
                let arm = (positions[point] - center) * growth.min(*GROWTH.end());
                let position =
                    space.snapped(center + arm, space.grid_within(arm.length() / EDGE_STEPS));
                patch.points[point].position = position.into();
                let old = std::mem::replace(&mut positions[point], space.local(position));
                if !collapsed[label] {
                    after.shifts.push((point as u32, old.distance(positions[point])));
                }
            }
            after.changed[point] |= (grows && collapsed[label]) || self.removed[label];
            after.rough[point] |= self.removed[label];
        }
    }
}

fn measure_parts(mesh: &Mesh, positions: &[Vec3A], labels: &[u32]) -> Vec<Part> {
    let mut parts = vec![Part::default(); labels.len()];
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|point| positions[point as usize]);
        let (part, area) = (
            &mut parts[labels[triangle[0] as usize] as usize],
            (b - a).cross(c - a).length() * 0.5,
        );
        *part = Part {
            triangles: part.triangles + 1,
            area: part.area + area,
            moment: part.moment + (a + b + c) * (area / 3.0),
        };
    }
    parts
}
