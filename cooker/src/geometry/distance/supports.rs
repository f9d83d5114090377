//! The large parts of a geometry, on which its small ones sit.
//!
//! A group sees only its own clusters. A screw that goes is then as far from the surface as the next
//! screw in the group, though the panel under it, of another material, stays. That panel is within
//! the error of any cut, so the way to it bounds the screw's distance too. Parts rely only on far
//! larger ones, and so never on each other.

use glam::{Vec3, Vec3A};

use super::tree::TriangleTree;
use super::triangle::Nearest;
use crate::geometry::prepare::Prepared;
use crate::geometry::{at_corners, corners, label_parts};

/// A part relies on those with this many times its area.
const LARGER: f32 = 16.0;
/// The way to a support counts this many times, since the support's own error comes on top of it
/// and both must fit in the promised 1.5.
const DETOUR: f32 = 2.5;
/// At most one triangle in so many is kept, evenly by area, which takes all the large ones.
const THINNING: f64 = 6.0;
/// With a smaller share of the triangles in small parts, as in a scan, supports save nothing.
const LEAST_SMALL_SHARE: f32 = 0.02;

pub(in crate::geometry) struct Supports {
    /// Per point, the area of its part.
    areas: Vec<f32>,
    /// Each with the area of its part.
    triangles: Vec<([Vec3; 3], f32)>,
    tree: TriangleTree,
}

impl Supports {
    /// None where the geometry has too few small parts.
    pub fn new(Prepared { source, points, .. }: &Prepared) -> Option<Self> {
        let ids = |triangle: u32| at_corners(&points.of_vertex, source.triangle(triangle));
        let all = 0..source.triangle_count();
        let labels = label_parts(all.clone().map(ids), points.positions.len());
        let (mut areas, mut counts) = (vec![0.0f32; labels.len()], vec![0u32; labels.len()]);
        let sizes = Vec::from_iter(all.clone().map(|triangle| {
            let (ids, [a, b, c]) = (ids(triangle), corners(&points.positions, ids(triangle)));
            let (part, area) =
                (labels[ids[0] as usize] as usize, (b - a).cross(c - a).length() / 2.0);
            (areas[part], counts[part]) = (areas[part] + area, counts[part] + 1);
            area
        }));
        let largest = areas.iter().copied().fold(0.0, f32::max);
        let small = areas.iter().zip(counts).filter(|(area, _)| **area * LARGER < largest);
        let small: u32 = small.map(|(_, count)| count).sum();
        (small as f32 > LEAST_SMALL_SHARE * sizes.len() as f32).then_some(())?;

        let areas = Vec::from_iter(labels.iter().map(|&part| areas[part as usize]));
        let sizes = sizes.into_iter().map(f64::from);
        let (pitch, mut passed) = (THINNING * sizes.clone().sum::<f64>() / all.len() as f64, 0.0);
        let mut triangles = Vec::new();
        for (triangle, size) in all.zip(sizes) {
            passed += size;
            if passed >= pitch {
                let ids = ids(triangle);
                triangles.push((at_corners(&points.positions, ids), areas[ids[0] as usize]));
                passed = (passed - pitch).min(pitch / 2.0);
            }
        }
        (!triangles.is_empty()).then_some(())?;
        TriangleTree::order(&mut triangles, |([a, b, c], _)| (a + b + c).into());
        let tree = TriangleTree::new(triangles.len(), |at| corners(&triangles[at].0, [0, 1, 2]));
        Some(Self { areas, triangles, tree })
    }

    /// What `place`, on the part of the point `id`, counts as from the surface once that part is
    /// gone: `distance`, or less if a support is near. A print hides its panel however close it
    /// lies, so it is never less than the side of a square of the part's area.
    pub fn shorten(&self, id: u32, place: Vec3A, distance: f32) -> f32 {
        let own = self.areas[id as usize];
        let (least_area, side) = (LARGER * own, own.sqrt());
        if distance <= side {
            return distance;
        }
        let triangle = |at: usize| match &self.triangles[at] {
            (triangle, area) if *area > least_area => corners(triangle, [0, 1, 2]),
            _ => [place + distance; 3],
        };
        let within = Nearest { distance_squared: (distance / DETOUR).powi(2), ..Nearest::NOTHING };
        let nearest = self.tree.search(place, within, 0.0, &triangle);
        if nearest.offset.is_finite() {
            side.max(nearest.distance_squared.sqrt() * DETOUR)
        } else {
            distance
        }
    }
}
