//! The triangles that one group gives to a cut, under a BVH.

use glam::{Affine3A, Vec3};

use super::ray::RaySpace;
use super::{BoxTree, MeshHit, Ray};
use crate::Aabb;
use crate::page::{Cluster, MAX_TRIANGLES};

#[derive(Debug)]
pub(super) struct Patch {
    /// With only what moves or places their triangles.
    clusters: Vec<Cluster>,
    /// Names a triangle by its cluster times [`MAX_TRIANGLES`], plus its index there.
    tree: BoxTree,
}

impl Patch {
    pub fn new(clusters: impl Iterator<Item = Cluster>) -> Self {
        let bare = |Cluster { slot, triangles, positions, influences, morphs, .. }| Cluster {
            slot,
            triangles,
            positions,
            influences,
            morphs,
            ..Cluster::default()
        };
        let clusters = Vec::from_iter(clusters.map(bare));
        let boxes = (0..).step_by(MAX_TRIANGLES).zip(&clusters);
        let boxes = boxes.flat_map(|(first, it)| (first..).zip(it.corners().map(Aabb::around)));
        Self { tree: BoxTree::compact(boxes), clusters }
    }

    /// None where it has no triangles.
    pub fn bounds(&self) -> Option<Aabb> {
        let positions = self.clusters.iter().flat_map(|cluster| &cluster.positions);
        Some(Aabb::around(positions.copied())).filter(|bounds| !bounds.is_empty())
    }

    /// A copy in a pose. Neighbours stay neighbours, so the tree only needs new boxes.
    pub fn posed(&self, weights: &[f32], joints: &[Affine3A]) -> Self {
        let is_on = |target: u32| weights.get(target as usize).is_some_and(|&weight| weight != 0.0);
        let pose = |rest: &Cluster| {
            let mut cluster = Cluster {
                slot: rest.slot,
                triangles: rest.triangles.clone(),
                positions: rest.positions.clone(),
                influences: rest.influences.clone(),
                morphs: rest.morphs.iter().filter(|it| is_on(it.target)).cloned().collect(),
                ..Cluster::default()
            };
            cluster.deform(weights, joints);
            Cluster { influences: Vec::new(), morphs: Vec::new(), ..cluster }
        };
        let (clusters, mut tree) =
            (Vec::from_iter(self.clusters.iter().map(pose)), self.tree.clone());
        tree.refit(|name| Aabb::around(triangle(&clusters, name).1));
        Self { clusters, tree }
    }

    /// The nearest hit on a slot that is accepted. `space` is that of `ray`.
    pub fn cast(
        &self,
        ray: &Ray,
        space: &RaySpace,
        accept: &mut dyn FnMut(u32) -> bool,
    ) -> Option<MeshHit> {
        let mut nearest = None;
        self.tree.cast(ray, |name, limit| {
            let (slot, corners) = triangle(&self.clusters, name);
            let distance = space.distance(corners).filter(|&it| it < limit && accept(slot))?;
            nearest = Some(MeshHit { distance, normal: normal(corners)?, slot });
            Some(distance)
        });
        nearest
    }
}

/// Its slot and corners.
fn triangle(clusters: &[Cluster], name: u32) -> (u32, [Vec3; 3]) {
    let cluster = &clusters[name as usize / MAX_TRIANGLES];
    let vertices = cluster.triangles[name as usize % MAX_TRIANGLES];
    (cluster.slot, vertices.map(|vertex| cluster.positions[usize::from(vertex)]))
}

/// In 64 bits, in which neither a tiny triangle nor a sliver loses its direction.
fn normal(corners: [Vec3; 3]) -> Option<Vec3> {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3());
    Some((b - a).cross(c - a).try_normalize()?.as_vec3())
}
