//! The geometric quadrics of a patch in one pose.

use glam::{Mat3A, Vec3A};

use super::mesh::{HUB, Mesh, open_corners};
use super::quadric::Quadric;
use crate::geometry::at_corners;
use crate::geometry::cluster::Patch;

/// The weight of the plane that holds a feature edge in place, per squared length of the edge.
const FEATURE_EDGE_WEIGHT: f32 = 3.0;
/// A point whose normals cancel to less than this share may lie on a knife edge.
const CREASED: f32 = 0.8;
/// One whose normals cancel to less than this share is the tip of a spike.
const POINTED: f32 = 0.4;

/// Two faces meet in a knife edge where the cosine between their normals is under this.
const FOLD_COSINE: f32 = -0.3;

pub(super) struct Shape {
    pub positions: Vec<Vec3A>,
    pub quadrics: Vec<Quadric>,
    /// The sum of the unit normals around each point, weighted by area.
    pub normals: Vec<Vec3A>,
    /// What squared distances in this pose are multiplied by.
    pub weight: f32,
}

/// An edge that the planes of the triangles would let slide: a border, a seam or a knife edge.
/// These are its ends, then the third corner of its triangle.
pub(super) type FeatureEdge = [u32; 3];

/// What the first look at a patch finds.
pub(super) struct Features {
    /// Every edge that has a free end, once.
    pub edges: Vec<[u32; 2]>,
    pub feature_edges: Vec<FeatureEdge>,
    /// Per point: the surface is open or sharply bent there.
    pub rough: Vec<bool>,
}

impl Shape {
    pub fn new(mesh: &Mesh, positions: Vec<Vec3A>, weight: f32) -> Self {
        let mut quadrics = vec![Quadric::ZERO; positions.len()];
        let mut normals = vec![Vec3A::ZERO; positions.len()];
        for triangle in &mesh.triangles {
            let [a, b, c] = at_corners(&positions, *triangle);
            let normal = (b - a).cross(c - a) * 0.5;
            let plane = Quadric::plane(normal, (normal.length() + 1e-30).recip());
            for &point in triangle {
                quadrics[point as usize].a += plane;
                normals[point as usize] += normal;
            }
        }
        Self { positions, quadrics, normals, weight: weight * weight }
    }

    /// The area of the surface, until constraints are added.
    pub fn area(&self) -> f32 {
        self.quadrics.iter().map(Quadric::weight).sum::<f32>() / 3.0
    }

    /// How much of each point's area its summed normal keeps: one where the surface is flat.
    pub fn flatness(&self) -> Vec<f32> {
        self.normals
            .iter()
            .zip(&self.quadrics)
            .map(|(normal, quadric)| normal.length() / (quadric.weight() + 1e-30))
            .collect()
    }

    /// Adds what keeps borders, seams and spikes from shrinking.
    pub fn constrain(&mut self, feature_edges: &[FeatureEdge], flatness: &[f32]) {
        for (quadric, &flatness) in
            self.quadrics.iter_mut().zip(flatness).filter(|(_, f)| **f < POINTED)
        {
            quadric.a += Mat3A::IDENTITY * (quadric.weight() * (1.0 - flatness / POINTED));
        }
        for edge in feature_edges {
            let [a, b, c] = at_corners(&self.positions, *edge);
            let inwards = (c - a).reject_from(b - a).normalize_or_zero();
            let plane = Quadric::plane(inwards, FEATURE_EDGE_WEIGHT * a.distance_squared(b));
            edge[..2].iter().for_each(|&point| self.quadrics[point as usize].a += plane);
        }
    }
}

impl Features {
    pub fn new(
        patch: &Patch,
        mesh: &Mesh,
        positions: &[Vec3A],
        flatness: &[f32],
        locked: &[bool],
    ) -> Self {
        // Only an edge between two special points can be a feature, which spares most of the search.
        let mut rough: Vec<bool> = flatness.iter().map(|&flatness| flatness < CREASED).collect();
        let mut special = rough.clone();
        for (wedge, open) in
            patch.wedges.iter().zip(open_corners(&patch.triangles, patch.wedges.len()))
        {
            special[wedge.point as usize] |= open;
        }

        let (mut edges, mut feature_edges) = (vec![[0; 2]; 3 * mesh.triangles.len()], Vec::new());
        let mut count = 0;
        for (&[a, b, c], &[u, v, w]) in mesh.triangles.iter().zip(&patch.triangles) {
            for (points, wedges) in [([a, b, c], [u, v]), ([b, c, a], [v, w]), ([c, a, b], [w, u])]
            {
                let [from, to] = [points[0] as usize, points[1] as usize];
                let (free, mut first) = (!(locked[from] & locked[to]), from < to);
                if free & special[from] & special[to] {
                    let across = Across::find(patch, mesh, positions, points, wedges);
                    first |= across == Across::Nothing;
                    let border = matches!(across, Across::Nothing | Across::Fold);
                    (rough[from], rough[to]) = (rough[from] | border, rough[to] | border);
                    if across != Across::Smooth {
                        feature_edges.push(points);
                    }
                }
                edges[count] = [points[0], points[1]];
                count += usize::from(free & first);
            }
        }
        edges.truncate(count);
        Self { edges, feature_edges, rough }
    }
}

/// What lies across an edge; the later, the less it needs holding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Across {
    Nothing,
    Fold,
    Seam,
    Smooth,
}

impl Across {
    fn find(
        patch: &Patch,
        mesh: &Mesh,
        positions: &[Vec3A],
        points: [u32; 3],
        wedges: [u32; 2],
    ) -> Self {
        let normal = |points: [u32; 3]| {
            let [a, b, c] = at_corners(positions, points);
            (b - a).cross(c - a)
        };
        let own = normal(points);
        // The opposite edges are in both fans, and one may be a hub's. An edge between two hubs
        // never collapses, so what is missed there does not matter.
        let at = usize::from(mesh.fan(points[0]).len() < mesh.fan(points[1]).len());
        let fan = mesh.fan(points[1 - at]).iter().take(HUB);
        let opposites = fan.filter(|&&corner| mesh.points(corner)[1 + at] == points[at]);
        let kinds = opposites.map(|&corner| {
            let other = normal(mesh.points(corner));
            let [own_wedge, next, previous] = corner.turn(&patch.triangles[corner.triangle()]);
            if own.dot(other) < 0.0 && own.dot(other) < FOLD_COSINE * own.length() * other.length()
            {
                Self::Fold
            } else if [[next, own_wedge], [own_wedge, previous]][at] == wedges {
                Self::Smooth
            } else {
                Self::Seam
            }
        });
        kinds.max().unwrap_or(Self::Nothing)
    }
}
