//! The tight box of each scene in its default pose.
//!
//! Transforming every vertex of every instance would cost as much as drawing the scene without
//! LODs. Each side of the box is found by branch and bound instead: instances, and runs of triangles
//! within them, are visited only while their own boxes could still push that side out.

use glam::{Affine3A, Vec3};
use nanomesh_format::owned::Table;
use nanomesh_format::{Aabb, Pose, SceneGraph};
use rayon::prelude::*;

use crate::import::error::{Result, invalid};
use crate::source::{Primitive, SourceGeometry};

const RUN_TRIANGLES: usize = 512;

/// Consecutive triangles and their box.
struct Run<'a> {
    bounds: Aabb,
    triangles: &'a [[u32; 3]],
    positions: &'a [Vec3],
}

struct Shape<'a> {
    source: &'a SourceGeometry,
    bounds: Aabb,
    runs: Vec<Run<'a>>,
}

pub(crate) fn measure(table: &mut Table, geometries: &[SourceGeometry]) -> Result<()> {
    let shapes: Vec<_> = geometries.par_iter().map(Shape::new).collect();
    let by_mesh: Vec<_> = table.meshes.iter().map(|mesh| &shapes[mesh.geometry.index()]).collect();
    // The clips have no part in this, and can be large.
    let clips = std::mem::take(&mut table.graph.clips);
    let boxes = table.graph.with_in_place(|graph| {
        let pose = Pose::rest(graph);
        let world_from_nodes = pose.world_from_nodes(graph);
        if let Some(node) = world_from_nodes.iter().position(|matrix| !matrix.is_finite()) {
            return Err(invalid!(
                "the transforms down to node {:?} overflow",
                graph.nodes[node].name
            ));
        }
        let scenes = 0..graph.scenes.len();
        Ok(Vec::from_iter(
            scenes.map(|scene| scene_box(graph, scene, &pose, &world_from_nodes, &by_mesh)),
        ))
    })?;
    table.graph.clips = clips;
    for (scene, bounds) in table.graph.scenes.iter_mut().zip(boxes) {
        if !bounds.is_empty() && !bounds.size().is_finite() {
            return Err(invalid!("its transforms place vertices at infinity"));
        }
        scene.bounds = bounds;
    }
    Ok(())
}

fn scene_box(
    graph: &SceneGraph,
    scene: usize,
    pose: &Pose,
    world_from_nodes: &[Affine3A],
    shapes: &[&Shape],
) -> Aabb {
    let (mut bounds, mut rigid) = (Aabb::EMPTY, Vec::new());
    for placement in graph.placements(scene, world_from_nodes) {
        let (shape, weights) =
            (shapes[placement.mesh.index()], &pose.weights[placement.node.index()]);
        let skin = placement.skin.iter().map(|skin| &graph.skins[skin.index()]);
        let joints: Vec<_> = skin.flat_map(|skin| skin.world_from_mesh(world_from_nodes)).collect();
        if !joints.is_empty() || weights.iter().any(|&weight| weight != 0.0) {
            let deformed =
                |primitive| deformed_box(primitive, weights, &joints, &placement.world_from_mesh);
            bounds = shape.source.primitives.iter().map(deformed).fold(bounds, Aabb::union);
        } else if !shape.runs.is_empty() {
            rigid.push((shape, placement.world_from_mesh));
        }
    }
    if rigid.is_empty() {
        return bounds;
    }
    let max = Vec3::AXES.map(|axis| scene_reach(&rigid, axis));
    let min = Vec3::AXES.map(|axis| 0.0 - scene_reach(&rigid, -axis));
    bounds.union(Aabb { min, max })
}

fn deformed_box(
    primitive: &Primitive,
    weights: &[f32],
    joints: &[Affine3A],
    world_from_mesh: &Affine3A,
) -> Aabb {
    let deform =
        |vertex| world_from_mesh.transform_point3(primitive.posed(vertex, weights, joints));
    let points: Vec<_> =
        (0..primitive.positions.len()).into_par_iter().with_min_len(4096).map(deform).collect();
    runs(&primitive.triangles, &points).iter().map(|run| run.bounds).fold(Aabb::EMPTY, Aabb::union)
}

fn runs<'a>(triangles: &'a [[u32; 3]], positions: &'a [Vec3]) -> Vec<Run<'a>> {
    let run = |triangles| Run {
        bounds: Aabb::around(corners(triangles, positions)),
        triangles,
        positions,
    };
    triangles.par_chunks(RUN_TRIANGLES).with_min_len(16).map(run).collect()
}

fn corners(triangles: &[[u32; 3]], positions: &[Vec3]) -> impl Iterator<Item = Vec3> {
    triangles.as_flattened().iter().map(|&vertex| positions[vertex as usize])
}

impl<'a> Shape<'a> {
    fn new(source: &'a SourceGeometry) -> Self {
        let parts = source.primitives.iter();
        let runs: Vec<_> = parts.flat_map(|part| runs(&part.triangles, &part.positions)).collect();
        Self {
            source,
            bounds: runs.iter().map(|run| run.bounds).fold(Aabb::EMPTY, Aabb::union),
            runs,
        }
    }
}

/// The largest dot product of `direction` with a vertex of the placed shapes.
fn scene_reach(placed: &[(&Shape, Affine3A)], direction: Vec3) -> f32 {
    let in_mesh = |matrix: &Affine3A| {
        (matrix.matrix3.transpose() * direction, direction.dot(matrix.translation.into()))
    };
    let shape_bound = |(shape, matrix): &(&Shape, Affine3A)| {
        let (direction, offset) = in_mesh(matrix);
        box_reach(&shape.bounds, direction) + offset
    };
    greatest(placed, f32::MIN, shape_bound, |(shape, matrix), best| {
        let (direction, offset) = in_mesh(matrix);
        let run_bound = |run: &Run| box_reach(&run.bounds, direction) + offset;
        greatest(&shape.runs, best, run_bound, |run, best| {
            corners(run.triangles, run.positions)
                .map(|point| point.dot(direction) + offset)
                .fold(best, f32::max)
        })
    })
}

fn box_reach(bounds: &Aabb, direction: Vec3) -> f32 {
    let [min, max] = bounds.corners();
    Vec3::select(direction.cmplt(Vec3::ZERO), min, max).dot(direction)
}

/// Raises `best` with each item whose `bound` is above it, the most promising first.
fn greatest<T>(
    items: &[T],
    mut best: f32,
    bound: impl Fn(&T) -> f32,
    raise: impl Fn(&T, f32) -> f32,
) -> f32 {
    let mut open: Vec<_> =
        items.iter().map(|item| (bound(item), item)).filter(|(bound, _)| *bound > best).collect();
    open.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    for (bound, item) in open {
        if bound <= best {
            break;
        }
        best = raise(item, best);
    }
    best
}
