//! Tidies the wedges of a simplified patch.

use glam::{Vec3A, Vec4};

use crate::geometry::cluster::{NONE, Patch};
use crate::geometry::prepare::Prepared;

/// Wedges of one point become one where their normals differ by less than about 10°, ...
const NORMAL_DISTANCE: f32 = 0.17;
/// ... their UVs by less than a texel of a large texture, and their colours by a step of 8 bits.
const UV_DISTANCE: f32 = 1.0 / 8192.0;
const COLOR_DISTANCE: f32 = 1.0 / 255.0;

/// Makes normals unit vectors again, and merges the wedges that collapses have brought together,
/// which would otherwise pile up until every triangle had three of its own.
pub(super) fn tidy(patch: &mut Patch, prepared: &Prepared, locked: &[bool]) {
    let lanes = &prepared.lanes;
    if let Some(lane) = lanes.normal {
        for normal in patch.values.iter_mut().skip(lane).step_by(lanes.count) {
            // One that is unit already keeps its bits, which the next group shares if it is locked.
            if (normal.length_squared() - 1.0).abs() > 1e-3 {
                *normal = Vec3A::from_vec4(*normal).normalize_or_zero().extend(0.0);
            }
        }
    }
    if patch.wedges.len() == patch.points.len() {
        return;
    }
    let limits =
        [(lanes.normal, NORMAL_DISTANCE), (lanes.uv, UV_DISTANCE), (lanes.color, COLOR_DISTANCE)];
    let value =
        |wedge: u32, lane: usize| -> Vec4 { patch.values[wedge as usize * lanes.count + lane] };
    let alike = |a: u32, b: u32| {
        let [p, q] = [a, b].map(|wedge| patch.wedges[wedge as usize]);
        let near = |&(lane, limit): &(Option<usize>, f32)| {
            lane.is_none_or(|l| value(a, l).distance(value(b, l)) <= limit)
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
