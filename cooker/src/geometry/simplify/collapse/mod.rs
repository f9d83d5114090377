//! Collapses the cheapest edge until few enough triangles remain.

mod apply;
mod check;
mod hub;
mod price;

use glam::Vec3A;

use self::check::{Harm, Neighbourhood};
use self::price::Pairing;
use super::Goal;
use super::attributes::Attributes;
use super::mesh::Mesh;
use super::queue::{Edge, Queue};
use super::shape::Shape;
use super::space::LocalSpace;
use crate::geometry::cluster::{NONE, Patch};
use crate::geometry::distance::{PosedMesh, Shorten};

/// An edge has nearly always become this much dearer once an end has changed, so it waits that
/// long before it is priced again. This and the slack halve the pricing.
const DEFERRAL: usize = 3 * Queue::OCTAVE / 2;
/// An edge that is no more buckets than this ahead of its turn is collapsed at once.
const SLACK: usize = 3;
/// An edge that harms the mesh goes back at four times the cost, for its surroundings may change.
const PENALTY: usize = 2 * Queue::OCTAVE;
/// After this many refusals an edge may pinch the surface, which closes tunnels and removes parts.
const REFUSALS_TO_PINCH: u8 = 2;
/// After this many it is dropped.
const MAX_REFUSALS: u8 = 4;

/// A patch is hard where this share of its points is rough. A scan has that only at its last levels.
const HARD_SHARE: f32 = 0.15;

/// The state of a point.
#[derive(Clone, Copy)]
struct PointState {
    /// The point that it has become, or itself.
    into: u32,
    /// Its only wedge, or [`NONE`] where it has several.
    wedge: u32,
    locked: bool,
    rough: bool,
    changed: bool,
}

/// One way to collapse an edge.
#[derive(Clone, Copy)]
struct Plan {
    keep: u32,
    gone: u32,
    /// How far `keep` moves.
    offset: Vec3A,
    /// Squared distances times area.
    error: f32,
    /// The same for attributes.
    attribute_error: f32,
    /// That area.
    weight: f32,
}

pub(super) struct Collapser<'a> {
    patch: &'a mut Patch,
    space: &'a LocalSpace,
    /// The rest pose before any collapse.
    original: &'a PosedMesh<'a>,
    shorten: Shorten<'a>,
    mesh: Mesh,
    /// The rest pose first.
    shapes: Vec<Shape>,
    attributes: Attributes,
    states: Vec<PointState>,
    alive: Vec<bool>,
    remaining: usize,
    largest_error: f32,
    /// Much of the patch is open or sharply bent.
    is_hard: bool,
    pairing: Pairing,
    near: Neighbourhood,
}

/// A simplified patch. Its points keep their indices.
pub(super) struct Collapsed {
    pub mesh: Mesh,
    pub shapes: Vec<Shape>,
    /// The point that each point has become.
    pub survivors: Vec<u32>,
    /// Per point: it took part in a collapse.
    pub changed: Vec<bool>,
    /// Per point: distances around it need dense sampling.
    pub rough: Vec<bool>,
    /// Points that have moved without changing, and how far.
    pub shifts: Vec<(u32, f32)>,
    pub visual_error: f32,
}

impl<'a> Collapser<'a> {
    pub fn new(
        patch: &'a mut Patch,
        mesh: Mesh,
        shapes: Vec<Shape>,
        attributes: Attributes,
        space: &'a LocalSpace,
        (original, shorten): (&'a PosedMesh<'a>, Shorten<'a>),
    ) -> Self {
        let state =
            |into| PointState { into, wedge: NONE, locked: false, rough: false, changed: false };
        let mut states: Vec<PointState> = (0..patch.points.len() as u32).map(state).collect();
        let mut seen = vec![false; states.len()];
        for (index, wedge) in (0..).zip(&patch.wedges) {
            let again = std::mem::replace(&mut seen[wedge.point as usize], true);
            states[wedge.point as usize].wedge = if again { NONE } else { index };
        }
        let (remaining, near) = (mesh.triangles.len(), Neighbourhood::new(states.len()));
        let (alive, pairing) = (vec![true; remaining], Pairing::new(patch.wedges.len()));
        Self {
            patch,
            space,
            original,
            shorten,
            mesh,
            shapes,
            attributes,
            states,
            alive,
            remaining,
            largest_error: 0.0,
            is_hard: false,
            pairing,
            near,
        }
    }

    /// Records what is known of each point.
    pub fn mark(&mut self, locked: &[bool], rough: &[bool]) {
        for (point, state) in self.states.iter_mut().enumerate() {
            (state.locked, state.rough) = (locked[point], rough[point]);
        }
        let count = rough.iter().filter(|&&rough| rough).count();
        self.is_hard = count as f32 > HARD_SHARE * rough.len() as f32;
    }

    /// Triangles may flip only where the goal cannot be met otherwise.
    pub fn run(mut self, edges: &[[u32; 2]], goal: Goal) -> Option<Collapsed> {
        if self.remaining > goal.target {
            self.collapse_to(edges, goal.target, Harm::Pinch);
        }
        if self.remaining > goal.at_most {
            self.collapse_to(edges, goal.at_most, Harm::Flip);
        }
        (1..=goal.at_most).contains(&self.remaining).then(|| self.finish())
    }

    fn collapse_to(&mut self, edges: &[[u32; 2]], target: usize, worst: Harm) {
        let mut queue = Queue::new(2 * edges.len());
        for &ends in edges {
            if let Some(plan) = self.estimate(ends) {
                queue.push(
                    Edge { ends, refusals: 0, estimated: true },
                    Queue::bucket(self.cost(&plan)),
                );
            }
        }
        while self.remaining > target {
            let Some(mut edge) = queue.pop() else { break };
            let changed = |&end: &u32| self.states[end as usize].changed;
            if std::mem::take(&mut edge.estimated) && edge.ends.iter().any(changed) {
                queue.push(edge, queue.current() + DEFERRAL);
                continue;
            }
            let Some(mut plan) = self.plan(edge.ends) else { continue };
            let mut bucket = Queue::bucket(self.cost(&plan));
            if bucket <= queue.current() + SLACK {
                if self.is_hub(plan.keep) {
                    self.remove_fin(&plan);
                    continue;
                }
                let position = self.snap(&mut plan);
                let Some(harm) = self.check(&mut plan) else { continue };
                if harm > if edge.refusals < REFUSALS_TO_PINCH { Harm::None } else { worst } {
                    if edge.refusals < MAX_REFUSALS {
                        queue.push(
                            Edge { refusals: edge.refusals + 1, ..edge },
                            queue.current() + PENALTY,
                        );
                    }
                    continue;
                }
                // The check adds the cost of points that vanish; snapping may add a little too.
                bucket = Queue::bucket(self.cost(&plan));
                if bucket <= queue.current() + SLACK {
                    self.apply(&plan, position, harm);
                    continue;
                }
            }
            queue.push(edge, bucket);
        }
    }

    #[inline]
    fn survivor(&self, mut point: u32) -> u32 {
        loop {
            let into = self.states[point as usize].into;
            if into == point {
                return point;
            }
            point = into;
        }
    }

    fn finish(self) -> Collapsed {
        let survivors: Vec<u32> =
            (0..self.states.len() as u32).map(|point| self.survivor(point)).collect();
        let mut alive = self.alive.iter();
        self.patch.triangles.retain(|_| alive.next() == Some(&true));
        self.patch.values = self.attributes.values;
        Collapsed {
            mesh: Mesh::of(self.patch),
            shapes: self.shapes,
            changed: self.states.iter().map(|state| state.changed).collect(),
            rough: survivors.iter().map(|&point| self.states[point as usize].rough).collect(),
            survivors,
            shifts: Vec::new(),
            visual_error: self.largest_error.sqrt(),
        }
    }
}
