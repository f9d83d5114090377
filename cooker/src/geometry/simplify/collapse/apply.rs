//! Carries out a collapse.

use glam::Vec3A;

use super::check::Harm;
use super::{Collapser, Plan};
use crate::geometry::cluster::NONE;

impl Collapser<'_> {
    /// The plan must be the one that was checked last. `position` is in mesh space.
    pub(super) fn apply(&mut self, plan: &Plan, position: Vec3A, harm: Harm) {
        let (keep, gone) = (plan.keep as usize, plan.gone as usize);
        let length =
            self.shapes[0].positions[keep].distance_squared(self.shapes[0].positions[gone]);
        self.largest_error =
            self.largest_error.max(((plan.error + plan.attribute_error) / plan.weight).min(length));
        self.merge_wedges(plan);
        for shape in &mut self.shapes {
            let edge = shape.positions[gone] - shape.positions[keep];
            shape.normals[keep] = shape.normals[keep] + shape.normals[gone];
            shape.quadrics[keep] = shape.quadrics[keep].moved(plan.offset)
                + shape.quadrics[gone].moved(plan.offset - edge);
        }
        self.shapes[0].positions[keep] = self.space.local(position);
        self.patch.points[keep].position = position.into();

        let unusual = harm != Harm::None || self.near.dying.len() != 2;
        for &(corner, others) in &self.near.dying {
            self.alive[corner.triangle()] = false;
            for point in others.into_iter().filter(|&point| point != plan.gone) {
                self.mesh.detach(corner.triangle(), point);
                self.states[point as usize].rough |= unusual;
                self.states[point as usize].changed |= unusual;
            }
        }
        self.remaining -= self.near.dying.len();
        self.mesh.join(plan.keep, plan.gone, self.near.staying.iter().map(|entry| entry.0));

        let other = self.states[gone];
        (self.states[gone].into, self.states[gone].changed) = (plan.keep, true);
        let state = &mut self.states[keep];
        state.rough |= other.rough | unusual;
        state.changed = true;
    }

    fn merge_wedges(&mut self, plan: &Plan) {
        match [plan.keep, plan.gone].map(|point| self.states[point as usize].wedge) {
            [NONE, _] | [_, NONE] => self.pair(plan),
            [keep, gone] => {
                self.pairing.entries.clear();
                self.pairing.entries.push((keep, true, Some(gone)));
            }
        }
        for &entry in &self.pairing.entries {
            let (moving, joining, fixed) = self.moves(plan, entry);
            self.attributes.merge(moving, joining, fixed);
            self.patch.wedges[entry.0 as usize].point = plan.keep;
            let Some(joining) = entry.2 else { continue };
            for corner in self.mesh.fan(plan.gone) {
                let wedge = &mut self.patch.triangles[corner.triangle()][corner.index()];
                *wedge = if *wedge == joining { entry.0 } else { *wedge };
            }
        }
        self.states[plan.keep as usize].wedge =
            if let [only] = self.pairing.entries[..] { only.0 } else { NONE };
    }
}
