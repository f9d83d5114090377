//! Where an edge should collapse to, and what that costs.

use glam::Vec3A;

use super::super::attributes::Moving;
use super::{Collapser, Plan};
use crate::geometry::cluster::NONE;

/// A share of the squared edge length that counts as error, so that flat regions, where nothing
/// else tells edges apart, lose their shortest first and keep well-shaped triangles.
const LENGTH_COST: f32 = 1e-6;
/// An edge shorter than this many steps of the grid collapses to one of its ends.
const SHORT_EDGE_STEPS: f32 = 8.0;

/// The wedges of a collapse. Those that share a triangle of the edge merge, and the others move.
#[derive(Default)]
pub(super) struct Pairing {
    /// A wedge that stays in use, whether it was `keep`'s, and the wedge that merges into it.
    pub entries: Vec<(u32, bool, Option<u32>)>,
}

impl Collapser<'_> {
    /// The best collapse of an edge, if it still has two ends and one is free.
    #[inline]
    pub(super) fn plan(&mut self, ends: [u32; 2]) -> Option<Plan> {
        let [a, b] = ends.map(|end| self.survivor(end));
        let (keep, gone) = if self.sites[b as usize].locked { (b, a) } else { (a, b) };
        if keep == gone || self.sites[gone as usize].locked {
            return None;
        }
        let (rest, locked) = (&self.shapes[0], self.sites[keep as usize].locked);
        let edge = rest.positions[gone as usize] - rest.positions[keep as usize];
        let short = edge.length_squared() < (SHORT_EDGE_STEPS * self.frame.step()).powi(2);
        let mut plan = if locked {
            self.price(keep, gone, Vec3A::ZERO)
        } else if short || self.shapes.len() > 1 {
            let (one, other) =
                (self.price(keep, gone, Vec3A::ZERO), self.price(gone, keep, Vec3A::ZERO));
            if one.error <= other.error { one } else { other }
        } else {
            self.price(
                keep,
                gone,
                rest.quadrics[keep as usize].best_with(&rest.quadrics[gone as usize], edge),
            )
        };
        plan.error += self.attribute_error(&plan);
        Some(plan)
    }

    /// The order of collapses. Dividing by the area would give the squared distance, which spends
    /// triangles on the worst spot; not dividing gives its integral, which ignores small features.
    #[inline]
    pub(super) fn cost(&self, plan: &Plan) -> f32 {
        let positions = &self.shapes[0].positions;
        let length = positions[plan.keep as usize].distance_squared(positions[plan.gone as usize]);
        (plan.error + LENGTH_COST * length * plan.weight) / plan.weight.sqrt()
    }

    /// Moves the plan onto the grid, and returns the point's new position in mesh space.
    pub(super) fn snap(&self, plan: &mut Plan) -> Vec3A {
        if plan.offset == Vec3A::ZERO {
            return self.patch.points[plan.keep as usize].position.into();
        }
        let origin = self.shapes[0].positions[plan.keep as usize];
        let position = self.frame.snapped(origin + plan.offset);
        plan.offset = self.frame.local(position) - origin;
        position
    }

    #[inline]
    fn price(&self, keep: u32, gone: u32, offset: Vec3A) -> Plan {
        let (k, g) = (keep as usize, gone as usize);
        let mut error = 0.0f32;
        for shape in &self.shapes {
            let edge = shape.positions[g] - shape.positions[k];
            error = error.max(
                shape.weight * (shape.quadrics[k].at(offset) + shape.quadrics[g].at(offset - edge)),
            );
        }
        let weight =
            self.shapes[0].quadrics[k].weight() + self.shapes[0].quadrics[g].weight() + 1e-30;
        Plan { keep, gone, offset, error, weight }
    }

    #[inline]
    fn attribute_error(&mut self, plan: &Plan) -> f32 {
        let (keep, gone) = (self.sites[plan.keep as usize], self.sites[plan.gone as usize]);
        if keep.wedge != NONE && gone.wedge != NONE {
            let (moving, joining, fixed) = self.moves(plan, (keep.wedge, true, Some(gone.wedge)));
            return self.attributes.cost(moving, joining, fixed);
        }
        self.pair(plan);
        let cost = |&entry: &_| {
            let (moving, joining, fixed) = self.moves(plan, entry);
            self.attributes.cost(moving, joining, fixed)
        };
        self.pairing.entries.iter().map(cost).sum()
    }

    /// The arguments for the attributes of one entry of the pairing.
    #[inline]
    pub(super) fn moves(
        &self,
        plan: &Plan,
        (wedge, kept, joining): (u32, bool, Option<u32>),
    ) -> (Moving, Option<Moving>, bool) {
        let positions = &self.shapes[0].positions;
        let from_gone = plan.offset + positions[plan.keep as usize] - positions[plan.gone as usize];
        let moving = (wedge, if kept { plan.offset } else { from_gone });
        (
            moving,
            joining.map(|wedge| (wedge, from_gone)),
            kept && self.sites[plan.keep as usize].locked,
        )
    }

    pub(super) fn pair(&mut self, plan: &Plan) {
        let entries = &mut self.pairing.entries;
        entries.clear();
        let listed = |entries: &[(u32, bool, Option<u32>)], wedge| {
            entries.iter().any(|e| e.0 == wedge || e.2 == Some(wedge))
        };
        for &corner in self.mesh.fan(plan.gone) {
            let (points, wedges) =
                (self.mesh.points(corner), corner.turn(&self.patch.triangles[corner.triangle()]));
            let Some(at) = points.iter().position(|&point| point == plan.keep) else { continue };
            if !listed(entries, wedges[0]) && !listed(entries, wedges[at]) {
                entries.push((wedges[at], true, Some(wedges[0])));
            }
        }
        for point in [plan.keep, plan.gone] {
            for &corner in self.mesh.fan(point) {
                let wedge = self.patch.triangles[corner.triangle()][corner.index()];
                if !listed(entries, wedge) {
                    entries.push((wedge, point == plan.keep, None));
                }
            }
        }
    }
}
