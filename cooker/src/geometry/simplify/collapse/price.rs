//! Where an edge should collapse to, and what that costs.

use glam::Vec3A;

use super::super::attributes::Moving;
use super::super::space::EDGE_STEPS;
use super::{Collapser, Plan};
use crate::geometry::cluster::NONE;

/// A share of the squared edge length that counts as error, so that flat regions, where nothing
/// else tells edges apart, lose their shortest first and keep well-shaped triangles.
const LENGTH_COST: f32 = 1e-6;
/// Attributes count this many times more in the order of collapses than in the selection error:
/// shading shows a change sooner than an outline does, and placing vertices freely already keeps
/// the distance small.
const ATTRIBUTE_PRIORITY: f32 = 9.0;
/// On a hard surface they count less, and least at its edges and seams. Removing a bevel changes a
/// normal wholly however narrow it is, and would otherwise wait until large faces had bent.
const HARD_PRIORITIES: [f32; 2] = [4.0, 1.0];
/// About the share of the error that is left once a vertex may leave its edge.
const OFF_EDGE_GAIN: f32 = 0.5;

/// The wedges of a collapse. Those that share a triangle of the edge merge, and the others move.
pub(super) struct Pairing {
    /// A wedge that stays in use, whether it was `keep`'s, and the wedge that merges into it.
    pub entries: Vec<(u32, bool, Option<u32>)>,
    /// Per wedge, the number of the last pairing that listed it.
    marks: Vec<u32>,
    number: u32,
}

impl Pairing {
    pub fn new(wedges: usize) -> Self {
        Self { entries: Vec::new(), marks: vec![0; wedges], number: 0 }
    }
}

impl Collapser<'_> {
    /// The best collapse of an edge, if it still has two ends and one is free.
    #[inline]
    pub(super) fn plan(&mut self, ends: [u32; 2]) -> Option<Plan> {
        let (a, b) = (self.survivor(ends[0]), self.survivor(ends[1]));
        let (keep, gone) = if self.states[b as usize].locked { (b, a) } else { (a, b) };
        if keep == gone || self.states[gone as usize].locked {
            return None;
        }
        if self.is_hub(keep) | self.is_hub(gone) {
            return self.plan_at_hub([keep, gone]);
        }
        let (rest, locked) = (&self.shapes[0], self.states[keep as usize].locked);
        let edge = rest.positions[gone as usize] - rest.positions[keep as usize];
        let ends = || [keep, gone].map(|end| self.patch.points[end as usize].position.into());
        let short = self.space.is_short(edge.length_squared(), ends);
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
        plan.attribute_error = self.attribute_error(&plan);
        Some(plan)
    }

    /// A quick stand-in for [`Self::plan`] that stays on the edge, for filling the queue: most
    /// edges never have their turn. It holds while neither end has changed.
    #[inline]
    pub(super) fn estimate(&mut self, ends @ [keep, gone]: [u32; 2]) -> Option<Plan> {
        let (a, b) = (self.states[keep as usize], self.states[gone as usize]);
        if a.locked | b.locked | a.changed | b.changed || self.shapes.len() > 1 {
            return self.plan(ends);
        }
        let rest = &self.shapes[0];
        let (one, other) = (&rest.quadrics[keep as usize], &rest.quadrics[gone as usize]);
        let edge = rest.positions[gone as usize] - rest.positions[keep as usize];
        let (near, far) =
            (edge.dot(one.a * edge).max(0.0) + 1e-30, edge.dot(other.a * edge).max(0.0) + 1e-30);
        let along = far / (near + far);
        let (error, weight) =
            (OFF_EDGE_GAIN * rest.weight * near * along, one.weight() + other.weight() + 1e-30);
        let plan = Plan { keep, gone, offset: edge * along, error, attribute_error: 0.0, weight };
        let simple = a.wedge != NONE && b.wedge != NONE;
        Some(if simple {
            Plan { attribute_error: self.attribute_error(&plan), ..plan }
        } else {
            plan
        })
    }

    /// The order of collapses. Dividing by the area would give the squared distance, which spends
    /// triangles on the worst spot; not dividing gives its integral, which ignores small features.
    /// A smooth surface lies between the two. A hard one has far more small features than it can
    /// keep, and needs fewer triangles nearer the integral.
    #[inline]
    pub(super) fn cost(&self, plan: &Plan) -> f32 {
        let positions = &self.shapes[0].positions;
        let length = positions[plan.keep as usize].distance_squared(positions[plan.gone as usize]);
        let is_split = |point: u32| self.states[point as usize].wedge == NONE;
        let (priority, divisor) = if self.is_hard {
            let at_seam = is_split(plan.keep) | is_split(plan.gone);
            (HARD_PRIORITIES[usize::from(at_seam)], plan.weight.sqrt().sqrt())
        } else {
            (ATTRIBUTE_PRIORITY, plan.weight.sqrt())
        };
        (plan.error + priority * plan.attribute_error + LENGTH_COST * length * plan.weight)
            / divisor
    }

    /// Moves the plan onto the grid, and returns the point's new position in mesh space.
    pub(super) fn snap(&self, plan: &mut Plan) -> Vec3A {
        if plan.offset == Vec3A::ZERO {
            return self.patch.points[plan.keep as usize].position.into();
        }
        let origin = self.shapes[0].positions[plan.keep as usize];
        let length = origin.distance(self.shapes[0].positions[plan.gone as usize]);
        let position =
            self.space.snapped(origin + plan.offset, self.space.grid_within(length / EDGE_STEPS));
        plan.offset = self.space.local(position) - origin;
        position
    }

    #[inline]
    pub(super) fn price(&self, keep: u32, gone: u32, offset: Vec3A) -> Plan {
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
        Plan { keep, gone, offset, error, attribute_error: 0.0, weight }
    }

    #[inline]
    fn attribute_error(&mut self, plan: &Plan) -> f32 {
        let (keep, gone) = (self.states[plan.keep as usize], self.states[plan.gone as usize]);
        if keep.wedge != NONE && gone.wedge != NONE {
            let (moving, joining, fixed) = self.moves(plan, (keep.wedge, true, Some(gone.wedge)));
            return self.attributes.cost(moving, joining, fixed);
        }
        self.pair_on_edge(plan);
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
            kept && self.states[plan.keep as usize].locked,
        )
    }

    /// Lists the wedges that merge. The others follow their own fields, at next to no cost.
    fn pair_on_edge(&mut self, plan: &Plan) {
        let Pairing { entries, marks, number } = &mut self.pairing;
        entries.clear();
        *number += 1;
        for &corner in self.mesh.fan(plan.gone) {
            let [_, b, c] = self.mesh.points(corner);
            if (b == plan.keep) | (c == plan.keep) {
                let [gone, at_b, at_c] = corner.turn(&self.patch.triangles[corner.triangle()]);
                let keep = if b == plan.keep { at_b } else { at_c };
                if marks[keep as usize] != *number && marks[gone as usize] != *number {
                    (marks[keep as usize], marks[gone as usize]) = (*number, *number);
                    entries.push((keep, true, Some(gone)));
                }
            }
        }
    }

    /// Lists all the wedges of both ends.
    pub(super) fn pair(&mut self, plan: &Plan) {
        self.pair_on_edge(plan);
        let Pairing { entries, marks, number } = &mut self.pairing;
        // Without a branch, which could not be predicted.
        let mut count = entries.len();
        for point in [plan.keep, plan.gone] {
            let fan = self.mesh.fan(point);
            entries.resize(count + fan.len(), (NONE, false, None));
            for &corner in fan {
                let wedge = self.patch.triangles[corner.triangle()][corner.index()];
                entries[count] = (wedge, point == plan.keep, None);
                count +=
                    usize::from(std::mem::replace(&mut marks[wedge as usize], *number) != *number);
            }
        }
        entries.truncate(count);
    }
}
