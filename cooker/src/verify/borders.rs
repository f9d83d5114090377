//! Looks for cracks in all cuts, without trying them all. For a closed mesh this is a proof.
//!
//! Any cut is reached by replacing groups with what was made from them, so each replacement must
//! leave its group's border as it is. Only one that moves an open border of the whole mesh may
//! change it, since a hole may then wander anywhere within the group.

use std::hash::{BuildHasher, Hash};

use nanomesh_format::Group;
use nanomesh_format::page::Cluster;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::rules::{Checked, ClusterFacts};

/// The directed edges that have no opposite: the 31-bit hashes of the lesser and the greater end,
/// then a bit for the direction.
pub(super) type Border = Vec<u64>;

fn hash(value: impl Hash) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&FxBuildHasher.hash_one(value).to_le_bytes())
}

pub(super) fn of_cluster(cluster: &Cluster) -> Border {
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
    let points: Vec<u64> = (0..cluster.positions.len()).map(point).collect();
    let edges = cluster.triangles.iter().flat_map(|triangle| {
        let [a, b, c] = triangle.map(|vertex| points[usize::from(vertex)]);
        [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from != to)
    });
    net(edges
        .map(|(from, to)| from.min(to) << 32 | from.max(to) << 1 | u64::from(from < to))
        .collect())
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

pub(super) fn check(groups: &[Group], facts: &[&Vec<ClusterFacts>]) -> Checked {
    let (mut made, mut source) = (vec![Vec::new(); groups.len()], Vec::new());
    for cluster in facts.iter().flat_map(|clusters| clusters.iter()) {
        cluster.finer.map_or(&mut source, |finer| &mut made[finer]).extend(&cluster.border);
    }
    let mut open: FxHashSet<u64> = net(source).into_iter().flat_map(ends).collect();
    for (index, made) in made.into_iter().enumerate().filter(|&(index, _)| !groups[index].is_root())
    {
        let before =
            net(facts[index].iter().flat_map(|cluster| &cluster.border).copied().collect());
        let changes = net(made.into_iter().chain(before.iter().map(|edge| edge ^ 1)).collect());
        let is_open = |&edge: &u64| ends(edge).iter().all(|end| open.contains(end));
        if !changes.is_empty() && !changes.iter().chain(&before).any(is_open) {
            return Err(format!("group {index} opens a crack when it is simplified"));
        }
        open.extend(changes.into_iter().flat_map(ends));
    }
    Ok(())
}

fn ends(edge: u64) -> [u64; 2] {
    [edge >> 32, (edge & 0xffff_ffff) >> 1]
}
