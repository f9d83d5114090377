//! Tidies the points and wedges of a simplified patch.

use glam::{Vec3A, Vec4};
use rustc_hash::FxHashMap;

use super::collapse::Collapsed;
use super::mesh::Mesh;
use crate::geometry::cluster::{NONE, Patch, Point};
use crate::geometry::prepare::Prepared;

/// Wedges of one point become one where their normals differ by less than about 10°, ...
const NORMAL_DISTANCE: f32 = 0.17;
/// ... their UVs by less than a texel of a large texture, and their colours by a step of 8 bits.
const UV_DISTANCE: f32 = 1.0 / 8192.0;
const COLOR_DISTANCE: f32 = 1.0 / 255.0;

/// Makes normals unit vectors again, and merges the wedges that collapses have brought together,
/// which would otherwise pile up until every triangle had three of its own.
pub(super) fn tidy(patch: &mut Patch, prepared: &Prepared, locked: &[bool]) {
    let layout = &prepared.layout;
    if let Some(attribute) = layout.normal {
        for normal in patch.values.iter_mut().skip(attribute).step_by(layout.count) {
            // One that is unit already keeps its bits, which the next group shares if it is locked.
            if (normal.length_squared() - 1.0).abs() > 1e-3 {
                *normal = Vec3A::from_vec4(*normal).normalize_or_zero().extend(0.0);
            }
        }
    }
    if patch.wedges.len() == patch.points.len() {
        return;
    }
    let limits = [
        (layout.normal, NORMAL_DISTANCE),
        (layout.uv, UV_DISTANCE),
        (layout.color, COLOR_DISTANCE),
    ];
    let value = |wedge: u32, attribute: usize| -> Vec4 {
        patch.values[wedge as usize * layout.count + attribute]
    };
    let alike = |a: u32, b: u32| {
        let [p, q] = [a, b].map(|wedge| patch.wedges[wedge as usize]);
        let near = |&(attribute, limit): &(Option<usize>, f32)| {
            attribute.is_none_or(|l| value(a, l).distance(value(b, l)) <= limit)
        };
        let tangents = [p, q].map(|wedge| prepared.source.tangent(wedge.source));
        p.kind == q.kind
            && limits.iter().all(near)
            && tangents[0].distance(tangents[1]) <= NORMAL_DISTANCE
    };
    let (mut latest, mut earlier) = (vec![NONE; locked.len()], vec![NONE; patch.wedges.len()]);
    let mut replacement = vec![NONE; patch.wedges.len()];
    for &wedge in patch.triangles.as_flattened() {
        let point = patch.wedges[wedge as usize].point as usize;
        if replacement[wedge as usize] == NONE {
            let link = |index: u32| (index != NONE && !locked[point]).then_some(index);
            let mut siblings =
                std::iter::successors(link(latest[point]), |&index| link(earlier[index as usize]));
            let found = siblings.find(|&other| alike(wedge, other));
            replacement[wedge as usize] = found.unwrap_or(wedge);
            if found.is_none() {
                earlier[wedge as usize] = std::mem::replace(&mut latest[point], wedge);
            }
        }
    }
    patch
        .triangles
        .as_flattened_mut()
        .iter_mut()
        .for_each(|wedge| *wedge = replacement[*wedge as usize]);
}

/// Welds points that collapses have brought to one place, as happens along T-junctions. The seam
/// that they have closed would otherwise open again.
pub(super) fn weld_coincident(
    patch: &mut Patch,
    prepared: &Prepared,
    collapsed: &mut Collapsed,
    locked: &[bool],
) {
    let used =
        |point: &u32| collapsed.rough[*point as usize] && !collapsed.mesh.fan(*point).is_empty();
    let place = |point: u32| {
        let Point { position, id, .. } = patch.points[point as usize];
        (position.to_array().map(f32::to_bits), prepared.source.sheet(id))
    };
    let mut points: Vec<_> =
        (0..locked.len() as u32).filter(used).map(|p| (place(p), !locked[p as usize], p)).collect();
    points.sort_unstable();
    let twins = points
        .chunk_by(|a, b| a.0 == b.0)
        .flat_map(|run| run[1..].iter().filter(|twin| twin.1).map(|twin| (twin.2, run[0].2)));
    let twins: FxHashMap<u32, u32> = twins.collect();
    if !twins.is_empty() {
        let points =
            patch.wedges.iter_mut().map(|wedge| &mut wedge.point).chain(&mut collapsed.survivors);
        points.for_each(|point| *point = twins.get(point).copied().unwrap_or(*point));
        twins.values().for_each(|&point| collapsed.changed[point as usize] = true);
        collapsed.mesh = Mesh::of(patch);
    }
}
