//! Skin weights, in the one form that later stages rely on.

use gltf::json::mesh::Semantic;
use nanomesh_format::page::{Influence, Influences, MAX_INFLUENCES};
use rayon::prelude::*;

use super::primitive::{Attributes, VERTICES_PER_TASK};
use crate::import::error::Result;

pub(super) fn read(attributes: &Attributes) -> Result<Vec<Influences>> {
    let rows = &attributes.rows;
    let mut sets = Vec::new();
    for set in 0.. {
        let pair =
            attributes.get(Semantic::Joints(set))?.zip(attributes.get(Semantic::Weights(set))?);
        let Some((joints, weights)) = pair else { break };
        sets.push((joints.read::<u32, 4>(rows)?, weights.read::<f32, 4>(rows)?));
    }
    attributes.gltf.claim((rows.len() * size_of::<Influences>()) as u64)?;
    let vertices = (0..rows.len()).into_par_iter().with_min_len(VERTICES_PER_TASK);
    let influences = vertices.map_init(Vec::new, |pulls, vertex| {
        pulls.clear();
        pulls.extend(
            sets.iter()
                .flat_map(|(joints, weights)| joints[vertex].into_iter().zip(weights[vertex])),
        );
        normalize(pulls)
    });
    Ok(influences.collect())
}

/// Merges repeated joints, keeps the heaviest, and makes the weights sum to one exactly.
/// A vertex without weight follows the skin's first joint.
fn normalize(pulls: &mut Vec<(u32, f32)>) -> Influences {
    pulls.retain(|&(_, weight)| weight > 0.0 && weight < 1e30);
    pulls.sort_unstable_by_key(|&(joint, weight)| (joint, weight.to_bits()));
    pulls.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
        next.0 == kept.0
    });
    pulls.sort_by(|a, b| b.1.total_cmp(&a.1));
    pulls.truncate(MAX_INFLUENCES);
    let total: f32 = pulls.iter().map(|(_, weight)| weight).sum();
    let mut influences = Influences::default();
    for (influence, &(joint, weight)) in influences.iter_mut().zip(&*pulls) {
        // Rounded down, so that the remainder below keeps the first one the heaviest.
        let weight = (weight / total * f32::from(u16::MAX)) as u16;
        if weight > 0 {
            *influence = Influence { joint: joint.try_into().unwrap_or(u16::MAX), weight };
        }
    }
    influences[0].weight = u16::MAX - influences[1..].iter().map(|other| other.weight).sum::<u16>();
    influences
}
