//! Levels of voxels as a geometry, which then streams and is culled like any other.
//!
//! All groups share one sphere, so a view draws one whole level. The groups of a level wait for one
//! another, and the next level names the one that arrives last as its finer group.

use glam::Vec3;
use nanomesh_format::owned::Geometry;
use nanomesh_format::page::{MAX_TRIANGLES, PageEncoder, Voxel, VoxelCluster};
use nanomesh_format::{Aabb, Cone, Group, Level, Outcome, PageId, Sphere};

use super::cover::STEPS_PER_WIDTH;
use crate::geometry::{Contents, Hierarchy, build_bvh};

/// The clusters of a group, which fill about one page.
const GROUP_CLUSTERS: usize = (1 << 15) / (MAX_TRIANGLES * (Voxel::WORDS + 1));

/// A level in the subject's units.
pub(super) struct Clustered {
    pub width: f32,
    pub clusters: Vec<(Vec<Voxel>, Cone)>,
}

impl Clustered {
    pub fn voxels(&self) -> f64 {
        self.clusters.iter().map(|(voxels, _)| voxels.len() as f64).sum()
    }
}

/// `levels` come finest first, and `errors` has that of each in the space of `bounds`.
pub(super) fn build(
    levels: Vec<Clustered>,
    errors: &[f32],
    bounds: Aabb,
    joints: usize,
) -> Hierarchy {
    let (origin, diagonal) = (Vec3::from(bounds.min), bounds.size().length());
    let sphere = Sphere { center: bounds.center().into(), radius: diagonal / 2.0 };
    let mut geometry = Geometry { joint_bounds: vec![Aabb::EMPTY; joints], ..Geometry::default() };
    geometry.info.slots = 1;
    let (mut contents, mut finer_group) = (Vec::new(), None);
    for (number, Clustered { width, clusters }) in levels.into_iter().enumerate() {
        let step = width * diagonal / STEPS_PER_WIDTH;
        let place = |(mut voxels, cone): (Vec<Voxel>, Cone)| {
            for voxel in &mut voxels {
                (voxel.position, voxel.radius) =
                    (origin + voxel.position * diagonal, voxel.radius * diagonal);
                if let Some(moved) = geometry.joint_bounds.get_mut(usize::from(voxel.joint)) {
                    *moved = moved.union(Aabb::around([voxel.position]).grown(voxel.radius));
                }
            }
            VoxelCluster { finer_group, step, cone, jointed: joints > 0, voxels }
        };
        let clusters = Vec::from_iter(clusters.into_iter().map(place));
        finer_group = Some(geometry.groups.len() as u32);
        let error = errors.get(number + 1).copied().unwrap_or(f32::INFINITY);
        add_level(&mut geometry, &mut contents, &clusters, sphere, error);
        geometry.levels[number].geometric_error = errors[number];
    }
    geometry.bvh = build_bvh(&geometry.groups);
    Hierarchy { geometry, contents }
}

/// `error` is that of the next level.
fn add_level(
    geometry: &mut Geometry,
    contents: &mut Vec<Contents>,
    clusters: &[VoxelCluster],
    sphere: Sphere,
    error: f32,
) {
    // Every group has the box of the level, so that a view which sees any of them asks for all.
    let bounds = clusters.iter().map(VoxelCluster::bounds).fold(Aabb::EMPTY, Aabb::union);
    let (mut encoder, mut level) = (PageEncoder::default(), Level::default());
    let (root, first) = (error.is_infinite(), contents.len());
    for clusters in clusters.chunks(GROUP_CLUSTERS) {
        clusters.iter().for_each(|cluster| encoder.push_voxels(cluster));
        let encoded = encoder.take();
        level.triangles += clusters.iter().map(|cluster| cluster.voxels.len() as u32).sum::<u32>();
        level.useful_cones +=
            clusters.iter().filter(|cluster| cluster.cone.can_cull()).count() as u32;
        level.clusters += encoded.info.clusters;
        level.gpu_words += encoded.info.words;
        level.groups += 1;
        geometry.groups.push(Group {
            sphere,
            bounds,
            geometric_error: error,
            selection_error: error,
            page: PageId(0),
            first_cluster: geometry.info.clusters,
            first_in_page: 0,
            cluster_count: clusters.len() as u16,
            level: geometry.levels.len() as u16,
            outcome: if root { Outcome::Root } else { Outcome::Merged },
        });
        geometry.info.clusters += encoded.info.clusters;
        let before =
            (contents.len() as u32).checked_sub(1).filter(|_| !root || contents.len() == first);
        contents.push(Contents { clusters: encoded, finer: before.into_iter().collect() });
    }
    geometry.info.bounds = geometry.info.bounds.union(bounds);
    geometry.levels.push(level);
}
