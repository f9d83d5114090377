//! The few poses that stand for all of a geometry's clips while it is simplified.
//!
//! A patch feels only the joints near it, so one pose can bend every joint at once. Pose `k` gives
//! each joint the `k`-th most extreme value that any clip does. The cost of a cook is therefore
//! the same for one clip and for a hundred.

use glam::{Affine3A, Quat, Vec3, Vec3A, Vec4};
use nanomesh_format::page::Influence;
use nanomesh_format::{Channel, Interpolation, NodeId, Pose, Property, SceneGraph};
use rustc_hash::FxHashMap;

use crate::geometry::Weights;
use crate::geometry::cluster::Point;
use crate::geometry::prepare::Source;

const SKIN_POSES: usize = 3;
/// A geometry under many skins is simplified for this many of them.
const MAX_SKINS: usize = 4;
/// Morph poses after the first flip the signs of targets, so that no two cancel in all of them.
const MAX_SIGN_BITS: u32 = 3;
/// The sine and cosine of half of 45°, by which joints bend where no clip says how they will.
const DEFAULT_BEND: (f32, f32) = (0.382_683_43, 0.923_879_5);

/// The points of a patch in one pose, in mesh units.
pub(in crate::geometry) struct Posed {
    pub positions: Vec<Vec3A>,
    pub weight: f32,
}

#[derive(Default)]
pub(in crate::geometry) struct Poses {
    /// Per pose, the skinning matrices.
    joints: Vec<Vec<Affine3A>>,
    /// Per pose, the morph weights.
    morphs: Vec<Vec<f32>>,
}

impl Poses {
    /// The transforms of all nodes in the default pose and then in each extreme one.
    pub fn extremes(graph: &SceneGraph) -> Vec<Vec<Affine3A>> {
        if graph.skins.is_empty() {
            return Vec::new();
        }
        let mut poses = vec![Pose::rest(graph); 1 + SKIN_POSES];
        let mut keys = FxHashMap::<_, Vec<Vec4>>::default();
        let channels = graph.clips.iter().flat_map(|clip| clip.channels.iter());
        for channel in channels.filter(|channel| channel.property.moves_node()) {
            let values = key_values(channel)
                .map(|v| Vec4::new(v[0], v[1], v[2], v.get(3).copied().unwrap_or(0.0)));
            keys.entry((channel.node, channel.property)).or_default().extend(values);
        }
        for (&(node, property), keys) in &keys {
            spread(&mut poses, node, property, keys);
        }
        let still = graph
            .skins
            .iter()
            .filter(|s| s.joints.iter().all(|j| !keys.contains_key(&(j.node, Property::Rotation))));
        for joint in still.flat_map(|skin| skin.joints.iter()) {
            let rest = Quat::from_array(poses[0].transforms[joint.node.index()].rotation);
            for (pose, axis) in poses[1..].iter_mut().zip(Vec3::AXES) {
                let bend = Quat::from_vec4((axis * DEFAULT_BEND.0).extend(DEFAULT_BEND.1));
                pose.transforms[joint.node.index()].rotation = (rest * bend).into();
            }
        }
        poses.iter().map(|pose| pose.world_from_nodes(graph)).collect()
    }

    /// The poses of a geometry with `targets` morph targets, which `nodes` draw.
    pub fn new(
        graph: &SceneGraph,
        extremes: &[Vec<Affine3A>],
        nodes: &[NodeId],
        targets: usize,
    ) -> Self {
        let mut joints = Vec::new();
        for skin in
            super::skins(graph, nodes).iter().take(MAX_SKINS).map(|skin| &graph.skins[skin.index()])
        {
            let size = skin
                .world_from_mesh(&extremes[0])
                .map(|m| m.matrix3.x_axis.length())
                .fold(1e-20, f32::max);
            let unscale = Affine3A::from_scale(Vec3::splat(size.recip()));
            joints.extend(
                extremes[1..]
                    .iter()
                    .map(|pose| skin.world_from_mesh(pose).map(|m| unscale * m).collect()),
            );
        }
        if targets == 0 {
            return Self { joints, morphs: Vec::new() };
        }
        let mut reach = vec![1.0f32; targets];
        let channels = graph.clips.iter().flat_map(|clip| clip.channels.iter());
        let keys = channels
            .filter(|c| c.property == Property::Weights && nodes.contains(&c.node))
            .flat_map(key_values);
        for weights in
            keys.chain(nodes.iter().map(|node| graph.nodes[node.index()].weights.as_slice()))
        {
            reach
                .iter_mut()
                .zip(weights)
                .for_each(|(reach, weight)| *reach = reach.max(weight.abs()));
        }
        let signed = |bit: u32| {
            let flips = |target: usize| ((target ^ target >> MAX_SIGN_BITS) << 1 >> bit) & 1 == 1;
            reach
                .iter()
                .enumerate()
                .map(|(target, &reach)| if flips(target) { -reach } else { reach })
                .collect()
        };
        Self {
            joints,
            morphs: (0..=targets.next_power_of_two().ilog2().min(MAX_SIGN_BITS))
                .map(signed)
                .collect(),
        }
    }

    /// The points in each pose that bends them; none for a patch that only ever moves as a whole.
    pub fn of(&self, source: &Source, points: &[Point], weights: &Weights) -> Vec<Posed> {
        let mut posed = Vec::new();
        let influences = |point: &Point| source.influences(point.id);
        let rigid = |point: &Point| influences(point) == influences(&points[0]);
        if !self.joints.is_empty() && !points.iter().all(rigid) {
            posed.extend(self.joints.iter().map(|joints| {
                let skin = |point: &Point| {
                    influences(point).map_or(Affine3A::IDENTITY, |i| Influence::blend(i, joints))
                };
                let positions =
                    points.iter().map(|point| skin(point).transform_point3a(point.position.into()));
                Posed { positions: positions.collect(), weight: weights.skin }
            }));
        }
        let still = |point: &Point| source.displacements(point.id).all(|delta| delta == Vec3::ZERO);
        if !self.morphs.is_empty() && !points.iter().all(still) {
            posed.extend(self.morphs.iter().map(|morph| {
                let moved = |point: &Point| {
                    source
                        .displacements(point.id)
                        .zip(morph)
                        .map(|(delta, &weight)| delta * weight)
                        .sum::<Vec3>()
                };
                Posed {
                    positions: points
                        .iter()
                        .map(|point| (point.position + moved(point)).into())
                        .collect(),
                    weight: weights.morph,
                }
            }));
        }
        posed.retain(|pose| pose.positions.iter().all(|position| position.is_finite()));
        posed
    }
}

/// The value of each keyframe, without the tangents of a spline.
pub(super) fn key_values(channel: &Channel) -> impl Iterator<Item = &[f32]> {
    let parts = if channel.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
    let width = channel.values.len() / (parts * channel.times.len());
    channel.values.chunks(width.max(1)).skip(parts / 2).step_by(parts)
}

/// Gives each pose after the first the key that is farthest from those of the poses before it.
fn spread(poses: &mut [Pose], node: NodeId, property: Property, keys: &[Vec4]) {
    let mut gaps = vec![f32::INFINITY; keys.len()];
    let mut chosen = None;
    for pose in poses {
        let transform = &mut pose.transforms[node.index()];
        let value = match property {
            Property::Rotation => transform.rotation.as_mut_slice(),
            Property::Scale => &mut transform.scale,
            _ => &mut transform.translation,
        };
        if let Some(key) = chosen {
            let key =
                if property == Property::Rotation { Vec4::normalize_or(key, Vec4::W) } else { key };
            value.copy_from_slice(&key.to_array()[..value.len()]);
        }
        let at = Vec4::new(value[0], value[1], value[2], value.get(3).copied().unwrap_or(0.0));
        let twin = if property == Property::Rotation { -at } else { at };
        for (gap, key) in gaps.iter_mut().zip(keys) {
            *gap = gap.min(key.distance_squared(at)).min(key.distance_squared(twin));
        }
        chosen = keys.iter().zip(&gaps).max_by(|a, b| a.1.total_cmp(b.1)).map(|(&key, _)| key);
    }
}
