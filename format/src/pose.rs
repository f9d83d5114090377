//! Sampling clips and placing nodes.

use glam::{Affine3A, Quat, Vec3, Vec4};

use crate::{
    Channel, Clip, Interpolation, MeshId, NodeId, Property, SceneGraph, Skin, SkinId, Transform,
};

/// The local transform, morph weights and visibility of every node of a graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    /// Per node, relative to its parent.
    pub transforms: Vec<Transform>,
    /// Per node, the weight of each morph target.
    pub weights: Vec<Vec<f32>>,
    /// Per node, whether it hides its mesh and light, and those of its descendants.
    pub hidden: Vec<bool>,
}

/// One drawing of a mesh.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The node that draws it.
    pub node: NodeId,
    /// The mesh.
    pub mesh: MeshId,
    /// The skin that deforms it.
    pub skin: Option<SkinId>,
    /// Applies after skinning, and so leaves out the node's own transform where there is a skin.
    pub world_from_mesh: Affine3A,
}

impl Pose {
    /// The default pose.
    pub fn rest(graph: &SceneGraph) -> Self {
        Self {
            transforms: graph.nodes.iter().map(|node| node.transform).collect(),
            weights: graph.nodes.iter().map(|node| node.weights.to_vec()).collect(),
            hidden: graph.nodes.iter().map(|node| node.hidden).collect(),
        }
    }

    /// Sets what `clip` moves to its value at `time` seconds, clamped to the keyframes.
    pub fn sample(&mut self, clip: &Clip, time: f32) {
        for channel in clip.channels.iter() {
            let transform = &mut self.transforms[channel.node.index()];
            let value = match channel.property {
                Property::Translation => transform.translation.as_mut_slice(),
                Property::Rotation => &mut transform.rotation,
                Property::Scale => &mut transform.scale,
                Property::Weights => &mut self.weights[channel.node.index()],
                Property::Visible => {
                    let mut visible = [0.0];
                    sample(channel, time, &mut visible);
                    self.hidden[channel.node.index()] = visible == [0.0];
                    continue;
                }
            };
            sample(channel, time, value);
        }
    }

    /// Moves this pose towards `other`, all the way at a `share` of one.
    pub fn blend(&mut self, other: &Self, share: f32) {
        let mix = |a: [f32; 3], b: [f32; 3]| Vec3::from(a).lerp(b.into(), share).into();
        for (a, b) in self.transforms.iter_mut().zip(&other.transforms) {
            a.translation = mix(a.translation, b.translation);
            a.rotation = slerp(a.rotation.into(), b.rotation.into(), share).into();
            a.scale = mix(a.scale, b.scale);
        }
        for (a, b) in self.weights.iter_mut().flatten().zip(other.weights.iter().flatten()) {
            *a += (b - *a) * share;
        }
        if share >= 0.5 {
            self.hidden.clone_from(&other.hidden);
        }
    }

    /// The transform of every node.
    pub fn world_from_nodes(&self, graph: &SceneGraph) -> Vec<Affine3A> {
        let mut world = Vec::with_capacity(graph.nodes.len());
        self.place_nodes(graph, &mut world);
        world
    }

    /// Like [`world_from_nodes`](Self::world_from_nodes), into a vector that is used again.
    pub fn place_nodes(&self, graph: &SceneGraph, world: &mut Vec<Affine3A>) {
        world.clear();
        for (node, &transform) in graph.nodes.iter().zip(&self.transforms) {
            let local = node.parent_from_node(transform);
            world.push(node.parent.as_ref().map_or(local, |parent| world[parent.index()] * local));
        }
    }
}

impl Skin {
    /// The skinning matrix of each joint, from [`Pose::world_from_nodes`].
    pub fn world_from_mesh(&self, world_from_nodes: &[Affine3A]) -> impl Iterator<Item = Affine3A> {
        (self.joints.iter())
            .map(|j| world_from_nodes[j.node.index()] * Affine3A::from(j.joint_from_mesh))
    }
}

impl SceneGraph {
    /// Every drawing of a mesh in a scene that is not hidden by default, from
    /// [`Pose::world_from_nodes`].
    pub fn placements(&self, scene: usize, world_from_nodes: &[Affine3A]) -> Vec<Placement> {
        self.placements_of(&self.visible_nodes(scene), world_from_nodes)
    }

    /// The same for any `nodes`.
    pub fn placements_of(&self, nodes: &[NodeId], world_from_nodes: &[Affine3A]) -> Vec<Placement> {
        let mut placements = Vec::new();
        for &id in nodes {
            let node = &self.nodes[id.index()];
            let Some(&mesh) = node.mesh.as_ref() else { continue };
            let skin = node.skin.as_ref().copied();
            let base =
                if skin.is_some() { Affine3A::IDENTITY } else { world_from_nodes[id.index()] };
            let at = |world_from_mesh| Placement { node: id, mesh, skin, world_from_mesh };
            if node.instances.is_empty() {
                placements.push(at(base));
            }
            placements.extend(node.instances.iter().map(|&local| at(base * Affine3A::from(local))));
        }
        placements
    }
}

fn sample(channel: &Channel, time: f32, value: &mut [f32]) {
    let (times, values, width) = (&*channel.times, &*channel.values, value.len());
    let passed = keys_passed(times, time);
    let (before, after) = (passed.saturating_sub(1), passed.min(times.len() - 1));
    let span = times[after] - times[before];
    let t = if span > 0.0 { (time - times[before]) / span } else { 0.0 };
    let key = |index: usize| &values[index * width..][..width];
    let rotation = channel.property == Property::Rotation;
    match channel.interpolation {
        Interpolation::Step => value.copy_from_slice(key(before)),
        Interpolation::Linear if rotation => {
            let [from, to] = [before, after].map(|index| Vec4::from_slice(key(index)));
            return slerp(from, to, t).write_to_slice(value);
        }
        Interpolation::Linear => {
            for ((value, from), to) in value.iter_mut().zip(key(before)).zip(key(after)) {
                *value = from + (to - from) * t;
            }
        }
        Interpolation::CubicSpline => {
            let ease = t * t * (3.0 - 2.0 * t);
            let terms = [
                (1.0 - ease, key(3 * before + 1)),
                (span * t * (1.0 - t) * (1.0 - t), key(3 * before + 2)),
                (span * t * t * (t - 1.0), key(3 * after)),
                (ease, key(3 * after + 1)),
            ];
            for (index, value) in value.iter_mut().enumerate() {
                *value = terms.iter().map(|(weight, key)| weight * key[index]).sum();
            }
        }
    }
    if rotation {
        unit(Vec4::from_slice(value)).write_to_slice(value);
    }
}

/// Most clips are baked at a fixed rate, so a guess saves the search.
fn keys_passed(times: &[f32], time: f32) -> usize {
    let (first, last) = (times[0], times[times.len() - 1]);
    let guess = ((time - first) / (last - first) * (times.len() - 1) as f32) as u32 as usize;
    match times.get(guess..guess.saturating_add(2)) {
        Some(&[before, after]) if before <= time && time < after => guess + 1,
        _ => times.partition_point(|&key| key <= time),
    }
}

/// The rotation between two keys, as clips are sampled.
///
/// Between keys under 36° apart, a lerp whose share is corrected to second order is within 10⁻⁵ of
/// the arc, and needs no trigonometry. Rounded keys are nearly unit, and one Newton step mends them.
#[inline(always)]
pub fn slerp(from: Vec4, to: Vec4, share: f32) -> Quat {
    let excess = |key: Vec4| key.length_squared() - 1.0;
    let (cosine, excesses) = (from.dot(to), [excess(from), excess(to)]);
    if cosine.abs() > 0.95 && excesses[0].abs().max(excesses[1].abs()) < 2e-3 {
        let (from, to) = (from * (1.0 - 0.5 * excesses[0]), to * (1.0 - 0.5 * excesses[1]));
        let bend = (1.0 - cosine.abs()) / 3.0 * share * (1.0 - share) * (1.0 - 2.0 * share);
        return unit(from.lerp(to * cosine.signum(), share + bend));
    }
    unit(unit(from).slerp(unit(to), share).into())
}

fn unit(xyzw: Vec4) -> Quat {
    xyzw.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}

/// At least the most that `map` stretches any length, and just that unless it shears: Gershgorin's
/// bound on the largest eigenvalue of `MᵀM`.
pub fn stretch(map: &Affine3A) -> f32 {
    ((map.matrix3.transpose() * map.matrix3).abs() * glam::Vec3A::ONE).max_element().sqrt()
}

/// Whether skinning matrices turn their mesh inside out, as they do under a mirrored root. A mesh has
/// one winding, so where they disagree most of them decide.
pub fn mirrors(joints: &[Affine3A]) -> bool {
    let determinants = joints.iter().map(|joint| joint.matrix3.determinant());
    determinants.map(|it| i32::from(it < 0.0) - i32::from(it > 0.0)).sum::<i32>() > 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_slerp_stays_on_the_arc() {
        let from = Quat::from_rotation_x(1.0);
        for (degrees, tenth) in
            (1..60).flat_map(|degrees| (0..=10).map(move |tenth| (degrees, tenth)))
        {
            let (angle, share) = ((degrees as f32).to_radians(), tenth as f32 / 10.0);
            let found = slerp(from.into(), (-from * Quat::from_rotation_y(angle)).into(), share);
            assert!(
                found.abs_diff_eq(from * Quat::from_rotation_y(angle * share), 1e-5),
                "{degrees} {share}"
            );
        }
    }
}
