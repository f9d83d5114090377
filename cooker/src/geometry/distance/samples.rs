//! Where a merge is measured.

use glam::Vec3A;

use super::{Change, Place, PosedMesh};
use crate::geometry::at_corners;

/// A triangle, over three bits that index [`SPOTS`].
#[derive(Clone, Copy)]
pub(super) struct Sample(u32);

/// The barycentric weights of the three corners, the middles of the three edges and the centre.
const SPOTS: [Vec3A; 7] = [
    Vec3A::X,
    Vec3A::Y,
    Vec3A::Z,
    Vec3A::new(0.5, 0.5, 0.0),
    Vec3A::new(0.0, 0.5, 0.5),
    Vec3A::new(0.5, 0.0, 0.5),
    Vec3A::splat(1.0 / 3.0),
];

impl Sample {
    #[inline]
    pub fn place(self) -> Place {
        Place { triangle: self.0 as usize >> 3, weights: SPOTS[self.0 as usize & 7] }
    }

    /// A point beside it.
    #[inline]
    pub fn point(self, surface: &PosedMesh) -> u32 {
        surface.mesh.triangles[self.0 as usize >> 3][(self.0 as usize & 7) % 3]
    }
}

/// Places in the triangles that changed: their vertices, the middles of `all` edges or else of the
/// rough ones, and the centres of rough triangles. Of a rough triangle whose edges are all under
/// `short`, the vertices say enough.
pub(super) fn choose(surface: &PosedMesh, change: &Change, all: bool, short: f32) -> Vec<Sample> {
    // Listed without branches, which no processor could predict here.
    let (mut chosen, mut count) =
        (vec![Sample(0); SPOTS.len() * surface.mesh.triangles.len() + 1], 0);
    let open = surface.mesh.open_points();
    let mut unvisited = change.changed.to_vec();
    for (triangle, points) in (0..).zip(&surface.mesh.triangles) {
        let mut offer = |spot: usize, wanted: bool| {
            chosen[count] = Sample(triangle << 3 | spot as u32);
            count += usize::from(wanted);
        };
        let rough = at_corners(change.rough, *points) == [true; 3];
        let is_small = rough && {
            let [a, b, c] = surface.corners(triangle as usize);
            a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a))
                < short * short
        };
        let mut changed = false;
        for corner in 0..3 {
            let (from, to) = (points[corner] as usize, points[(corner + 1) % 3] as usize);
            offer(corner, std::mem::take(&mut unvisited[from]));
            // An open edge has no second triangle to be visited from.
            let first = (from < to) | (open[from] & open[to]);
            let wanted = first & !is_small & (all | (change.rough[from] & change.rough[to]));
            offer(3 + corner, wanted & (change.changed[from] | change.changed[to]));
            changed |= change.changed[from];
        }
        offer(6, rough & changed & !is_small);
    }
    chosen.truncate(count);
    chosen
}
