//! Groups neighbouring clusters, and finds the points that groups share.

use std::sync::{Mutex, PoisonError};

use glam::Vec3;
use nanomesh_format::{Aabb, BVH_FAN_OUT, MAX_GROUP_CLUSTERS};

use crate::geometry::Partitioner;
use crate::geometry::cluster::{Piece, bisect_points, order_for_tree};

/// The clusters of one level, in groups that are in an order compact in space.
pub(super) struct Partition {
    pub groups: Vec<Vec<Piece>>,
    /// The points that more than one group uses, some of them repeatedly.
    pub shared: Vec<u32>,
}

/// Which clusters meet at which points. It is reused from level to level without being cleared.
pub(super) struct Adjacency {
    /// Per point, the running number of the first cluster that had it, or [`Self::SHARED`] and the
    /// running number of its boundary point. Numbers from earlier levels are stale.
    states: Vec<u32>,
    clusters_before: u32,
    boundary_before: u32,
}

/// The points that several clusters use.
#[derive(Default)]
struct Boundaries {
    ids: Vec<u32>,
    positions: Vec<Vec3>,
    /// Per cluster, indices into the two above.
    of_cluster: Vec<Vec<u32>>,
}

impl Adjacency {
    const SHARED: u32 = 1 << 31;

    pub fn new(points: usize) -> Self {
        Self { states: vec![0; points], clusters_before: 1, boundary_before: 0 }
    }

    /// Makes groups of about `size` clusters.
    pub fn partition(
        &mut self,
        pieces: Vec<Piece>,
        size: usize,
        partitioner: Partitioner,
    ) -> Partition {
        if pieces.len() <= size + size / 3 {
            return Partition { groups: vec![pieces], shared: Vec::new() };
        }
        let boundaries = self.boundaries(&pieces);
        let labels = match partitioner {
            Partitioner::Meshopt => by_meshopt(&pieces, &boundaries, size),
            Partitioner::Metis => by_metis(&pieces, &boundaries, size),
        };
        let mut groups: Vec<Vec<Piece>> = Vec::new();
        let mut open = vec![usize::MAX; pieces.len()];
        let (mut owners, mut shared) = (vec![usize::MAX; boundaries.ids.len()], Vec::new());
        for ((piece, label), boundary) in pieces.into_iter().zip(labels).zip(&boundaries.of_cluster)
        {
            let group = &mut open[label as usize];
            if groups.get(*group).is_none_or(|members| members.len() == MAX_GROUP_CLUSTERS) {
                *group = groups.len();
                groups.push(Vec::with_capacity(size));
            }
            groups[*group].push(piece);
            for &point in boundary {
                let owner = std::mem::replace(&mut owners[point as usize], *group);
                if owner != usize::MAX && owner != *group {
                    shared.push(boundaries.ids[point as usize]);
                }
            }
        }
        Partition { groups: in_spatial_order(groups), shared }
    }

    fn boundaries(&mut self, pieces: &[Piece]) -> Boundaries {
        let of_cluster = pieces.iter().map(|_| Vec::with_capacity(48)).collect();
        let mut boundaries = Boundaries { of_cluster, ..Boundaries::default() };
        for (cluster, piece) in pieces.iter().enumerate() {
            for point in &piece.patch.points {
                let state = &mut self.states[point.id as usize];
                if *state < Self::SHARED && *state >= self.clusters_before {
                    boundaries.of_cluster[(*state - self.clusters_before) as usize]
                        .push(boundaries.ids.len() as u32);
                    *state = Self::SHARED + self.boundary_before + boundaries.ids.len() as u32;
                    boundaries.ids.push(point.id);
                    boundaries.positions.push(point.position);
                }
                match state.checked_sub(Self::SHARED + self.boundary_before) {
                    Some(point) => boundaries.of_cluster[cluster].push(point),
                    None => *state = self.clusters_before + cluster as u32,
                }
            }
        }
        self.clusters_before += pieces.len() as u32;
        self.boundary_before += boundaries.ids.len() as u32;
        boundaries
    }
}

/// meshopt sees only the boundaries, and two corners of each box so loose clusters have a place.
fn by_meshopt(pieces: &[Piece], boundaries: &Boundaries, size: usize) -> Vec<u32> {
    let (mut positions, mut indices) = (boundaries.positions.clone(), Vec::new());
    for (piece, boundary) in pieces.iter().zip(&boundaries.of_cluster) {
        indices.extend(boundary.iter().copied().chain([0, 1].map(|i| positions.len() as u32 + i)));
        positions.extend(piece.bounds.corners());
    }
    let counts: Vec<u32> =
        boundaries.of_cluster.iter().map(|boundary| boundary.len() as u32 + 2).collect();
    let positions =
        meshopt::VertexDataAdapter::new(bytemuck::cast_slice(&positions), size_of::<Vec3>(), 0)
            .expect("the stride is that of the positions");
    let mut labels = vec![0; pieces.len()];
    meshopt::partition_clusters_with_positions(&mut labels, &indices, &counts, &positions, size);
    labels
}

/// Edges weigh the points that two clusters share. A light chain in spatial order joins loose ones.
fn by_metis(pieces: &[Piece], boundaries: &Boundaries, size: usize) -> Vec<u32> {
    // METIS uses the C library's random state and installs signal handlers.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

    let mut order: Vec<usize> = (0..pieces.len()).collect();
    bisect_points(&mut order, 1, |&cluster| pieces[cluster].bounds.center().into());
    let mut links: Vec<(usize, usize)> = order.windows(2).map(|pair| (pair[0], pair[1])).collect();
    let mut last = vec![None; boundaries.ids.len()];
    for (cluster, boundary) in boundaries.of_cluster.iter().enumerate() {
        links.extend(
            boundary
                .iter()
                .filter_map(|&point| Some((last[point as usize].replace(cluster)?, cluster))),
        );
    }
    let mut links: Vec<_> = links.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    links.sort_unstable();
    let edges: Vec<_> =
        links.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as metis::Idx)).collect();
    let starts: Vec<_> =
        (0..=pieces.len()).map(|c| edges.partition_point(|e| e.0.0 < c) as metis::Idx).collect();
    let (targets, weights): (Vec<_>, Vec<_>) =
        edges.iter().map(|&((_, to), weight)| (to as metis::Idx, weight)).unzip();

    let mut labels = vec![0; pieces.len()];
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    metis::Graph::new(1, pieces.len().div_ceil(size) as metis::Idx, &starts, &targets)
        .expect("the graph is well formed")
        .set_adjwgt(&weights)
        .set_option(metis::option::Seed(1))
        .part_recursive(&mut labels)
        .expect("METIS fails on a well-formed graph only when out of memory");
    labels.into_iter().map(|label| label as u32).collect()
}

/// Neighbours in this order share a page and a node of the BVH.
fn in_spatial_order(groups: Vec<Vec<Piece>>) -> Vec<Vec<Piece>> {
    let center = |group: &[Piece]| {
        group.iter().fold(Aabb::EMPTY, |all, piece| all.union(piece.bounds)).center()
    };
    let mut groups: Vec<_> =
        groups.into_iter().map(|group| (center(&group).to_array(), group)).collect();
    order_for_tree(&mut groups, [1, BVH_FAN_OUT], |group| group.0);
    groups.into_iter().map(|group| group.1).collect()
}
