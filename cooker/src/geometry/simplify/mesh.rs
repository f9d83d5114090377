//! Triangles over points, with the fan of triangles at each point.

use crate::geometry::cluster::Patch;
use crate::geometry::prepare::edge_balance;

/// A point with more triangles than this, which no modelled pole has, is a hub.
pub(super) const HUB: usize = 256;

/// A corner of a triangle: four times the triangle, plus 0, 1 or 2.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::geometry) struct Corner(u32);

impl Corner {
    #[inline]
    pub fn triangle(self) -> usize {
        self.0 as usize >> 2
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize & 3
    }

    /// The entries of `triangle`, starting at this corner.
    #[inline]
    pub fn turn(self, triangle: &[u32; 3]) -> [u32; 3] {
        // One shifted by 0, 1 or 2 has 1, 2 or 0 in its two low bits.
        let (own, next) = (self.index(), 1 << self.index() & 3);
        [triangle[own], triangle[next], triangle[3 ^ own ^ next]]
    }
}

#[derive(Clone)]
pub(in crate::geometry) struct Mesh {
    pub triangles: Vec<[u32; 3]>,
    /// Where each point's corners start and end.
    spans: Vec<[u32; 2]>,
    corners: Vec<Corner>,
}

impl Mesh {
    pub fn of(patch: &Patch) -> Self {
        let triangles: Vec<_> =
            patch.triangles.iter().map(|&triangle| patch.points_of(triangle)).collect();
        let mut spans = vec![[0; 2]; patch.points.len()];
        triangles.as_flattened().iter().for_each(|&point| spans[point as usize][1] += 1);
        let mut start = 0;
        for span in &mut spans {
            (*span, start) = ([start; 2], start + span[1]);
        }
        let mut corners = vec![Corner::default(); start as usize];
        for (triangle, points) in (0..).zip(&triangles) {
            for (index, &point) in (0..).zip(points) {
                let end = &mut spans[point as usize][1];
                corners[*end as usize] = Corner(triangle << 2 | index);
                *end += 1;
            }
        }
        Self { triangles, spans, corners }
    }

    #[inline]
    pub fn fan(&self, point: u32) -> &[Corner] {
        let [start, end] = self.spans[point as usize];
        &self.corners[start as usize..end as usize]
    }

    /// The points of a corner's triangle, its own first.
    #[inline]
    pub fn points(&self, corner: Corner) -> [u32; 3] {
        corner.turn(&self.triangles[corner.triangle()])
    }

    /// Per point: an edge there has no opposite.
    pub fn open_points(&self) -> Vec<bool> {
        open_corners(&self.triangles, self.spans.len())
    }

    /// Takes a triangle out of the fans of its points.
    #[inline]
    pub(super) fn detach(&mut self, triangle: usize, point: u32) {
        if let Some(at) = self.fan(point).iter().position(|corner| corner.triangle() == triangle) {
            let [start, end] = &mut self.spans[point as usize];
            *end -= 1;
            self.corners[*start as usize + at] = self.corners[*end as usize];
        }
    }

    /// Gives `keep` the fan `corners`, and `gone` none.
    #[inline]
    pub(super) fn join(&mut self, keep: u32, gone: u32, corners: impl Iterator<Item = Corner>) {
        let start = self.corners.len() as u32;
        for corner in corners {
            self.triangles[corner.triangle()][corner.index()] = keep;
            self.corners.push(corner);
        }
        self.spans[keep as usize] = [start, self.corners.len() as u32];
        self.spans[gone as usize] = [0; 2];
    }
}

/// For each of `count` indices, whether an edge of `triangles` there has no opposite.
pub(super) fn open_corners(triangles: &[[u32; 3]], count: usize) -> Vec<bool> {
    let mut imbalance = vec![0u32; count];
    for &triangle in triangles {
        for (corner, change) in triangle.into_iter().zip(edge_balance(triangle)) {
            imbalance[corner as usize] = imbalance[corner as usize].wrapping_add(change);
        }
    }
    imbalance.iter().map(|&sum| sum != 0).collect()
}
