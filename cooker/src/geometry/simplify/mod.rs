//! Simplifies one group by edge collapses, and measures what that did.
//!
//! Collapses work on points, so seams and material borders cannot open, and any edge with a free
//! end can go, so nothing sticks on its topology. The merged point is placed where its quadric is
//! least, and its wedges take the attribute values that fit best there. A patch that deforms has a
//! quadric per pose, and its points stay where they are, with their joints and morphs.

mod attributes;
mod clearance;
mod collapse;
mod fit;
mod foliage;
mod mesh;
mod quadric;
mod queue;
mod shape;
mod space;
mod wedges;

use glam::Vec3A;
use nanomesh_format::Aabb;

pub(super) use mesh::Mesh;

use self::attributes::Attributes;
use self::collapse::{Collapsed, Collapser};
use self::fit::{NormalFit, Shading};
use self::foliage::Foliage;
use self::shape::{Features, Shape};
use self::space::LocalSpace;
use super::cluster::Patch;
use super::distance::{Change, Deviation, PosedMesh, Shorten, Supports};
use super::prepare::Prepared;
use super::skin::Posed;
use super::{GeometrySettings, at_corners};

/// How often a group is simplified again without its outliers.
const RETRIES: usize = 3;
/// More sheets than this on one point are a stack of copies, and not the two sides of a leaf or two.
const STACK: u32 = 4;

/// What a geometry's groups have in common.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub prepared: &'a Prepared<'a>,
    pub supports: Option<&'a Supports>,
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

/// A simplified patch. Its points keep their indices, and those that went are unused.
pub(super) struct Simplified {
    pub patch: Patch,
    pub errors: Errors,
    /// The few points, if any, whose collapses did far more harm than all the others.
    outliers: Vec<u32>,
}

/// Simplifies `patch`, leaving the `locked` points as they are. `poses` holds its points in each
/// pose that it must follow. Returns nothing where the goal cannot be met.
///
/// A group's error is that of its worst spot, and quadrics are blind to some: a loose speck costs
/// nothing to remove, however far it floats. Where measuring finds such spots, a second attempt
/// leaves them alone.
pub(super) fn simplify(
    context: Context,
    patch: &Patch,
    locked: &[bool],
    poses: &[Posed],
    goal: Goal,
) -> Option<Simplified> {
    if patch.triangles.is_empty() {
        return Some(without_area(patch));
    }
    let mut best = attempt(context, patch.clone(), locked, poses, goal)?;
    let mut locked = locked.to_vec();
    for _ in 0..RETRIES {
        if best.outliers.is_empty() {
            break;
        }
        best.outliers.iter().for_each(|&point| locked[point as usize] = true);
        match attempt(context, patch.clone(), &locked, poses, goal) {
            Some(again) if again.errors.geometric < best.errors.geometric => best = again,
            _ => break,
        }
    }
    Some(best)
}

/// One triangle without an area stands for a patch that has no others.
fn without_area(patch: &Patch) -> Simplified {
    let size = Aabb::around(patch.points.iter().map(|point| point.position)).size().length();
    let geometric = patch.points.iter().map(|point| point.error).fold(0.0, f32::max) + size;
    let mut patch = Patch { triangles: vec![[0; 3]], ..patch.clone() };
    patch.points.iter_mut().for_each(|point| point.error = geometric);
    Simplified { patch, errors: Errors { geometric, visual: 0.0 }, outliers: Vec::new() }
}

/// A patch before its collapses, in the local space.
struct Original {
    mesh: Mesh,
    /// Per pose, the positions and summed normals.
    poses: Vec<[Vec<Vec3A>; 2]>,
    shading: Option<Shading>,
    lines: Vec<[u32; 2]>,
}

impl Original {
    /// What the collapses did in each pose, the rest pose first.
    fn changes<'a>(&'a self, collapsed: &'a Collapsed) -> impl Iterator<Item = Change<'a>> {
        self.poses.iter().zip(&collapsed.shapes).map(|([positions, normals], shape)| Change {
            before: PosedMesh::new(&self.mesh, positions, normals),
            after: PosedMesh::new(&collapsed.mesh, &shape.positions, &shape.normals),
            changed: &collapsed.changed,
            rough: &collapsed.rough,
        })
    }
}

fn attempt(
    context: Context,
    mut patch: Patch,
    locked: &[bool],
    poses: &[Posed],
    goal: Goal,
) -> Option<Simplified> {
    let Context { prepared, supports, settings } = context;
    let space = LocalSpace::around(&patch.points, prepared);
    let mut mesh = Mesh::of(&patch);
    let positions = patch.points.iter().map(|point| space.local(point.position.into())).collect();
    let mut shapes = vec![Shape::new(&mesh, positions, settings.weights.position)];
    shapes.extend(
        poses.iter().map(|pose| Shape::new(&mesh, space.centered(&pose.positions), pose.weight)),
    );
    let original = Original {
        mesh: mesh.clone(),
        poses: shapes
            .iter()
            .map(|shape| [shape.positions.clone(), shape.normals.clone()])
            .collect(),
        shading: Shading::new(&patch, &mesh, &shapes[0].positions, &prepared.layout),
        lines: std::mem::take(&mut patch.lines),
    };
    // Copies in one place cover no more than one of them does, so they must not grow as others go.
    let is_stack = patch.points.iter().any(|point| prepared.source.sheet(point.id) >= STACK);
    let thins = settings.keep_coverage && poses.is_empty() && !is_stack;
    let mut foliage = thins.then(|| Foliage::find(&mesh, &shapes[0].positions, locked)).flatten();
    if foliage.as_mut().is_some_and(|foliage| foliage.thin(&mut patch, goal.target)) {
        mesh = Mesh::of(&patch);
    }

    let attributes =
        Attributes::new(&mut patch, &mesh, &shapes[0], &prepared.layout, &settings.weights);
    let flatness = shapes[0].flatness();
    let features = Features::new(&patch, &mesh, &shapes[0].positions, &flatness, locked);
    shapes.iter_mut().for_each(|shape| shape.constrain(&features.feature_edges, &flatness));
    let ids = Vec::from_iter(patch.points.iter().map(|point| point.id));
    let shorten = |point: u32, place: Vec3A, distance: f32| {
        let (id, place) = (ids[point as usize], space.in_mesh(place));
        supports.map_or(distance, |it| it.shorten(id, place, distance / space.scale) * space.scale)
    };
    let [positions, normals] = &original.poses[0];
    let rest = PosedMesh::new(&original.mesh, positions, normals);
    let mut collapser =
        Collapser::new(&mut patch, mesh, shapes, attributes, &space, (&rest, &shorten));
    collapser.mark(locked, &features.rough);
    let mut collapsed = collapser.run(&features.edges, goal)?;

    foliage.iter().for_each(|foliage| foliage.restore(&mut patch, &space, &mut collapsed));
    if poses.is_empty() {
        wedges::weld_coincident(&mut patch, prepared, &mut collapsed, locked);
    }
    clearance::keep(&mut patch, &original, &mut collapsed, &space, locked);
    wedges::tidy(&mut patch, prepared, locked);
    let mut fit = original
        .shading
        .as_ref()
        .zip(Shading::new(
            &patch,
            &collapsed.mesh,
            &collapsed.shapes[0].positions,
            &prepared.layout,
        ))
        .map(NormalFit::new);
    let bounds: Vec<f32> = patch.points.iter().map(|point| point.error * space.scale).collect();
    let deviation = measure(&original, &collapsed, &bounds, &shorten, fit.as_mut());
    fit.into_iter().for_each(|fit| fit.apply(&mut patch, &prepared.layout, locked));
    patch
        .points
        .iter_mut()
        .zip(deviation.bounds())
        .for_each(|(point, bound)| point.error = bound / space.scale);
    let errors = Errors {
        geometric: deviation.geometric_error() / space.scale,
        visual: collapsed.visual_error / space.scale,
    };
    Some(Simplified { patch, errors, outliers: deviation.outliers() })
}

fn measure<'a>(
    original: &Original,
    collapsed: &'a Collapsed,
    bounds: &'a [f32],
    shorten: Shorten,
    mut fit: Option<&mut NormalFit>,
) -> Deviation<'a> {
    let mut deviation = Deviation::new(bounds, &collapsed.survivors);
    deviation.add_shifts(&collapsed.shifts);
    for change in original.changes(collapsed) {
        // Normals are fitted in the rest pose, which comes first.
        let mut fit = fit.take();
        deviation.add(&change, shorten, |sample| fit.iter_mut().for_each(|fit| fit.add(sample)));
        deviation.add_lines(&change, &original.lines);
    }
    deviation
}
