//! Encodes the clusters of a group as soon as they are final, so that their floats can be freed.

use glam::{Vec3, Vec4, Vec4Swizzles};
use nanomesh_format::page::{
    Cluster, ClusterMorph, EncodedClusters, Morphed, PageEncoder, Precision,
};
use nanomesh_format::{Group, Level};

use crate::geometry::cluster::{Patch, Piece, Wedge};
use crate::geometry::prepare::{Grid, Prepared};

/// A simplified cluster's UVs may have a step that slides its texture by this share of its error, ...
const UV_STEP_PER_ERROR: f32 = 0.125;
/// ... and at most this many bits fewer than the source's, which keeps a palette's colours apart.
const MOST_UV_BITS_DROPPED: i32 = 4;

/// Returns the encoded clusters, and what they add to their level's statistics. `groups` are those
/// that they were made from.
pub(super) fn encode(
    prepared: &Prepared,
    pieces: &[Piece],
    groups: &[Group],
) -> (EncodedClusters, Level) {
    let (mut encoder, mut cluster) = (PageEncoder::default(), Cluster::default());
    let mut level = Level { groups: 1, clusters: pieces.len() as u32, ..Level::default() };
    for piece in pieces {
        cluster.finer_group = piece.finer_group;
        fill(&mut cluster, prepared, &piece.patch);
        let error = piece.finer_group.map(|at| groups[at as usize].geometric_error);
        let precision =
            error.map_or(prepared.precision, |it| coarser(prepared.precision, &cluster, it));
        level.useful_cones += u32::from(encoder.push(&cluster, &precision).can_cull());
        level.triangles += cluster.triangles.len() as u32;
        level.vertices += cluster.positions.len() as u32;
    }
    let encoded = encoder.take();
    level.gpu_words = encoded.info.words;
    (encoded, level)
}

/// The precision of a cluster that is `error` from the source.
fn coarser(mut precision: Precision, cluster: &Cluster, error: f32) -> Precision {
    for (uvs, exponent) in cluster.uvs.iter().zip(&mut precision.uv_exponents) {
        let (mut change, mut length) = (0.0, f32::MIN_POSITIVE);
        for &[a, b, _] in cluster.triangles.iter().step_by(4).filter(|_| !uvs.is_empty()) {
            change += uvs[usize::from(a)].distance(uvs[usize::from(b)]);
            length += cluster.positions[usize::from(a)].distance(cluster.positions[usize::from(b)]);
        }
        let fitted = Grid::within(UV_STEP_PER_ERROR * error * (change / length));
        *exponent = fitted.0.clamp(*exponent, *exponent + MOST_UV_BITS_DROPPED);
    }
    precision
}

fn refill<T>(stream: &mut Vec<T>, values: Option<impl Iterator<Item = T>>) {
    stream.clear();
    if let Some(values) = values {
        stream.extend(values);
    }
}

fn fill(cluster: &mut Cluster, prepared: &Prepared, patch: &Patch<u8>) {
    let Prepared { source, layout, .. } = prepared;
    let kind = &prepared.kinds[patch.wedges[0].kind as usize];
    let points = || patch.wedges.iter().map(|wedge| patch.points[wedge.point as usize]);
    let attribute = |attribute: Option<usize>, present: bool| {
        attribute.filter(|_| present).map(|attribute| {
            patch.values.chunks_exact(layout.count).map(move |values| values[attribute])
        })
    };
    cluster.slot = kind.slot;
    cluster.triangles.clone_from(&patch.triangles);
    refill(&mut cluster.positions, Some(points().map(|point| point.position)));
    refill(
        &mut cluster.normals,
        attribute(layout.normal, kind.streams.normals).map(|l| l.map(Vec4::truncate)),
    );
    refill(&mut cluster.uvs[0], attribute(layout.uv, kind.streams.uvs[0]).map(|l| l.map(Vec4::xy)));
    refill(&mut cluster.uvs[1], attribute(layout.uv, kind.streams.uvs[1]).map(|l| l.map(Vec4::zw)));
    refill(&mut cluster.colors, attribute(layout.color, kind.streams.colors));
    let tangents = patch.wedges.iter().map(|wedge| source.tangent(wedge.source));
    refill(&mut cluster.tangents, kind.streams.tangents.then_some(tangents));
    let influences = points().map(|point| source.influences(point.id).copied().unwrap_or_default());
    refill(&mut cluster.influences, source.influences(patch.points[0].id).map(|_| influences));
    refill(
        &mut cluster.morphs,
        Some((0..source.morph_targets).filter_map(|target| morph(prepared, patch, target))),
    );
}

/// What a target does to the cluster, unless nothing.
fn morph(prepared: &Prepared, patch: &Patch<u8>, target: usize) -> Option<ClusterMorph> {
    let delta = |vertex: u32, normal: bool| {
        let (primitive, index) = prepared.source.vertex(vertex);
        let stream = primitive
            .morphs
            .get(target)
            .map(|morph| if normal { &morph.normals } else { &morph.positions });
        stream.and_then(|stream| stream.get(index)).copied().unwrap_or_default()
    };
    let deltas = (patch.wedges.iter())
        .map(|w| [delta(patch.points[w.point as usize].id, false), delta(w.source, true)]);
    let attributes = Morphed::ALL.map(|attribute| {
        let change = |wedge: &Wedge| {
            let (primitive, index) = prepared.source.vertex(wedge.source);
            let stream = primitive.morphs.get(target).map(|it| &it.attributes[attribute as usize]);
            stream.and_then(|stream| stream.get(index)).copied().unwrap_or_default()
        };
        let changes = patch.wedges.iter().map(change);
        if changes.clone().any(|it| it != Vec4::ZERO) { changes.collect() } else { Vec::new() }
    });
    let changes = deltas.clone().any(|deltas| deltas != [Vec3::ZERO; 2])
        || attributes.iter().any(|changes| !changes.is_empty());
    changes.then(|| ClusterMorph { target: target as u32, deltas: deltas.collect(), attributes })
}
