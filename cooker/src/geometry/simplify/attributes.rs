//! The cost of changing attributes, and their best new values (Hoppe's quadrics over wedges).
//!
//! Each triangle extends its attributes as a linear field. A wedge's cost at a position, with some
//! value, is the weighted squared difference between that value and the fields of its triangles.
//! Positions and values are measured from the wedge's own, and weights turn each attribute's
//! differences into lengths, so that the cost adds to the geometric one.

use glam::{Mat4, Vec3A, Vec4};

use super::mesh::Mesh;
use super::quadric::Quadric;
use super::shape::Shape;
use crate::geometry::Weights;
use crate::geometry::at_corners;
use crate::geometry::cluster::Patch;
use crate::geometry::prepare::AttributeLayout;

/// A texture that slides by a pixel shows about as much as an outline that moves by half of one.
const UV_DISCOUNT: f32 = 0.25;

/// Gradients are halved in a triangle whose height over its length, squared, is about four times this.
const SLIVER: f32 = 0.02;
/// UVs are linear over far larger areas, and any damping would make the texture slide.
const UV_SLIVER: f32 = 1e-7;
/// A triangle with one normal or colour all over counts this many times, since the eye finds a
/// blemish on a flat panel at once.
const PANEL_WEIGHT: f32 = 16.0;

/// How many times a triangle counts.
#[inline]
pub(super) fn emphasis(is_panel: bool) -> f32 {
    1.0 + (PANEL_WEIGHT - 1.0) * f32::from(is_panel)
}

/// Whether the changes of a value along two edges of a triangle are under half a degree.
#[inline]
pub(super) fn is_panel([a, b]: [Vec4; 2]) -> bool {
    a.abs().max(b.abs()).cmplt(Vec4::splat(0.008)).all()
}

/// The weighted sum of one attribute's fields.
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

/// The triangles of a patch.
#[derive(Clone, Copy)]
struct Triangles<'a> {
    wedges: &'a [[u32; 3]],
    mesh: &'a Mesh,
    positions: &'a [Vec3A],
}

impl Triangles<'_> {
    /// The wedges and the corners of each.
    #[inline]
    fn iter(self) -> impl Iterator<Item = ([u32; 3], [Vec3A; 3])> {
        let corners =
            self.mesh.triangles.iter().map(move |&points| at_corners(self.positions, points));
        self.wedges.iter().copied().zip(corners)
    }
}

/// The area of a triangle, and the gradient over it of the values at its corners.
#[inline(always)]
fn gradient([a, b, c]: [Vec3A; 3], [p, q, r]: [Vec4; 3], sliver: f32) -> (f32, [Vec4; 3]) {
    let normal = (b - a).cross(c - a);
    let squared = normal.length_squared();
    // A sliver's steep gradient says little about places beyond its own width.
    let damping = sliver * ((b - a).length_squared() + (c - a).length_squared()).powi(2) + 1e-36;
    let dual = normal / (squared + damping);
    let (to_b, to_c) = ((c - a).cross(dual), dual.cross(b - a));
    let along = |b: f32, c: f32| (q - p) * b + (r - p) * c;
    (0.5 * squared.sqrt(), [along(to_b.x, to_c.x), along(to_b.y, to_c.y), along(to_b.z, to_c.z)])
}

/// A wedge in a collapse, and how far its point moves.
pub(super) type Moving = (u32, Vec3A);

pub(super) struct Attributes {
    stride: usize,
    /// Per wedge, the weighted sum of its fields' squares.
    squares: Vec<Quadric>,
    fields: Vec<Field>,
    pub values: Vec<Vec4>,
}

impl Attributes {
    pub fn new(
        patch: &mut Patch,
        mesh: &Mesh,
        rest: &Shape,
        layout: &AttributeLayout,
        weights: &Weights,
    ) -> Self {
        let mean_area = rest.area() / patch.triangles.len().max(1) as f32;
        let surface = Triangles { wedges: &patch.triangles, mesh, positions: &rest.positions };
        let mut this = Self {
            stride: layout.count,
            squares: vec![Quadric::ZERO; patch.wedges.len()],
            fields: vec![Field::default(); patch.values.len()],
            values: std::mem::take(&mut patch.values),
        };
        // A wrong normal or colour shows in proportion to the size of the triangles.
        for (attribute, weight) in [(layout.normal, weights.normal), (layout.color, weights.color)]
        {
            if let Some(attribute) = attribute {
                this.add_attribute(surface, attribute, weight * weight * mean_area, true);
            }
        }
        if let Some(attribute) = layout.uv {
            let weight = weights.uv.powi(2) * UV_DISCOUNT / this.density(surface, attribute);
            this.add_attribute(surface, attribute, weight, false);
        }
        this
    }

    /// One attribute at the corners of a triangle.
    #[inline(always)]
    fn corners(&self, attribute: usize, [a, b, c]: [u32; 3]) -> [Vec4; 3] {
        let value = |wedge: u32| self.values[wedge as usize * self.stride + attribute];
        [value(a), value(b), value(c)]
    }

    /// The mean squared change of an attribute per unit of length, which turns UVs into lengths.
    fn density(&self, surface: Triangles, attribute: usize) -> f32 {
        let (mut change, mut total) = (0.0, f32::MIN_POSITIVE);
        for (wedges, corners) in surface.iter().step_by((surface.wedges.len() / 256) | 1) {
            let (area, gradient) = gradient(corners, self.corners(attribute, wedges), UV_SLIVER);
            change += 0.5 * area * gradient.iter().map(|g| g.length_squared()).sum::<f32>();
            total += area;
        }
        (change / total).max(1e-8)
    }

    fn add_attribute(&mut self, surface: Triangles, attribute: usize, weight: f32, shading: bool) {
        let sliver = if shading { SLIVER } else { UV_SLIVER };
        for (wedges, corners) in surface.iter() {
            let values @ [p, q, r] = self.corners(attribute, wedges);
            let (area, [x, y, z]) = gradient(corners, values, sliver);
            // The floor keeps an attribute of weight zero following the surface.
            let weight = weight.max(1e-12) * area * emphasis(shading & is_panel([q - p, r - p]));
            let channels = Mat4::from_cols(x, y, z, Vec4::ZERO).transpose();
            let plane = |channel: Vec4| Quadric::plane(Vec3A::from_vec4(channel), weight);
            let square = plane(channels.x_axis)
                + plane(channels.y_axis)
                + plane(channels.z_axis)
                + plane(channels.w_axis);
            for wedge in wedges {
                self.squares[wedge as usize].a += square;
                let field = &mut self.fields[wedge as usize * self.stride + attribute];
                field.gradient[0] += x * weight;
                field.gradient[1] += y * weight;
                field.gradient[2] += z * weight;
                field.weight += weight;
            }
        }
    }

    /// The best change of `keep`'s attribute when `gone` joins it, that of `gone`'s, and the cost
    /// beyond their squares. A `fixed` wedge keeps its value.
    #[inline]
    fn solve(
        &self,
        attribute: usize,
        keep: Moving,
        gone: Option<Moving>,
        fixed: bool,
    ) -> ([Vec4; 2], f32) {
        let term = |(wedge, x): Moving| {
            let at = wedge as usize * self.stride + attribute;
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
    #[inline(always)]
    pub fn cost(&self, keep: Moving, gone: Option<Moving>, fixed: bool) -> f32 {
        if self.stride == 0 {
            return 0.0;
        }
        let square = |(wedge, x): Moving| self.squares[wedge as usize].at(x);
        let solved: f32 =
            (0..self.stride).map(|attribute| self.solve(attribute, keep, gone, fixed).1).sum();
        (square(keep) + gone.map_or(0.0, square) + solved).max(0.0)
    }

    /// Does what [`Self::cost`] prices.
    pub fn merge(&mut self, keep: Moving, gone: Option<Moving>, fixed: bool) {
        let members = || std::iter::once(keep).chain(gone);
        let mut square = Quadric::ZERO;
        members().for_each(|(wedge, x)| square += self.squares[wedge as usize].moved(x));
        for attribute in 0..self.stride {
            let (changes, cost) = self.solve(attribute, keep, gone, fixed);
            let mut sum = Field::default();
            square.bc.w += cost;
            for ((wedge, x), change) in members().zip(changes) {
                let field = &self.fields[wedge as usize * self.stride + attribute];
                square.bc -= Vec3A::from(field.gradient.map(|g| g.dot(change))).extend(0.0);
                (0..3).for_each(|axis| sum.gradient[axis] += field.gradient[axis]);
                sum.offset += field.at(x) - change * field.weight;
                sum.weight += field.weight;
            }
            let at = keep.0 as usize * self.stride + attribute;
            self.fields[at] = sum;
            self.values[at] += changes[0];
        }
        self.squares[keep.0 as usize] = square;
    }
}
