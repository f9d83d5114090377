//! Keeps a simplified patch clear of the layers over and under it.
//!
//! Each sample of the old and the new surface says how far the merge has lifted or sunk it there.
//! Where that is more than the clearance, the corners of the new triangle move along their normals
//! until it is not. What is left of the clearance goes to the next level.

use glam::Vec3A;

use super::collapse::Collapsed;
use super::space::LocalSpace;
use super::{Original, at_corners};
use crate::geometry::cluster::Patch;
use crate::geometry::distance::{Change, Match};
use crate::source::Clearance;

/// Corners move this many times what a sample needs, since the worst spot lies between samples.
const OVERSHOOT: f32 = 1.2;
/// No corner moves more than this many times the worst excess beside it. A sample next to a locked
/// border would otherwise throw the one free corner far out; it is mended at the next level.
const MAX_LEVERAGE: f32 = 3.0;
/// Nor more than this many times what nine in ten of the crossing samples have strayed. Lifting the
/// worst spots of a group as well would cost real assets a quarter more triangles.
const MAX_LIFT: f32 = 2.0;
/// A place that has turned or slid until the cosine to its old normal is under this has not risen or
/// sunk: its feature is gone.
const SAME_LAYER: f32 = 0.7;

/// A place with a clearance, in local units.
struct Sample {
    corners: [u32; 3],
    /// How far the place rises when each corner does by one.
    levers: Vec3A,
    /// The nearest of the corners.
    point: u32,
    /// What the merge has left of the clearance.
    left: Clearance,
    /// How far the merge has lifted it.
    rise: f32,
}

impl Sample {
    fn left_after(&self, lifts: &[f32]) -> Clearance {
        self.left.after(self.levers.dot(at_corners(lifts, self.corners).into()))
    }
}

pub(super) fn keep(
    patch: &mut Patch,
    original: &Original,
    collapsed: &mut Collapsed,
    space: &LocalSpace,
    locked: &[bool],
) {
    if patch.points.iter().all(|point| point.clearance == Clearance::FREE) {
        return;
    }
    let (mut samples, mut directions) = (Vec::new(), Vec::new());
    for change in original.changes(collapsed) {
        let ups = free_normals(&change, locked);
        let has_layer = |point: u32| patch.points[point as usize].clearance != Clearance::FREE;
        change.matches(&collapsed.survivors, has_layer, |found| {
            let old = &patch.points[change.before.nearest_point(found.before) as usize];
            if old.clearance != Clearance::FREE {
                samples.push(sample(&change, found, old.clearance.scaled(space.scale), &ups));
            }
        });
        directions.push(ups);
    }
    let lifts = solve(&samples, patch.points.len());
    let changed = patch.points.iter_mut().zip(&collapsed.changed).filter(|(_, changed)| **changed);
    changed.for_each(|(point, _)| point.clearance = Clearance::FREE);

    let largest = lifts.iter().fold(0.0f32, |most, lift| most.max(lift.abs()));
    // Rounding must not undo a lift, so each gets a step more, on a grid where that is little.
    let grid = space.grid_within(largest / 16.0);
    for (point, &lift) in lifts.iter().enumerate().filter(|(_, lift)| **lift != 0.0) {
        let lift = lift + (grid.step() * space.scale).copysign(lift);
        for (shape, ups) in collapsed.shapes.iter_mut().zip(&directions) {
            shape.positions[point] += ups[point] * lift;
        }
        let position = space.snapped(collapsed.shapes[0].positions[point], grid);
        collapsed.shapes[0].positions[point] = space.local(position);
        patch.points[point].position = position.into();
        collapsed.changed[point] = true;
    }
    for sample in &samples {
        let clearance = &mut patch.points[sample.point as usize].clearance;
        *clearance = clearance.min(sample.left_after(&lifts).scaled(space.scale.recip()));
    }
}

/// The unit normal of each point of the new surface; zero where it is locked.
fn free_normals(change: &Change, locked: &[bool]) -> Vec<Vec3A> {
    let mut normals = vec![Vec3A::ZERO; locked.len()];
    for (triangle, points) in change.after.mesh.triangles.iter().enumerate() {
        let normal = change.after.normal(triangle);
        let free = points.iter().filter(|&&point| !locked[point as usize]);
        free.for_each(|&point| normals[point as usize] += normal);
    }
    normals.into_iter().map(Vec3A::normalize_or_zero).collect()
}

fn sample(change: &Change, found: Match, clearance: Clearance, ups: &[Vec3A]) -> Sample {
    let Change { before, after, .. } = change;
    let corners = after.mesh.triangles[found.after.triangle];
    let (point, normal) = (after.nearest_point(found.after), before.normal(found.before.triangle));
    let offset = after.at(found.after) - before.at(found.before);
    let rise = normal.dot(offset);
    let is_same_layer = normal.dot(after.normal(found.after.triangle)) > SAME_LAYER
        && rise.abs() >= SAME_LAYER * offset.length();
    let slants = Vec3A::from(at_corners(ups, corners).map(|up| up.dot(normal)));
    let levers = found.after.weights.max(Vec3A::ZERO) * slants.max(Vec3A::ZERO);
    let (levers, rise) = if is_same_layer { (levers, rise) } else { (Vec3A::ZERO, 0.0) };
    Sample { corners, levers, point, left: clearance.after(rise), rise }
}

/// How far each point must rise along its normal. A layer between two others sinks where it cannot
/// clear both, since the upper one hides it.
fn solve(samples: &[Sample], points: usize) -> Vec<f32> {
    let mut lifts = vec![0.0f32; points];
    let crossing = samples.iter().filter(|s| s.left.below.min(s.left.above) < 0.0);
    let mut rises: Vec<f32> = crossing.map(|sample| sample.rise.abs()).collect();
    let Some(rank) = rises.len().checked_sub(1).map(|last| last * 9 / 10) else { return lifts };
    let most = MAX_LIFT * *rises.select_nth_unstable_by(rank, f32::total_cmp).1;
    for sign in [1.0, -1.0] {
        let excess = |sample: &Sample, lifts: &[f32]| {
            let left = sample.left_after(lifts);
            if sign > 0.0 { (-left.below).min(left.above) } else { -left.above }
        };
        let mut over: Vec<(f32, &Sample)> =
            samples.iter().map(|s| (excess(s, &lifts), s)).filter(|over| over.0 > 0.0).collect();
        // Mending the worst first mends most of the others on the way.
        over.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut room = vec![0.0f32; points];
        for &(excess, sample) in &over {
            for corner in sample.corners {
                room[corner as usize] =
                    room[corner as usize].max((MAX_LEVERAGE * excess).min(most));
            }
        }
        for (_, sample) in over {
            let needed = OVERSHOOT * excess(sample, &lifts).max(0.0);
            // All free corners move nearly alike, which keeps the triangle's slope.
            let shares = sample.levers.map(f32::sqrt);
            let moves = shares * (needed / (shares.dot(sample.levers) + f32::MIN_POSITIVE));
            for (corner, wanted) in sample.corners.into_iter().zip(moves.to_array()) {
                let moved = wanted.min(room[corner as usize]);
                room[corner as usize] -= moved;
                lifts[corner as usize] += sign * moved;
            }
        }
    }
    lifts
}
