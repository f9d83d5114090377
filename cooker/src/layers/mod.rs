//! Finds where one surface lies just over another that looks different: a shirt on a body, a print
//! on a panel.
//!
//! The two are simplified apart, perhaps as different meshes, and a view may draw any level of one
//! with any level of the other. So each gets a [`Clearance`] short of the middle of their gap, and
//! stays within it at every level.

mod model;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3A;
use nanomesh_format::owned::Material;
use nanomesh_format::{AlphaMode, MapKind};
use rayon::prelude::*;

use self::model::{Face, Model, Part};
use crate::geometry::{Segment, TriangleTree};
use crate::source::{Clearance, Source};

/// Layers lie within this share of their mesh's diagonal. Even a root seldom strays across more.
const REACH: f32 = 0.01;
/// Surfaces that meet at more than 45° cross in a line, which does not show as a wrong order.
const PARALLEL: f32 = 0.7;
/// Each side gets this share of a gap. The rest is for rounding, and for what samples miss.
const SHARE_OF_GAP: f32 = 0.4;
/// Surfaces that are nearer than this share of their coordinates have no order to keep.
const COINCIDENT: f32 = 4.0 * f32::EPSILON;

/// Where another layer lies, along the normal.
#[derive(Clone, Copy)]
enum Side {
    Below,
    Above,
    /// Above, but it lets what is under it show.
    AboveSeeThrough,
}

/// Per geometry, primitive and vertex, the bits of the least gap on each [`Side`]. The least of
/// floats that are not negative has the least bits, whichever thread comes first.
struct Gaps(Vec<Vec<Vec<[AtomicU32; 3]>>>);

/// Fills the clearances of the primitives that have layers.
pub(crate) fn measure(source: &mut Source) {
    let Source { table, geometries, .. } = &*source;
    let mut primitives = geometries.iter().flat_map(|geometry| &geometry.primitives);
    let is_plain = table.materials.len() == 1 && !is_textured(&table.materials[0]);
    if is_plain && primitives.all(|primitive| primitive.colors.is_empty()) {
        return;
    }
    let none = |_| [(); 3].map(|()| AtomicU32::new(f32::INFINITY.to_bits()));
    let gaps = Gaps(Vec::from_iter(geometries.iter().map(|geometry| {
        Vec::from_iter(geometry.primitives.iter().map(|p| p.positions.iter().map(none).collect()))
    })));
    model::for_each(source, |model| {
        let tree = TriangleTree::new(model.faces.len(), |face| model.faces[face].corners());
        model.faces.par_iter().with_min_len(1024).for_each(|face| gaps.cast(model, &tree, face));
    });
    let primitives = source.geometries.iter_mut().flat_map(|geometry| &mut geometry.primitives);
    for (primitive, gaps) in primitives.zip(gaps.0.into_iter().flatten()) {
        let clearances = gaps.iter().map(clearance);
        if clearances.clone().any(|clearance| clearance != Clearance::FREE) {
            primitive.clearances = clearances.collect();
        }
    }
}

/// A print under glass must above all stay over its panel.
fn clearance(gaps: &[AtomicU32; 3]) -> Clearance {
    let [below, above, see_through] =
        gaps.each_ref().map(|gap| f32::from_bits(gap.load(Relaxed)) * SHARE_OF_GAP);
    Clearance { below, above: if below.is_finite() { above } else { above.min(see_through) } }
}

fn is_textured(material: &Material) -> bool {
    [MapKind::BaseColor, MapKind::Emissive].iter().any(|&map| material.maps[map as usize].is_some())
}

impl Gaps {
    /// Finds the nearest layer over and under the centre of `face`, and tells both sides.
    fn cast(&self, model: &Model, tree: &TriangleTree, face: &Face) {
        let (part, [a, b, c]) = (model.part(face), face.corners());
        let Some(normal) = face.normal() else { return };
        let (origin, reach) = ((a + b + c) / 3.0, REACH * part.diagonal);
        let coincident = COINCIDENT * a.abs().max(b.abs()).max(c.abs()).max_element();
        let varies = is_textured(part.material) || !part.primitive.colors.is_empty();
        let mut nearest = [None; 2];
        tree.cross(
            Segment { origin, direction: normal, range: [-reach, reach] },
            |index, range| {
                let other = &model.faces[index];
                let alike = std::ptr::eq(part.material, model.part(other).material);
                if (alike && !varies) || std::ptr::eq(face, other) {
                    return;
                }
                let Some((along, cosine)) = hit(origin, normal, other.corners()) else { return };
                // A lining shows through the front only where back faces are drawn.
                let is_lining = along < 0.0 && !alike && model.part(other).material.double_sided;
                let is_layer = cosine > PARALLEL || (cosine < -PARALLEL && is_lining);
                if is_layer && along.abs() > coincident && (range[0]..range[1]).contains(&along) {
                    let side = usize::from(along > 0.0);
                    (range[side], nearest[side]) = (along, Some((other, along, cosine)));
                }
            },
        );
        let under = |cover: &Part| match cover.material.alpha_mode {
            AlphaMode::Opaque if cover.material.factors.transmission == 0.0 => Side::Above,
            _ => Side::AboveSeeThrough,
        };
        for (other, along, cosine) in nearest.into_iter().flatten() {
            let (own, theirs) = match (along > 0.0, cosine > 0.0) {
                (true, _) => (under(model.part(other)), Side::Below),
                (false, true) => (Side::Below, under(part)),
                (false, false) => (Side::Below, Side::Below),
            };
            self.note(model, face, own, along.abs());
            self.note(model, other, theirs, along.abs());
        }
    }

    /// `gap` is in the model's units.
    fn note(&self, model: &Model, face: &Face, side: Side, gap: f32) {
        let part = model.part(face);
        let bits = (gap / part.scale).to_bits();
        for vertex in part.primitive.triangles[face.triangle as usize] {
            let least = &self.0[part.place[0]][part.place[1]][vertex as usize][side as usize];
            if bits < least.load(Relaxed) {
                least.fetch_min(bits, Relaxed);
            }
        }
    }
}

/// Where a line meets a triangle, and the cosine between it and the triangle's normal.
#[inline]
fn hit(origin: Vec3A, direction: Vec3A, [a, b, c]: [Vec3A; 3]) -> Option<(f32, f32)> {
    let (u, v, from_a) = (b - a, c - a, origin - a);
    let (normal, side) = (u.cross(v), direction.cross(from_a));
    let facing = normal.dot(direction);
    let (at_b, at_c) = (side.dot(v) / facing, -side.dot(u) / facing);
    // A line through an edge must meet one of its triangles, whatever the rounding.
    let inside = at_b >= -1e-4 && at_c >= -1e-4 && at_b + at_c <= 1.0001;
    inside.then(|| (-normal.dot(from_a) / facing, facing / normal.length()))
}
