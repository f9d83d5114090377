//! Animation clips, from the asset itself and from other files.

use std::collections::BTreeMap;
use std::path::Path;

use gltf::json::animation::{self, Sampler};
use gltf::json::validation::Checked::Valid;
use nanomesh_format::owned::{Channel, Clip, SceneGraph};
use nanomesh_format::{Interpolation, NodeId, Property};
use rustc_hash::FxHashMap;

use super::aims::{self, Aim};
use super::weights;
use crate::import::Warnings;
use crate::import::data::{Gltf, Rows, map_in_order};
use crate::import::error::{Result, Within, check_finite, get, invalid};
use crate::import::file::Reader;
use crate::import::file::json::labels;

/// The clips of `gltf`, for the nodes of `graph` that `target` finds for its node indices.
pub(crate) fn clips(
    gltf: &Gltf,
    graph: &SceneGraph,
    target: impl Fn(usize) -> Result<Option<NodeId>> + Sync,
    warnings: &mut Warnings,
) -> Result<Vec<Clip>> {
    let (animations, mut aimed) = (&gltf.json.animations, Vec::new());
    for (index, clip) in animations.iter().enumerate() {
        let mut pairs = Vec::new();
        for json in &clip.channels {
            let aims = aims::of(&json.target, &gltf.json, warnings);
            let aims = aims.within("animation", index, clip.name.as_deref())?;
            pairs.extend(aims.into_iter().map(|aim| (json.sampler, aim)));
        }
        aimed.push(pairs);
    }
    map_in_order(animations, |index, clip| {
        let channels =
            map_in_order(&aimed[index], |_, &(sampler, Aim { node, property, only })| {
                let Some(id) = target(node)? else { return Ok(None) };
                let mut width = graph.nodes[id.index()].weights.len();
                if let Some(only) = only {
                    width =
                        get(&graph.nodes[id.index()].weights, "morph target", only).map(|_| 1)?;
                }
                let sampler = get(&clip.samplers, "sampler", sampler)?;
                Ok(channel(gltf, sampler, id, property, width)?.map(|channel| (only, channel)))
            });
        let channels =
            channels.and_then(|all| join_weights(gltf, graph, all.into_iter().flatten()));
        let channels = channels.within("animation", index, clip.name.as_deref())?;
        let (name, extras) = labels(&clip.name, &clip.extras);
        Ok(Clip { name, extras, channels })
    })
}

/// Makes one channel of those that each set one weight of a node.
fn join_weights(
    gltf: &Gltf,
    graph: &SceneGraph,
    channels: impl Iterator<Item = (Option<usize>, Channel)>,
) -> Result<Vec<Channel>> {
    let (mut whole, mut singles) = (Vec::new(), BTreeMap::<NodeId, Vec<_>>::new());
    for (only, channel) in channels {
        match only {
            Some(target) => singles.entry(channel.node).or_default().push((target, channel)),
            None => whole.push(channel),
        }
    }
    for (node, singles) in singles {
        whole.push(weights::join(gltf, &singles, &graph.nodes[node.index()].weights)?);
    }
    Ok(whole)
}

/// `None` for a channel that sets nothing.
fn channel(
    gltf: &Gltf,
    sampler: &Sampler,
    node: NodeId,
    property: Property,
    morph_targets: usize,
) -> Result<Option<Channel>> {
    let (interpolation, parts) = match sampler.interpolation {
        _ if property == Property::Visible => (Interpolation::Step, 1),
        Valid(animation::Interpolation::Step) => (Interpolation::Step, 1),
        Valid(animation::Interpolation::CubicSpline) => (Interpolation::CubicSpline, 3),
        _ => (Interpolation::Linear, 1),
    };
    let mut times = gltf.accessor(sampler.input.value())?.read_all::<f32, 1>()?.into_flattened();
    let output = gltf.accessor(sampler.output.value())?;
    let keys = times.len() * parts;
    let values = match property {
        Property::Translation | Property::Scale => {
            output.read::<f32, 3>(&Rows::First(keys))?.into_flattened()
        }
        Property::Visible => output.read::<f32, 1>(&Rows::First(keys))?.into_flattened(),
        Property::Rotation => output.read::<f32, 4>(&Rows::First(keys))?.into_flattened(),
        Property::Weights if morph_targets > 0 && output.count != keys * morph_targets => {
            return Err(invalid!(
                "accessor {} does not hold {morph_targets} weights a keyframe",
                output.index
            ));
        }
        Property::Weights => {
            output.read::<f32, 1>(&Rows::First(keys * morph_targets))?.into_flattened()
        }
    };
    check_finite("a keyframe", times.iter().chain(&values))?;
    (1..times.len()).for_each(|key| times[key] = times[key].max(times[key - 1]));
    Ok((!values.is_empty()).then_some(Channel { node, property, interpolation, times, values }))
}

/// Adds the clips of another file, whose nodes are matched by name.
pub(crate) fn add_clips(
    path: &Path,
    reader: &mut Reader,
    graph: &mut SceneGraph,
    warnings: &mut Warnings,
) -> Result<()> {
    let gltf = Gltf::open(path, reader)?;
    let joints = graph.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.node);
    // Of namesakes the last one stays, so this prefers joints, and then the first.
    let candidates = (0..graph.nodes.len() as u32).rev().map(NodeId).chain(joints.rev());
    let by_name: FxHashMap<_, _> =
        candidates.map(|id| (graph.nodes[id.index()].name.as_str(), id)).collect();
    let target = |node| {
        let name =
            get(&gltf.json.nodes, "node", node)?.name.as_deref().filter(|name| !name.is_empty());
        Ok(name.and_then(|name| by_name.get(name).copied()))
    };
    let mut added = clips(&gltf, graph, target, warnings)?;
    let offered: usize = gltf.json.animations.iter().map(|clip| clip.channels.len()).sum();
    let matched: usize = added.iter().map(|clip| clip.channels.len()).sum();
    let file = path.file_name().unwrap_or_default().display();
    if matched < offered || offered == 0 {
        warnings.insert(format!(
            "{matched} of the {offered} animation channels in {file} match a node by name"
        ));
    }
    added.retain(|clip| !clip.channels.is_empty());
    for mut clip in added {
        // Libraries that keep one clip in each file often give them all the same name.
        if clip.name.is_empty() || graph.clips.iter().any(|other| other.name == clip.name) {
            clip.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        graph.clips.push(clip);
    }
    Ok(())
}

/// A node that a clip moves goes by its translation, rotation and scale.
pub(crate) fn release_animated_matrices(graph: &mut SceneGraph) {
    let channels = graph.clips.iter().flat_map(|clip| &clip.channels);
    for channel in channels.filter(|channel| channel.property.moves_node()) {
        graph.nodes[channel.node.index()].matrix = None;
    }
}
