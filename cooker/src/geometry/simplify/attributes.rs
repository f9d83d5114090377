//! The cost of changing attributes, and their best new values (Hoppe's quadrics over wedges).
//!
//! Each triangle extends its attributes as a linear field. A wedge's cost at a position, with some
//! value, is the weighted squared difference between that value and the fields of its triangles.
//! Positions and values are measured from the wedge's own, and weights turn each lane's
//! differences into lengths, so that the cost adds to the geometric one.

use glam::{Vec3A, Vec4};

use super::quadric::Quadric;
use super::shape::Shape;
use crate::geometry::Weights;
use crate::geometry::cluster::Patch;
use crate::geometry::prepare::Lanes;

/// A texture that slides by a pixel shows about as much as an outline that moves by half of one.
const UV_DISCOUNT: f32 = 0.25;

/// Gradients are halved in a triangle whose height over its length, squared, is about four times this.
const SLIVER: f32 = 0.02;
/// UVs are linear over far larger areas, and any damping would make the texture slide.
const UV_SLIVER: f32 = 1e-7;
/// A triangle with one normal or colour all over counts this many times, since the eye finds a
/// blemish on a flat panel at once.
pub(super) const PANEL_WEIGHT: f32 = 16.0;

/// Whether the changes of a value along two edges of a triangle are under half a degree.
#[inline]
pub(super) fn is_panel([a, b]: [Vec4; 2]) -> bool {
    a.abs().max(b.abs()).cmplt(Vec4::splat(0.008)).all()
}

/// The weighted sum of one lane's fields.
#[derive(Clone, Copy, Default)]
struct Field {
    /// The change of the four channels along X, Y and Z.
    gradient: [Vec4; 3],
    offset: Vec4,
    weight: f32,
}

impl Field {
    #[inline]
    fn at(&self, x: Vec3A) -> Vec4 {
        self.gradient[0] * x.x + self.gradient[1] * x.y + self.gradient[2] * x.z + self.offset
    }
}

/// A wedge in a collapse, and how far its point moves.
pub(super) type Moving = (u32, Vec3A);

pub(super) struct Attributes {
    lanes: usize,
    /// Per wedge, the weighted sum of its fields' squares.
    squares: Vec<Quadric>,
    fields: Vec<Field>,
    pub values: Vec<Vec4>,
}

impl Attributes {
    pub fn new(patch: &mut Patch, rest: &Shape, lanes: &Lanes, weights: &Weights) -> Self {
        let (positions, mean_area) =
            (&rest.positions, rest.area() / patch.triangles.len().max(1) as f32);
        let mut this = Self {
            lanes: lanes.count,
            squares: vec![Quadric::ZERO; patch.wedges.len()],
            fields: vec![Field::default(); patch.values.len()],
            values: std::mem::take(&mut patch.values),
        };
        // A wrong normal or colour shows in proportion to the size of the triangles.
        for (lane, weight) in [(lanes.normal, weights.normal), (lanes.color, weights.color)] {
            if let Some(lane) = lane {
                this.add_lane(patch, positions, lane, weight * weight * mean_area, true);
            }
        }
        if let Some(lane) = lanes.uv {
            let weight = weights.uv.powi(2) * UV_DISCOUNT / this.density(patch, positions, lane);
            this.add_lane(patch, positions, lane, weight, false);
        }
        this
    }

    /// The area of a triangle and the gradient of a lane over it.
    #[inline]
    fn gradient(
        &self,
        patch: &Patch,
        positions: &[Vec3A],
        lane: usize,
        triangle: [u32; 3],
        sliver: f32,
    ) -> (f32, [Vec4; 3]) {
        let [a, b, c] = patch.points_of(triangle).map(|point| positions[point as usize]);
        let [p, q, r] = triangle.map(|wedge| self.values[wedge as usize * self.lanes + lane]);
        let normal = (b - a).cross(c - a);
        let squared = normal.length_squared();
        // A sliver's steep gradient says little about places beyond its own width.
        let damping =
            sliver * ((b - a).length_squared() + (c - a).length_squared()).powi(2) + 1e-36;
        let dual = normal / (squared + damping);
        let (to_b, to_c) = ((c - a).cross(dual), dual.cross(b - a));
        let along = |b: f32, c: f32| (q - p) * b + (r - p) * c;
        (
            0.5 * squared.sqrt(),
            [along(to_b.x, to_c.x), along(to_b.y, to_c.y), along(to_b.z, to_c.z)],
        )
    }

    /// The mean squared change of a lane per unit of length, which turns UVs into lengths.
    fn density(&self, patch: &Patch, positions: &[Vec3A], lane: usize) -> f32 {
        let (mut change, mut total) = (0.0, f32::MIN_POSITIVE);
        for &triangle in patch.triangles.iter().step_by((patch.triangles.len() / 256) | 1) {
            let (area, gradient) = self.gradient(patch, positions, lane, triangle, UV_SLIVER);
            change += 0.5 * area * gradient.iter().map(|g| g.length_squared()).sum::<f32>();
            total += area;
        }
        (change / total).max(1e-8)
    }

    fn add_lane(
        &mut self,
        patch: &Patch,
        positions: &[Vec3A],
        lane: usize,
        weight: f32,
        shading: bool,
    ) {
        let sliver = if shading { SLIVER } else { UV_SLIVER };
        for &triangle in &patch.triangles {
            let (area, gradient) = self.gradient(patch, positions, lane, triangle, sliver);
            let [p, q, r] = triangle.map(|wedge| self.values[wedge as usize * self.lanes + lane]);
            // The floor keeps a lane of weight zero following the surface.
            let weight = weight.max(1e-12)
                * area
                * if shading && is_panel([q - p, r - p]) { PANEL_WEIGHT } else { 1.0 };
            let channels = glam::Mat4::from_cols(gradient[0], gradient[1], gradient[2], Vec4::ZERO)
                .transpose();
            let plane = |channel: Vec4| Quadric::plane(Vec3A::from_vec4(channel), weight);
            let square = plane(channels.x_axis)
                + plane(channels.y_axis)
                + plane(channels.z_axis)
                + plane(channels.w_axis);
            for wedge in triangle.map(|wedge| wedge as usize) {
                self.squares[wedge].a += square;
                let field = &mut self.fields[wedge * self.lanes + lane];
                (0..3).for_each(|axis| field.gradient[axis] += gradient[axis] * weight);
                field.weight += weight;
            }
        }
    }

    /// The best change of `keep`'s lane when `gone` joins it, that of `gone`'s, and the cost
    /// beyond their squares. A `fixed` wedge keeps its value.
    #[inline]
    fn solve(
        &self,
        lane: usize,
        keep: Moving,
        gone: Option<Moving>,
        fixed: bool,
    ) -> ([Vec4; 2], f32) {
        let term = |(wedge, x): Moving| {
            let at = wedge as usize * self.lanes + lane;
            (self.fields[at].at(x), self.fields[at].weight, self.values[at])
        };
        let (pull, weight, value) = term(keep);
        let (other_pull, other_weight, other_value) = gone.map_or((Vec4::ZERO, 0.0, value), term);
        let apart = other_value - value;
        let best = (pull + other_pull + apart * other_weight)
            / (weight + other_weight + f32::MIN_POSITIVE);
        let change = if fixed { Vec4::ZERO } else { best };
        let other_change = change - apart;
        let cost = change * (change * weight - 2.0 * pull)
            + other_change * (other_change * other_weight - 2.0 * other_pull);
        ([change, other_change], cost.element_sum())
    }

    /// The cost of moving `keep`, and of merging `gone` into it.
    #[inline]
    pub fn cost(&self, keep: Moving, gone: Option<Moving>, fixed: bool) -> f32 {
        if self.lanes == 0 {
            return 0.0;
        }
        let square = |(wedge, x): Moving| self.squares[wedge as usize].at(x);
        let lanes: f32 = (0..self.lanes).map(|lane| self.solve(lane, keep, gone, fixed).1).sum();
        (square(keep) + gone.map_or(0.0, square) + lanes).max(0.0)
    }

    /// Does what [`Self::cost`] prices.
    pub fn merge(&mut self, keep: Moving, gone: Option<Moving>, fixed: bool) {
        let members = || std::iter::once(keep).chain(gone);
        let mut square = Quadric::ZERO;
        members().for_each(|(wedge, x)| square += self.squares[wedge as usize].moved(x));
        for lane in 0..self.lanes {
            let (changes, cost) = self.solve(lane, keep, gone, fixed);
            let mut sum = Field::default();
            square.bc.w += cost;
            for ((wedge, x), change) in members().zip(changes) {
                let field = &self.fields[wedge as usize * self.lanes + lane];
                square.bc -= Vec3A::from(field.gradient.map(|g| g.dot(change))).extend(0.0);
                (0..3).for_each(|axis| sum.gradient[axis] += field.gradient[axis]);
                sum.offset += field.at(x) - change * field.weight;
                sum.weight += field.weight;
            }
            let at = keep.0 as usize * self.lanes + lane;
            self.fields[at] = sum;
            self.values[at] += changes[0];
        }
        self.squares[keep.0 as usize] = square;
    }
}
