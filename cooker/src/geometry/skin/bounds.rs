//! Bounds of deforming clusters.
//!
//! In the space of a cluster's main bone a vertex moves by the weighted sum of what the other
//! bones do relative to that one. [`Motion`] bounds each of those over all clips, so a cluster's
//! box follows from one pass over its vertices.

use glam::{Vec3, Vec3A};
use nanomesh_format::owned::{Geometry, SkinBounds};
use nanomesh_format::page::{Cluster, Influence};
use nanomesh_format::{
    Aabb, BoneBounds, Cone, GeometryId, NodeId, Property, SceneGraph, Skin, SkinId, Tightness,
};
use rayon::prelude::*;

use super::motion::{Motion, Ranges, Subject};
use super::poses::key_values;

/// Boxes grow by this share of their distance from the origin, for the rounding of skinning.
const ROUNDING: f32 = 2e-5;

/// Fills the bounds that hold in any pose: a box per joint and the reach of each morph target.
pub(in crate::geometry) fn describe(geometry: &mut Geometry, clusters: &[Cluster], targets: usize) {
    geometry.morph_reach = vec![0.0; targets];
    for morph in clusters.iter().flat_map(|cluster| &cluster.morphs) {
        let reach = &mut geometry.morph_reach[morph.target as usize];
        *reach = morph.deltas.iter().map(|delta| delta[0].length()).fold(*reach, f32::max);
    }
    for (&position, influences) in
        clusters.iter().flat_map(|cluster| cluster.positions.iter().zip(&cluster.influences))
    {
        for influence in influences.iter().take(1).chain(used(&influences[1..])) {
            let (joint, boxes) = (usize::from(influence.joint), &mut geometry.joint_bounds);
            boxes.resize(boxes.len().max(joint + 1), Aabb::EMPTY);
            boxes[joint] = boxes[joint].union(Aabb::new(position, position));
        }
    }
}

/// The bounds of all of a geometry's `clusters` under one skin, where `nodes` draw it.
pub(in crate::geometry) fn main_bone_bounds(
    graph: &SceneGraph,
    (geometry, skin): (GeometryId, SkinId),
    nodes: &[NodeId],
    clusters: &[Cluster],
) -> SkinBounds {
    let vanishing = vanishing_joints(graph, &graph.skins[skin.index()]);
    let joints: Vec<Vec<u16>> =
        clusters.par_iter().map(|cluster| joints_by_weight(cluster, &vanishing)).collect();
    let mut pairs: Vec<[u16; 2]> =
        joints.iter().flat_map(|all| all[1..].iter().map(|&other| [all[0], other])).collect();
    pairs.sort_unstable();
    pairs.dedup();
    let targets = clusters
        .iter()
        .flat_map(|c| &c.morphs)
        .map(|morph| morph.target as usize + 1)
        .max()
        .unwrap_or(0);
    let ranges =
        Subject { graph, skin: &graph.skins[skin.index()], nodes, pairs: &pairs, targets }.ranges();
    let bound = |(cluster, joints): (&Cluster, &Vec<u16>)| {
        BoneSpace { main: joints[0], pairs: &pairs, ranges: &ranges }.bound(cluster)
    };
    let bounds: Vec<BoneBounds> = clusters.par_iter().zip(&joints).map(bound).collect();

    let still = clusters
        .iter()
        .map(|cluster| Aabb::around(cluster.positions.iter().copied()).size().length());
    let mut growth: Vec<f32> = bounds
        .iter()
        .zip(still)
        .map(|(b, still)| b.bounds.size().length() / still)
        .filter(|g| g.is_finite())
        .collect();
    growth.sort_unstable_by(f32::total_cmp);
    let [median, worst] =
        [growth.get(growth.len() / 2), growth.last()].map(|growth| growth.copied().unwrap_or(1.0));
    SkinBounds { geometry, skin, clusters: bounds, tightness: Tightness { median, worst } }
}

fn used(influences: &[Influence]) -> impl Iterator<Item = &Influence> {
    influences.iter().take_while(|influence| influence.weight > 0)
}

/// Per joint, whether a clip scales it to nothing, as is done to hide a part.
fn vanishing_joints(graph: &SceneGraph, skin: &Skin) -> Vec<bool> {
    let flat = |scale: &[f32]| scale.iter().any(|factor| factor.abs() < 1e-6);
    let mut nodes: Vec<bool> = graph.nodes.iter().map(|node| flat(&node.transform.scale)).collect();
    for channel in graph
        .clips
        .iter()
        .flat_map(|clip| clip.channels.iter())
        .filter(|c| c.property == Property::Scale)
    {
        nodes[channel.node.index()] |= key_values(channel).any(flat);
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        nodes[index] |= node.parent.as_ref().is_some_and(|parent| nodes[parent.index()]);
    }
    skin.joints.iter().map(|joint| nodes[joint.node.index()]).collect()
}

/// The cluster's joints, the main one first: the heaviest, unless that vanishes and another does not.
fn joints_by_weight(cluster: &Cluster, vanishing: &[bool]) -> Vec<u16> {
    let mut sums: Vec<(u16, u32)> = Vec::new();
    for influence in cluster.influences.iter().flat_map(|influences| used(influences)) {
        match sums.iter_mut().find(|sum| sum.0 == influence.joint) {
            Some(sum) => sum.1 += u32::from(influence.weight),
            None => sums.push((influence.joint, influence.weight.into())),
        }
    }
    sums.sort_unstable_by_key(|&(joint, weight)| {
        (vanishing[usize::from(joint)], std::cmp::Reverse(weight), joint)
    });
    sums.iter().map(|sum| sum.0).chain(sums.is_empty().then_some(0)).collect()
}

/// The space of one main bone.
struct BoneSpace<'a> {
    main: u16,
    pairs: &'a [[u16; 2]],
    ranges: &'a Ranges,
}

impl BoneSpace<'_> {
    fn motion(&self, joint: u16) -> Option<&Motion> {
        self.pairs.binary_search(&[self.main, joint]).ok().map(|index| &self.ranges.motions[index])
    }

    fn bound(&self, cluster: &Cluster) -> BoneBounds {
        let boxes = (0..cluster.positions.len()).map(|vertex| self.vertex_box(cluster, vertex));
        let bounds = boxes.fold(Aabb::EMPTY, Aabb::union);
        let reach = bounds.corners().map(|corner| corner.abs().max_element());
        BoneBounds {
            bounds: bounds.grown(ROUNDING * reach[0].max(reach[1])),
            cone: self.cone(cluster),
            joint: self.main.into(),
        }
    }

    fn vertex_box(&self, cluster: &Cluster, vertex: usize) -> Aabb {
        let (mut center, mut half) = (Vec3A::from(cluster.positions[vertex]), Vec3A::ZERO);
        for morph in &cluster.morphs {
            let ([low, high], delta) =
                (self.ranges.weights[morph.target as usize], Vec3A::from(morph.deltas[vertex][0]));
            (center, half) =
                (center + delta * (0.5 * (low + high)), half + delta.abs() * (0.5 * (high - low)));
        }
        let (mut moved, mut spread) = (center, half);
        for influence in
            cluster.influences.get(vertex).into_iter().flat_map(|influences| used(influences))
        {
            if let Some([middle, range]) =
                self.motion(influence.joint).map(|motion| motion.displacement(center, half))
            {
                (moved, spread) =
                    (moved + middle * influence.share(), spread + range * influence.share());
            }
        }
        Aabb::new(Vec3::from(moved - spread), Vec3::from(moved + spread))
    }

    /// A triangle whose edges change by at most a share `s` of their length tilts by at most
    /// `asin(s)`.
    fn cone(&self, cluster: &Cluster) -> Cone {
        let mut strain = 0.0f32;
        for triangle in &cluster.triangles {
            strain = strain.max(self.strain(cluster, triangle.map(usize::from)));
            if strain > 0.8 || !cluster.morphs.is_empty() {
                return Cone::OPEN;
            }
        }
        Cone::around(
            &cluster.face_normals().collect::<Vec<_>>(),
            strain / (1.0 - strain * strain).sqrt(),
        )
    }

    /// Bounds that share. It has two parts: the other bones turning the first corner's
    /// surroundings, and the other corners following them more or less than the first does.
    fn strain(&self, cluster: &Cluster, corners: [usize; 3]) -> f32 {
        let Some(first) = cluster.influences.get(corners[0]) else { return 0.0 };
        let turning: f32 =
            used(first).filter_map(|i| Some(self.motion(i.joint)?.stretch * i.share())).sum();
        let [a, b, c] = corners.map(|vertex| Vec3A::from(cluster.positions[vertex]));
        let area = (b - a).cross(c - a).length();
        let following = |vertex: usize, place: Vec3A, opposite: Vec3A| {
            let other = &cluster.influences[vertex];
            let share = |of: &[Influence], joint| {
                used(of).find(|i| i.joint == joint).map_or(0.0, |i| i.share())
            };
            let joints = used(first).chain(used(other).filter(|i| share(first, i.joint) == 0.0));
            let slip = joints.filter_map(|&Influence { joint, .. }| {
                let [middle, range] = self.motion(joint)?.displacement(place, Vec3A::ZERO);
                Some(
                    (share(other, joint) - share(first, joint)).abs()
                        * (middle.abs() + range).length(),
                )
            });
            if other == first {
                0.0
            } else {
                slip.sum::<f32>() * opposite.length() / area.max(f32::MIN_POSITIVE)
            }
        };
        turning + following(corners[1], b, c - a) + following(corners[2], c, b - a)
    }
}
