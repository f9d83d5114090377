//! Keeps the cover of foliage and other swarms of loose parts.
//!
//! Simplifying a crown shrinks its leaves and removes some. The rest are then grown about their
//! centres until the total area is as before, which keeps the chance that a ray hits one. The
//! growth is measured with everything else, and so is part of the group's error.

use glam::Vec3A;

use super::collapse::Collapsed;
use super::frame::Frame;
use super::mesh::Mesh;
use crate::geometry::cluster::Patch;

/// Fewer loose parts than this are objects in their own right.
const MIN_PARTS: usize = 12;
/// A part with more than this many times the median area is a trunk, not a leaf.
const MAX_AREA_OVER_MEDIAN: f32 = 16.0;
/// Smaller losses of area are left alone, and one merge grows a part by no more than this.
const GROWTH: std::ops::RangeInclusive<f32> = 1.005..=4.0;

#[derive(Clone, Copy, Default)]
struct Part {
    area_before: f32,
    area: f32,
    /// The sum of the triangles' centres, weighted by area.
    moment: Vec3A,
    locked: bool,
}

pub(super) fn restore(
    patch: &mut Patch,
    frame: &Frame,
    before: (&Mesh, &[Vec3A]),
    after: &mut Collapsed,
    locked: &[bool],
) {
    let labels = label_parts(before.0, locked.len());
    if (0..).zip(&labels).filter(|&(point, &label)| point == label).count() < MIN_PARTS {
        return;
    }
    let positions = &mut after.shapes[0].positions;
    let mut parts = vec![Part::default(); labels.len()];
    for (first, area, _) in faces(before.0, before.1) {
        parts[labels[first] as usize].area_before += area;
    }
    for (first, area, center) in faces(&after.mesh, positions) {
        let part = &mut parts[labels[first] as usize];
        (part.area, part.moment) = (part.area + area, part.moment + center * area);
    }
    labels.iter().zip(locked).for_each(|(&label, &locked)| parts[label as usize].locked |= locked);

    let Some((largest, growth)) = growth(&parts) else { return };
    for (point, &label) in labels.iter().enumerate() {
        let part = &parts[label as usize];
        if !part.locked
            && part.area > 0.0
            && part.area_before <= largest
            && after.survivors[point] == point as u32
        {
            let center = part.moment / part.area;
            let position = frame.snapped(center + (positions[point] - center) * growth);
            (patch.points[point].position, positions[point]) =
                (position.into(), frame.local(position));
            (after.changed[point], after.rough[point]) = (true, true);
        }
    }
}

/// The area of the largest part that counts as a leaf, and the factor by which free leaves grow.
fn growth(parts: &[Part]) -> Option<(f32, f32)> {
    let mut areas: Vec<f32> =
        parts.iter().filter(|p| !p.locked && p.area_before > 0.0).map(|p| p.area_before).collect();
    if areas.len() < MIN_PARTS {
        return None;
    }
    let middle = areas.len() / 2;
    let largest = *areas.select_nth_unstable_by(middle, f32::total_cmp).1 * MAX_AREA_OVER_MEDIAN;
    let leaves = || parts.iter().filter(|part| part.area_before <= largest);
    let lost: f32 = leaves().map(|part| part.area_before - part.area).sum();
    let free: f32 = leaves().filter(|part| !part.locked).map(|part| part.area).sum();
    let growth = (1.0 + lost / free).sqrt();
    (free > 0.0 && growth >= *GROWTH.start()).then_some((largest, growth.min(*GROWTH.end())))
}

/// The first point, area and centre of each triangle.
fn faces(mesh: &Mesh, positions: &[Vec3A]) -> impl Iterator<Item = (usize, f32, Vec3A)> {
    mesh.triangles.iter().map(|triangle| {
        let [a, b, c] = triangle.map(|point| positions[point as usize]);
        (triangle[0] as usize, (b - a).cross(c - a).length() * 0.5, (a + b + c) / 3.0)
    })
}

/// For each point, the lowest point that triangles connect it with.
fn label_parts(mesh: &Mesh, points: usize) -> Vec<u32> {
    let mut labels: Vec<u32> = (0..points as u32).collect();
    for triangle in &mesh.triangles {
        let roots = triangle.map(|mut point| {
            while labels[point as usize] != point {
                point = labels[point as usize];
            }
            point
        });
        let lowest = roots[0].min(roots[1]).min(roots[2]);
        roots.iter().chain(triangle).for_each(|&point| labels[point as usize] = lowest);
    }
    (0..points).for_each(|point| labels[point] = labels[labels[point] as usize]);
    labels
}
