//! What a collapse would do to the triangles around its edge.

use glam::Vec3A;

use super::super::mesh::Corner;
use super::{Collapser, Plan};

/// A triangle flips when its normal turns until the cosine is under this.
const FLIP_COSINE: f32 = 0.2;
/// Where the surface is smooth, no triangle may tilt from it until the cosine is under this. The
/// rule above would allow one turn after another, until a sliver of a terrain faced down.
const TILT_COSINE: f32 = 0.5;

/// What a collapse damages; the later, the worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Harm {
    None,
    /// It joins two sheets along an edge. The surface stays closed.
    Pinch,
    /// It turns a triangle over.
    Flip,
}

/// The triangles around the edge that was checked last.
pub(super) struct Neighbourhood {
    /// A corner of each triangle that remains, with its two other points; `keep`'s first.
    pub staying: Vec<(Corner, [u32; 2])>,
    /// The same of each triangle that goes.
    pub dying: Vec<(Corner, [u32; 2])>,
    /// Per point, the number of the check that last found it beside `keep`.
    marks: Vec<u32>,
    checks: u32,
}

impl Neighbourhood {
    pub fn new(points: usize) -> Self {
        Self { staying: Vec::new(), dying: Vec::new(), marks: vec![0; points], checks: 0 }
    }

    fn is_dying_beside(&self, point: u32) -> usize {
        self.dying.iter().filter(|(_, others)| others.contains(&point)).count()
    }
}

impl Collapser<'_> {
    /// Fills the neighbourhood, and adds to the plan's error for points that would vanish.
    /// Returns nothing where the edge has no triangle, or has all that are left.
    pub(super) fn check(&mut self, plan: &mut Plan) -> Option<Harm> {
        let (own, pinches) = self.survey(plan);
        let exposed = |point: u32| point != plan.gone && self.mesh.fan(point).len() <= 3;
        if pinches
            || self.near.dying.iter().any(|(_, others)| others.iter().any(|&point| exposed(point)))
        {
            self.cancel_opposites(own);
            plan.error += match self.near.staying.is_empty() {
                true => self.removal_error(plan),
                false => self.vanishing_error(plan),
            };
        }
        if self.near.dying.is_empty() || self.near.dying.len() >= self.remaining {
            return None;
        }
        Some(match (self.flips(plan), pinches) {
            (true, _) => Harm::Flip,
            (false, true) => Harm::Pinch,
            (false, false) => Harm::None,
        })
    }

    /// Sorts the triangles. Returns how many of `keep`'s stay, and whether the collapse pinches.
    fn survey(&mut self, plan: &Plan) -> (usize, bool) {
        let near = &mut self.near;
        near.staying.clear();
        near.dying.clear();
        near.checks += 2;
        let (beside, across) = (near.checks, near.checks + 1);
        for &corner in self.mesh.fan(plan.keep) {
            let [_, b, c] = self.mesh.points(corner);
            let dies = (b == plan.gone) | (c == plan.gone);
            if dies { &mut near.dying } else { &mut near.staying }.push((corner, [b, c]));
            for point in [b, c] {
                near.marks[point as usize] =
                    near.marks[point as usize].max(beside + u32::from(dies));
            }
        }
        let (own, locked) = (near.staying.len(), self.states[plan.keep as usize].locked);
        let mut pinches = false;
        for &corner in self.mesh.fan(plan.gone) {
            let [_, b, c] = self.mesh.points(corner);
            if b != plan.keep && c != plan.keep {
                near.staying.push((corner, [b, c]));
                // A new edge between two locked points may exist in the next group as well.
                let doubles = |point: u32| {
                    let mark = near.marks[point as usize];
                    (mark == beside)
                        | (locked && mark != across && self.states[point as usize].locked)
                };
                pinches |= doubles(b) | doubles(c);
            }
        }
        (own, pinches)
    }

    /// Two triangles that would come to lie back to back both go.
    fn cancel_opposites(&mut self, mut own: usize) {
        let near = &mut self.near;
        for index in (0..own).rev() {
            let [b, c] = near.staying[index].1;
            if let Some(other) = near.staying[own..].iter().position(|entry| entry.1 == [c, b]) {
                near.dying.extend([near.staying.remove(own + other), near.staying.remove(index)]);
                own -= 1;
            }
        }
    }

    /// A point that loses its last triangle is in no quadric of the collapse, yet may be the far
    /// end of a wire.
    fn vanishing_error(&self, plan: &Plan) -> f32 {
        let rest = &self.shapes[0];
        let position = rest.positions[plan.keep as usize] + plan.offset;
        let others = self.near.dying.iter().flat_map(|(_, others)| *others);
        let vanishing = others
            .filter(|&p| p != plan.gone && self.near.is_dying_beside(p) == self.mesh.fan(p).len());
        let reach =
            vanishing.map(|point| rest.positions[point as usize].distance_squared(position));
        reach.fold(0.0, f32::max) * plan.weight * rest.weight * 0.1
    }

    /// A part that goes altogether is then as far from the surface as from the nearest other part,
    /// of which its quadrics know nothing.
    fn removal_error(&self, plan: &Plan) -> f32 {
        let rest = &self.shapes[0];
        let going = || self.near.dying.iter().flat_map(|(_, others)| *others).chain([plan.keep]);
        let stays = |point: u32| {
            let survivor = self.survivor(point);
            let fan = self.mesh.fan(survivor).len();
            fan > 0 && survivor != plan.keep && fan > self.near.is_dying_beside(survivor)
        };
        let from = rest.positions[plan.keep as usize];
        let ends = going().map(|point| rest.positions[point as usize]);
        let to = ends.max_by_key(|end| end.distance_squared(from).to_bits()).unwrap_or(from);
        let places = [from, from.midpoint(to), to];
        let in_group = self.original.farthest_squared(places, stays).sqrt();
        let gaps = places.into_iter().map(|place| (self.shorten)(plan.keep, place, in_group));
        gaps.fold(0.0, f32::max).powi(2) * plan.weight * rest.weight
    }

    fn flips(&self, plan: &Plan) -> bool {
        let positions = &self.shapes[0].positions;
        let to = positions[plan.keep as usize] + plan.offset;
        let up =
            self.shapes[0].normals[plan.keep as usize] + self.shapes[0].normals[plan.gone as usize];
        let smooth =
            !(self.states[plan.keep as usize].rough | self.states[plan.gone as usize].rough);
        // Cosines are compared as signed squares, which needs no root.
        let under = |a: Vec3A, b: Vec3A, cosine: f32| {
            let dot = a.dot(b);
            dot * dot.abs() <= cosine * cosine * a.length_squared() * b.length_squared()
        };
        self.near.staying.iter().any(|&(corner, others)| {
            let from = positions[self.mesh.triangles[corner.triangle()][corner.index()] as usize];
            let (b, c) = (positions[others[0] as usize], positions[others[1] as usize]);
            let (old, new) = ((b - from).cross(c - from), (b - to).cross(c - to));
            let turns = || under(old, new, FLIP_COSINE) && old != Vec3A::ZERO;
            if smooth {
                under(new, up, TILT_COSINE) && (turns() || !under(old, up, TILT_COSINE))
            } else {
                turns()
            }
        })
    }
}
