//! Cuts a triangle into the pieces that lie in each cell.
//!
//! Every cell that the triangle touches gets a piece, so no ray can step through a closed
//! surface. A piece does not depend on which other cells were asked for, so a brick comes out
//! the same whether it is built alone or with its neighbours.

use glam::{DVec3, IVec3, Vec3};

use super::layout::{Span, cell_of};

/// A triangle cut by six planes has at most nine corners; rounding may add a few.
const MAX_CORNERS: usize = 12;

#[derive(Clone, Copy)]
pub struct Polygon {
    corners: [Vec3; MAX_CORNERS],
    len: usize,
}

impl Polygon {
    const EMPTY: Self = Self { corners: [Vec3::ZERO; MAX_CORNERS], len: 0 };

    pub fn corners(&self) -> &[Vec3] {
        &self.corners[..self.len]
    }

    fn push(&mut self, corner: Vec3) {
        if self.len < MAX_CORNERS {
            self.corners[self.len] = corner;
            self.len += 1;
        }
    }

    /// The part where `sign * (coordinate - plane)` is not negative.
    fn clipped(&self, axis: usize, plane: f32, sign: f32) -> Self {
        let mut kept = Self::EMPTY;
        let Some(mut from) = self.corners().last().copied() else { return kept };
        for &to in self.corners() {
            let (before, after) = (sign * (from[axis] - plane), sign * (to[axis] - plane));
            if (before < 0.0) != (after < 0.0) {
                kept.push(from + (to - from) * (before / (before - after)));
            }
            if after >= 0.0 {
                kept.push(to);
            }
            from = to;
        }
        kept
    }

    /// Visits the part in each layer of `span` along `axis`.
    fn slice(&self, axis: usize, span: &Span, mut visit: impl FnMut(i32, &Self)) {
        let extent = (f32::MAX, f32::MIN);
        let (low, high) = self
            .corners()
            .iter()
            .fold(extent, |(low, high), c| (low.min(c[axis]), high.max(c[axis])));
        let (first, last) = (low.floor() as i32, high.floor() as i32);
        for layer in first.max(span.min[axis])..=last.min(span.max[axis] - 1) {
            if first == last {
                return visit(layer, self);
            }
            let floor = layer as f32;
            visit(layer, &self.clipped(axis, floor, 1.0).clipped(axis, floor + 1.0, -1.0));
        }
    }

    /// The mean of the corners, and the area.
    pub fn measure(&self) -> (Vec3, f32) {
        let first = self.corners[0];
        let fan = self.corners().windows(2).map(|edge| (edge[0] - first).cross(edge[1] - first));
        (self.corners().iter().sum::<Vec3>() / self.len as f32, fan.sum::<Vec3>().length() * 0.5)
    }
}

/// Calls `piece` for each cell of `span` that the triangle touches.
pub fn cut_triangle(corners: [Vec3; 3], span: &Span, mut piece: impl FnMut(IVec3, &Polygon)) {
    let [a, b, c] = corners;
    let touched = Span { min: cell_of(a.min(b).min(c)), max: cell_of(a.max(b).max(c)) + 1 };
    if touched.and(*span).is_empty() {
        return;
    }
    let mut triangle = Polygon::EMPTY;
    corners.into_iter().for_each(|corner| triangle.push(corner));
    triangle.slice(2, span, |z, slab| {
        slab.slice(1, span, |y, row| {
            row.slice(0, span, |x, part| piece(IVec3::new(x, y, z), part));
        });
    });
}

/// The area that a whole plane has within a unit cell, `offset` from its centre.
pub fn cross_section(normal: Vec3, offset: f32) -> f32 {
    // The density of a sum of three uniform variables, which is a quadratic box spline.
    let [a, b, c] = normal.abs().as_dvec3().max(DVec3::splat(1e-5)).to_array();
    let depth = (a + b + c) * 0.5 - f64::from(offset.abs());
    let ramp = |start: f64| (depth - start).max(0.0).powi(2);
    let sum = ramp(0.0) - ramp(a) - ramp(b) - ramp(c) + ramp(a + b) + ramp(a + c) + ramp(b + c);
    (sum / (2.0 * a * b * c)) as f32
}

#[cfg(test)]
mod tests {
    use nanomesh_fixtures::Rng;

    use super::*;

    #[test]
    fn pieces_add_up_to_the_triangle_and_inner_ones_fill_their_cells() {
        let mut rng = Rng::new(1);
        for _ in 0..50 {
            let [a, b, c] = [(); 3].map(|()| rng.vec3(-20.0..20.0));
            let cross = (b - a).cross(c - a);
            let mut total = 0.0;
            cut_triangle([a, b, c], &Span::cube(IVec3::splat(-21), 42), |cell, piece| {
                let (centre, area) = piece.measure();
                let offset = centre - (cell.as_vec3() + 0.5);
                assert!(offset.abs().max_element() < 0.501);
                let normal = cross.normalize();
                assert!(area < cross_section(normal, normal.dot(offset)) + 0.01);
                total += area;
            });
            assert!((total / (cross.length() * 0.5) - 1.0).abs() < 1e-3);
        }
    }
}
