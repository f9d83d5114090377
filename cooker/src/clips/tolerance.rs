//! How far each channel may be off, so that no vertex is off by more than its share of the model.
//!
//! An error at a node moves all that the node carries, by at most its *reach* times the angle. Errors
//! down a chain of nodes add up at worst, so the channels of the longest chain share the budget.

use glam::{Affine3A, Vec3};
use nanomesh_format::owned::{Channel, Node};
use nanomesh_format::{Interpolation, Joint, Property, stretch};
use rustc_hash::FxHashMap;

use crate::source::{Primitive, Source};

/// No vertex moves by more than this share of its model's size, in any pose of any clip.
const ERROR: f32 = 1e-4;
/// No component is off by more than this, however little it carries: hosts attach things to joints.
const MOST: f32 = 5e-4;

/// What is known of a node, through all clips.
#[derive(Clone, Copy, Default)]
struct Bounds {
    /// The most that it is moved from its parent, and that it scales.
    offset: f32,
    scale: f32,
    /// The farthest vertex that it carries, in its own space.
    reach: f32,
    /// The most that its morph targets move a vertex by, all at weight one, in world units.
    morph_reach: f32,
    /// A bit for each property that a channel sets.
    animated: u8,
    /// The channels on the longest chain down from it, its own included.
    below: u32,
    /// It carries a camera or a light, which show an error however far away.
    is_exact: bool,
}

/// Per node and property, the distance that a value may be off by.
pub(super) struct Tolerances(Vec<[f32; 4]>);

impl Tolerances {
    pub fn new(source: &Source) -> Self {
        let nodes = &source.table.graph.nodes;
        let bounds = bounds(source);
        let scenes = source.table.graph.scenes.iter().filter(|scene| !scene.bounds.is_empty());
        let scene_size = scenes.map(|scene| scene.bounds.size().length()).fold(f32::MAX, f32::min);
        // Per node: the scale of its space, the channels above it, and the size of its model.
        let mut chains: Vec<(f32, u32, Option<f32>)> = Vec::with_capacity(nodes.len());
        let mut tolerances = Vec::with_capacity(nodes.len());
        for (node, own) in nodes.iter().zip(&bounds) {
            let (outer, above, size) = node.parent.map_or((1.0, 0, None), |it| chains[it.index()]);
            let (scale, count) = (outer * own.scale, (own.animated & 7).count_ones());
            // A prop that moves in a large scene is a model by itself.
            let own_size = (2.0 * scale * own.reach).min(scene_size);
            let size = size.or((count > 0).then_some(own_size));
            chains.push((scale, above + count, size));
            // One share is left for morphs.
            let budget = ERROR * size.unwrap_or(own_size) / (above + own.below + 1) as f32;
            let budget = if own.is_exact { 0.0 } else { budget };
            let within = |lever: f32| if budget > 0.0 { budget / lever } else { 0.0 };
            tolerances.push([
                within(outer).min(f32::MAX),
                // A quaternion turns by twice the distance that it moves.
                within(2.0 * scale * own.reach).min(MOST),
                within(outer * own.reach).min(MOST * own.scale),
                0.0,
            ]);
        }
        // A skinned mesh may hang on any chain.
        let longest = bounds.iter().map(|own| own.below).max().unwrap_or(0);
        for (tolerances, own) in tolerances.iter_mut().zip(&bounds) {
            let budget = ERROR * scene_size / (longest + 1) as f32;
            tolerances[Property::Weights as usize] = (budget / own.morph_reach).min(MOST);
        }
        Self(tolerances)
    }

    /// Zero for visibility.
    pub fn of(&self, channel: &Channel) -> f32 {
        *self.0[channel.node.index()].get(channel.property as usize).unwrap_or(&0.0)
    }
}

fn bounds(source: &Source) -> Vec<Bounds> {
    let graph = &source.table.graph;
    let mut bounds = Vec::from_iter(graph.nodes.iter().map(at_rest));
    for channel in graph.clips.iter().flat_map(|clip| &clip.channels) {
        let own = &mut bounds[channel.node.index()];
        own.animated |= 1 << channel.property as u32;
        match channel.property {
            Property::Translation => own.offset = own.offset.max(largest(channel, Vec3::length)),
            Property::Scale => {
                own.scale = own.scale.max(largest(channel, |s| s.abs().max_element()))
            }
            Property::Rotation | Property::Weights | Property::Visible => {}
        }
    }
    let mut scales: Vec<f32> = Vec::with_capacity(bounds.len());
    for (node, own) in graph.nodes.iter().zip(&bounds) {
        scales.push(own.scale * node.parent.map_or(1.0, |parent| scales[parent.index()]));
    }
    carry_meshes(source, &scales, &mut bounds);
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        bounds[index].below += (bounds[index].animated & 7).count_ones();
        let (own, Some(parent)) = (bounds[index], node.parent) else { continue };
        let parent = &mut bounds[parent.index()];
        parent.reach = parent.reach.max(own.offset + own.scale * own.reach);
        (parent.below, parent.is_exact) =
            (parent.below.max(own.below), parent.is_exact | own.is_exact);
    }
    bounds
}

fn at_rest(node: &Node) -> Bounds {
    let local = node.matrix.map_or(node.transform.into(), Affine3A::from);
    Bounds {
        offset: local.translation.length(),
        scale: stretch(&local),
        is_exact: node.camera.is_some() || node.light.is_some(),
        ..Bounds::default()
    }
}

/// The largest `size` of a channel of vectors. A spline overshoots by under a third of a tangent
/// times its span.
fn largest(channel: &Channel, size: fn(Vec3) -> f32) -> f32 {
    let sizes = channel.values.as_chunks().0.iter().map(|&value| size(value.into()));
    if channel.interpolation != Interpolation::CubicSpline {
        return sizes.fold(0.0, f32::max);
    }
    let most = |part: usize| sizes.clone().skip(part).step_by(3).fold(0.0, f32::max);
    most(1) + super::keys::longest_span(channel) * most(0).max(most(2)) / 3.0
}

/// Sets the reach of each node to its own vertices. `scales` are those of the nodes' spaces.
fn carry_meshes(source: &Source, scales: &[f32], bounds: &mut [Bounds]) {
    let Source { table, geometries, .. } = source;
    let longest =
        |stream: &[Vec3]| stream.iter().map(|v| v.length_squared()).fold(0.0, f32::max).sqrt();
    let morphs =
        |part: &Primitive| part.morphs.iter().map(|it| longest(&it.positions)).sum::<f32>();
    let reaches = Vec::from_iter(geometries.iter().map(|geometry| {
        let parts = geometry.primitives.iter().map(|part| [longest(&part.positions), morphs(part)]);
        parts.fold([0.0f32; 2], |[a, b], [c, d]| [a.max(c), b.max(d)])
    }));
    let mut seen = FxHashMap::default();
    for (index, node) in table.graph.nodes.iter().enumerate() {
        let Some(geometry) = node.mesh.map(|mesh| table.meshes[mesh.index()].geometry) else {
            continue;
        };
        let [rigid, morph] = reaches[geometry.index()];
        let Some(skin) = node.skin else {
            let places = node.instances.iter().map(|&instance| Affine3A::from(instance));
            let [offset, scale] = places.fold([0.0f32, 1.0], |[offset, scale], place| {
                [offset.max(place.translation.length()), scale.max(stretch(&place))]
            });
            bounds[index].reach = bounds[index].reach.max(offset + scale * (rigid + morph));
            bounds[index].morph_reach = scales[index] * scale * morph;
            continue;
        };
        let scale = *seen.entry((geometry, skin)).or_insert_with(|| {
            let joints = &table.graph.skins[skin.index()].joints;
            let maps = Vec::from_iter(joints.iter().map(|it| Affine3A::from(it.joint_from_mesh)));
            let mut reaches = vec![0.0f32; joints.len()];
            for part in &geometries[geometry.index()].primitives {
                for (&position, influences) in part.positions.iter().zip(&part.influences) {
                    for joint in influences.iter().filter(|it| it.weight > 0).map(|it| it.joint) {
                        let Some(map) = maps.get(usize::from(joint)) else { continue };
                        let reach = &mut reaches[usize::from(joint)];
                        *reach = reach.max(map.transform_point3(position).length());
                    }
                }
            }
            let carry = |((joint, map), reach): ((&Joint, _), f32)| {
                let own = &mut bounds[joint.node.index()];
                own.reach = own.reach.max(reach + stretch(map) * morph);
                scales[joint.node.index()] * stretch(map)
            };
            joints.iter().zip(&maps).zip(reaches).map(carry).fold(0.0, f32::max)
        });
        bounds[index].morph_reach = scale * morph;
    }
}
