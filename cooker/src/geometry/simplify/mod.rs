//! Simplifies one group by edge collapses, and measures what that did.
//!
//! Collapses work on points, so seams and material borders cannot open, and any edge with a free
//! end can go, so nothing sticks on its topology. The merged point is placed where its quadric is
//! least, and its wedges take the attribute values that fit best there. A patch that deforms has a
//! quadric per pose, and its points stay where they are, with their joints and morphs.

mod attributes;
mod collapse;
mod coverage;
mod frame;
mod mesh;
mod quadric;
mod queue;
mod shape;
mod wedges;

use glam::Vec3A;

pub(super) use mesh::Mesh;

use self::attributes::Attributes;
use self::collapse::Collapser;
use self::frame::Frame;
use self::shape::{Outline, Shape};
use super::GeometrySettings;
use super::cluster::Patch;
use super::distance::{Change, Deviation};
use super::prepare::Prepared;
use super::skin::Posed;

/// What a geometry's groups have in common.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub prepared: &'a Prepared<'a>,
    pub settings: &'a GeometrySettings,
}

/// How many triangles should remain.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub target: usize,
    /// With more than this the merge is not worth a level.
    pub at_most: usize,
}

/// What a simplification changed, in mesh units.
pub(super) struct Errors {
    /// The distance from the source.
    pub geometric: f32,
    /// The largest error of a collapse, attributes included.
    pub visual: f32,
}

/// Simplifies `patch` in place, leaving the `locked` points as they are. `poses` holds its points
/// in each pose that it must follow. Returns nothing where the goal cannot be met.
pub(super) fn simplify(
    context: Context,
    patch: &mut Patch,
    locked: &[bool],
    poses: Vec<Posed>,
    goal: Goal,
) -> Option<Errors> {
    let Context { prepared, settings } = context;
    let frame = Frame::around(&patch.points, prepared.grid);
    let before = Mesh::new(
        patch.triangles.iter().map(|&t| patch.points_of(t)).collect(),
        patch.points.len(),
    );
    let positions: Vec<Vec3A> =
        patch.points.iter().map(|point| frame.local(point.position.into())).collect();

    let (rest, normals) = Shape::new(&before, positions.clone(), settings.weights.position.powi(2));
    let flatness: Vec<f32> =
        normals.iter().enumerate().map(|(point, &normal)| rest.flatness(point, normal)).collect();
    let outline = Outline::new(patch, &before, &positions, &flatness, locked);
    let mut shapes = vec![rest];
    for Posed { positions, weight } in poses {
        shapes.push(Shape::new(&before, frame.centered(positions), weight.powi(2)).0);
    }
    shapes.iter_mut().for_each(|shape| shape.constrain(&outline.rails, &flatness));
    let attributes = Attributes::new(patch, &positions, &prepared.lanes, &settings.weights);

    let mut collapser = Collapser::new(patch, before.clone(), shapes, attributes, &frame);
    collapser.mark(locked, &outline.rough, &normals);
    let mut result = collapser.run(&outline.edges, goal)?;
    if settings.keep_coverage && result.shapes.len() == 1 {
        coverage::restore(patch, &frame, (&before, &positions), &mut result, locked);
    }
    wedges::tidy(patch, prepared, locked);

    let errors: Vec<f32> = patch.points.iter().map(|point| point.error * frame.scale).collect();
    let mut deviation = Deviation::new(&errors, &result.survivors);
    for (index, shape) in result.shapes.iter().enumerate() {
        deviation.add(&Change {
            before: (&before, if index == 0 { &positions } else { &shape.positions }),
            after: (&result.mesh, &shape.positions),
            changed: &result.changed,
            rough: &result.rough,
        });
    }
    patch
        .points
        .iter_mut()
        .zip(deviation.bounds())
        .for_each(|(point, bound)| point.error = bound / frame.scale);
    Some(Errors {
        geometric: deviation.geometric_error() / frame.scale,
        visual: result.visual_error / frame.scale,
    })
}
