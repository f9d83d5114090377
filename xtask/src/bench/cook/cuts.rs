//! Our cuts and the peer's over a range of thresholds, compared at equal measured distance.

use anyhow::Result;
use glam::{Affine3A, Vec3};
use nanomesh_cooker::internals::SourceGeometry;
use nanomesh_format::{Aabb, GeometryId, Pack, Pose};

use super::peer;
use super::quality::{Quality, Sampled, Triangle, at_rms};
use crate::bench::report::{Target, check, quantile};

/// As shares of the scene's diagonal.
const THRESHOLDS: [f32; 8] = [3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1];

/// Each geometry where the default scene first draws it.
struct Scene(Vec<(GeometryId, Affine3A)>);

impl Scene {
    fn new(pack: &Pack) -> Self {
        let (table, graph) = (pack.table(), &pack.table().graph);
        let placements = graph.placements(0, &Pose::rest(graph).world_from_nodes(graph));
        let mut firsts: Vec<_> = placements
            .iter()
            .map(|p| (table.meshes[p.mesh.index()].geometry, p.world_from_mesh))
            .collect();
        firsts.sort_by_key(|first| first.0);
        firsts.dedup_by_key(|first| first.0);
        Self(firsts)
    }

    /// `cut` gets a geometry and its units per world unit.
    fn sampled(&self, cut: impl Fn(GeometryId, f32) -> Result<Vec<Triangle>>) -> Result<Sampled> {
        let mut triangles = Vec::new();
        for (geometry, world_from_mesh) in &self.0 {
            let scale = world_from_mesh.to_scale_rotation_translation().0.abs().max_element();
            triangles.extend(
                cut(*geometry, scale.recip())?.into_iter().map(|t| t.transformed(world_from_mesh)),
            );
        }
        Ok(Sampled::new(triangles))
    }
}

fn our_cut(pack: &Pack, geometry: GeometryId, error: f32) -> Result<Vec<Triangle>> {
    let cut = pack.cut(geometry, |_, group| group.geometric_error > error)?;
    let triangles = cut.iter().map(|entry| &entry.cluster).flat_map(|cluster| {
        let normal =
            |vertex: u8| cluster.normals.get(usize::from(vertex)).copied().unwrap_or(Vec3::ZERO);
        cluster
            .corners()
            .zip(&cluster.triangles)
            .map(move |(positions, t)| Triangle { positions, normals: t.map(normal) })
    });
    Ok(triangles.collect())
}

/// Ours over the peer's at equal RMS distance, as geometric means over the thresholds.
#[derive(Clone, Copy, Default)]
pub struct Ratios {
    pub triangles: f64,
    pub normal: f64,
}

pub fn compare(pack: &Pack, sources: &[SourceGeometry]) -> Result<Ratios> {
    let scene = Scene::new(pack);
    let inputs: Vec<_> = sources.iter().map(peer::Input::new).collect();
    let built: Vec<_> = inputs.iter().map(peer::Input::build).collect();
    let source = scene.sampled(|geometry, _| Ok(inputs[geometry.index()].source()))?;
    let diagonal = Aabb::around(source.triangles.iter().flat_map(|triangle| triangle.positions))
        .size()
        .length();

    println!(
        "  threshold | ours: triangles      RMS Hausdorff/claimed normal | peer: triangles      RMS Hausdorff/claimed normal"
    );
    let (mut ours, mut theirs): (Vec<(Quality, f64)>, Vec<Quality>) = (Vec::new(), Vec::new());
    for threshold in THRESHOLDS {
        let error = threshold * diagonal;
        let our = source
            .compare(&scene.sampled(|geometry, scale| our_cut(pack, geometry, error * scale))?);
        let their = source.compare(
            &scene
                .sampled(|g, scale| Ok(inputs[g.index()].cut(&built[g.index()], error * scale)))?,
        );
        let ratio = |quality: &Quality| quality.hausdorff / f64::from(error);
        let row = |q: &Quality| {
            format!(
                "{:15} {:8.1e} {:17.2} {:5.1}°",
                q.triangles,
                q.rms / f64::from(diagonal),
                ratio(q),
                q.normal
            )
        };
        println!("  {threshold:9.0e} | {} | {}", row(&our), row(&their));
        // A threshold that is under every error, or past the roots, gives no new cut.
        if our.triangles
            < ours.last().map_or(source.triangles.len() as f64, |last| last.0.triangles)
        {
            ours.push((our, ratio(&our)));
        }
        theirs.push(their);
    }

    let simplified =
        ours.iter().filter(|(our, _)| our.triangles < 0.9 * source.triangles.len() as f64);
    let pairs: Vec<_> =
        simplified.filter_map(|(our, _)| Some((our, at_rms(&theirs, our.rms)?))).collect();
    let mean = |of: fn(&Quality) -> f64| {
        (pairs.iter().map(|(our, their)| (of(our) / of(their)).ln()).sum::<f64>()
            / pairs.len() as f64)
            .exp()
    };
    check(
        "triangles at equal RMS distance, geometric mean",
        mean(|q| q.triangles),
        "×",
        Target::AtMost(0.85),
    );
    check("normal error there", mean(|q| q.normal), "×", Target::AtMost(1.0));
    let ratios = || ours.iter().map(|our| our.1);
    check(
        "Hausdorff distance over the threshold, worst",
        quantile(ratios(), 1.0),
        "",
        Target::AtMost(1.5),
    );
    check(
        "Hausdorff distance over the threshold, median",
        quantile(ratios(), 0.5),
        "",
        Target::AtLeast(0.5),
    );
    Ok(Ratios { triangles: mean(|q| q.triangles), normal: mean(|q| q.normal) })
}
