//! Looks for cracks in all cuts, without trying them all. For a closed mesh this is a proof.
//!
//! Any cut is reached by replacing groups with what was made from them, so each replacement must
//! leave its group's border as it is. Only one that moves an open border of the whole mesh may
//! change it, since a hole may then wander anywhere within the group.

use std::hash::{BuildHasher, Hash};

use glam::Vec3;
use nanomesh_format::page::Cluster;
use nanomesh_format::{Group, Pack, PackError};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::rules::{Checked, ClusterFacts};

/// The directed edges that have no opposite: the 31-bit hashes of the lesser and the greater end,
/// then a bit for the direction.
pub(super) type Border = Vec<u64>;

/// The cosine between normals; looser than the cooker's, which has seen them before rounding.
const BACK_TO_BACK: f32 = -0.9;

fn hash(value: impl Hash) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&FxBuildHasher.hash_one(value).to_le_bytes())
}

/// The hash of each vertex's position and deformation.
fn points(cluster: &Cluster) -> Vec<u64> {
    let point = |vertex: usize| {
        let moves = cluster
            .morphs
            .iter()
            .map(|morph| (morph.target, morph.deltas[vertex][0].to_array().map(f32::to_bits)));
        let morphs =
            moves.filter(|(_, delta)| *delta != [0; 3]).fold(0, |all, morph| all ^ hash(morph));
        let joints = cluster
            .influences
            .get(vertex)
            .into_iter()
            .flatten()
            .filter(|influence| influence.weight > 0);
        let skin = joints.fold(0, |all, influence| all ^ hash(influence));
        hash((cluster.positions[vertex].to_array().map(|c| hash(c.to_bits())), skin, morphs)) >> 33
    };
    (0..cluster.positions.len()).map(point).collect()
}

fn edge(from: u64, to: u64) -> u64 {
    from.min(to) << 32 | from.max(to) << 1 | u64::from(from < to)
}

/// The rims of a geometry's two-sided sheets. The cooker takes those apart, so a rim is an open
/// border of each side, although the two cancel for as long as they stay alike.
#[derive(Default)]
pub(super) struct Rims {
    points: Vec<u64>,
    /// The groups that hold both sides of a rim.
    groups: FxHashSet<usize>,
}

impl Rims {
    pub fn find(pack: &Pack, groups: &[Group]) -> Result<Self, PackError> {
        let (mut found, mut made) = (Self::default(), vec![Vec::new(); groups.len() + 1]);
        let numbered = Vec::from_iter(groups.iter().enumerate());
        for run in numbered.chunk_by(|a, b| a.1.page == b.1.page) {
            let page = pack.read_page(run[0].1.page)?;
            for &(index, group) in run {
                let clusters = Vec::from_iter(group.in_page().map(|at| page.cluster(at)));
                found.groups.extend(folds(&clusters).first().map(|_| index));
                for cluster in clusters {
                    made[cluster.finer_group.map_or(0, |finer| finer as usize + 1)].push(cluster);
                }
            }
        }
        if folds(&made[0]).is_empty() {
            return Ok(Self::default());
        }
        Ok(Self { points: made.iter().flat_map(|clusters| folds(clusters)).collect(), ..found })
    }
}

/// The points of the edges where triangles lie back to back.
fn folds(clusters: &[Cluster]) -> Vec<u64> {
    let mut halves = Vec::new();
    for cluster in clusters {
        let points = points(cluster);
        for (triangle, [p, q, r]) in cluster.triangles.iter().zip(cluster.corners()) {
            let normal = (q - p).as_dvec3().cross((r - p).as_dvec3()).normalize_or_zero().as_vec3();
            let [a, b, c] = triangle.map(|vertex| points[usize::from(vertex)]);
            halves.extend([edge(a, b), edge(b, c), edge(c, a)].map(|edge| (edge, normal)));
        }
    }
    halves.sort_unstable_by_key(|half| half.0);
    let is_fold = |run: &&[(u64, Vec3)]| {
        let (first, last) = (run[0], run[run.len() - 1]);
        let opposes = |half: &(u64, Vec3)| {
            let other = if half.0 == first.0 { last } else { first };
            half.1.dot(other.1) <= BACK_TO_BACK * half.1.length() * other.1.length()
        };
        first.0 != last.0 && run.iter().all(opposes)
    };
    let edges = halves.chunk_by(|a, b| a.0 >> 1 == b.0 >> 1);
    edges.filter(is_fold).flat_map(|run| ends(run[0].0)).collect()
}

pub(super) fn of_cluster(cluster: &Cluster) -> Border {
    let points = points(cluster);
    let edges = cluster.triangles.iter().flat_map(|triangle| {
        let [a, b, c] = triangle.map(|vertex| points[usize::from(vertex)]);
        [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from != to)
    });
    net(edges.map(|(from, to)| edge(from, to)).collect())
}

/// What remains when each edge has cancelled one opposite.
fn net(mut edges: Vec<u64>) -> Border {
    edges.sort_unstable();
    let surplus = |run: &[u64]| {
        let forward = run.iter().filter(|&edge| edge & 1 == 1).count();
        std::iter::repeat_n(
            run[0] & !1 | u64::from(2 * forward > run.len()),
            run.len().abs_diff(2 * forward),
        )
    };
    edges.chunk_by(|a, b| a >> 1 == b >> 1).flat_map(surplus).collect()
}

pub(super) fn check(groups: &[Group], facts: &[&Vec<ClusterFacts>], rims: &Rims) -> Checked {
    let (mut made, mut source) = (vec![Vec::new(); groups.len()], Vec::new());
    for cluster in facts.iter().flat_map(|clusters| clusters.iter()) {
        cluster.finer.map_or(&mut source, |finer| &mut made[finer]).extend(&cluster.border);
    }
    let mut open: FxHashSet<u64> = net(source).into_iter().flat_map(ends).collect();
    open.extend(&rims.points);
    for (index, made) in made.into_iter().enumerate().filter(|&(index, _)| !groups[index].is_root())
    {
        let before =
            net(facts[index].iter().flat_map(|cluster| &cluster.border).copied().collect());
        let changes = net(made.into_iter().chain(before.iter().map(|edge| edge ^ 1)).collect());
        let is_open = |&edge: &u64| ends(edge).iter().all(|end| open.contains(end));
        let may_change = rims.groups.contains(&index) || changes.iter().chain(&before).any(is_open);
        if !changes.is_empty() && !may_change {
            return Err(format!("group {index} opens a crack when it is simplified"));
        }
        open.extend(changes.into_iter().flat_map(ends));
    }
    Ok(())
}

fn ends(edge: u64) -> [u64; 2] {
    [edge >> 32, (edge & 0xffff_ffff) >> 1]
}
