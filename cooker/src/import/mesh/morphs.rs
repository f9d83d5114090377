//! Morph targets: the deltas that a file gives, and those of the tangents that it does not.

use glam::{Mat3, Vec3, Vec4};
use gltf::json::mesh::Semantic;
use gltf::json::validation::Checked::Valid;
use nanomesh_format::page::Morphed;
use rayon::prelude::*;

use super::primitive::{Attributes, coordinates, vectors, without_garbage};
use crate::import::error::Result;
use crate::import::file::json::Accessors;
use crate::source::{Morph, Primitive};

/// The sine of 3°. A tangent that twists by less bends no bump visibly, and is not worth its words.
const LEAST_TWIST: f32 = 0.05;

/// A target changes only the streams that `base` has. `uv_sets` are the glTF's numbers of its UVs.
pub(super) fn read(
    Attributes { gltf, rows, .. }: &Attributes,
    target: &Accessors,
    base: &Primitive,
    uv_sets: [Option<u32>; 2],
) -> Result<Morph> {
    let accessor = |semantic, base_length: usize| {
        let id = target.get(&Valid(semantic)).filter(|_| base_length > 0);
        id.map(|id| gltf.accessor(id.value())).transpose()
    };
    let mut morph = Morph::default();
    if let Some(positions) = accessor(Semantic::Positions, base.positions.len())? {
        morph.positions = coordinates(&positions, rows, &base.triangles)?;
    }
    if let Some(normals) = accessor(Semantic::Normals, base.normals.len())? {
        morph.normals = vectors(without_garbage::<3>(normals.read(rows)?));
    }
    let [tangents, colors, uvs] = &mut morph.attributes;
    if let Some(given) = accessor(Semantic::Tangents, base.tangents.len())? {
        let deltas = without_garbage::<3>(given.read(rows)?).into_iter();
        tangents.extend(deltas.map(|delta| Vec3::from(delta).extend(0.0)));
    }
    if let Some(mut given) = accessor(Semantic::Colors(0), base.colors.len())? {
        given.normalized = true;
        colors.extend(without_garbage::<4>(given.read(rows)?).into_iter().map(Vec4::from));
    }
    for (place, set) in uv_sets.into_iter().enumerate() {
        let given = set.map(|set| accessor(Semantic::TexCoords(set), base.uvs[place].len()));
        let Some(given) = given.transpose()?.flatten() else { continue };
        uvs.resize(rows.len(), Vec4::ZERO);
        for (both, delta) in uvs.iter_mut().zip(without_garbage::<2>(given.read(rows)?)) {
            both.as_mut()[2 * place..][..2].copy_from_slice(&delta);
        }
    }
    morph.attributes.iter_mut().for_each(forget_if_zero);
    Ok(morph)
}

fn forget_if_zero(deltas: &mut Vec<Vec4>) {
    if deltas.iter().all(|&delta| delta == Vec4::ZERO) {
        *deltas = Vec::new();
    }
}

/// Makes generated tangents turn with their triangles.
pub(super) fn carry_tangents(primitive: &mut Primitive) {
    let carry = |morph| tangent_deltas(primitive, morph);
    let deltas: Vec<_> = primitive.morphs.par_iter().map(carry).collect();
    for (morph, deltas) in primitive.morphs.iter_mut().zip(deltas) {
        morph.attributes[Morphed::Tangent as usize] = deltas;
    }
}

fn tangent_deltas(base: &Primitive, morph: &Morph) -> Vec<Vec4> {
    let mut sums = vec![Vec3::ZERO; morph.positions.len()];
    for triangle in base.triangles.iter().filter(|_| !morph.positions.is_empty()) {
        let corners = triangle.map(|vertex| vertex as usize);
        let morphed = frame(corners.map(|at| base.positions[at] + morph.positions[at]));
        let map = morphed * frame(corners.map(|at| base.positions[at])).inverse();
        for at in corners {
            sums[at] += (map * base.tangents[at].truncate()).normalize_or_zero();
        }
    }
    let delta = |(at, sum): (usize, Vec3)| {
        let normal = base.normals[at] + morph.normals.get(at).copied().unwrap_or_default();
        let tangent = base.tangents[at].truncate();
        // Shading lays a tangent into the plane of the normal, so only a twist there counts.
        let [before, after] = [tangent, sum].map(|it| it.reject_from(normal).normalize_or_zero());
        let twists = sum != Vec3::ZERO && before.distance(after) > LEAST_TWIST;
        if twists { (sum.normalize_or(tangent) - tangent).extend(0.0) } else { Vec4::ZERO }
    };
    let mut deltas = sums.into_iter().enumerate().map(delta).collect();
    forget_if_zero(&mut deltas);
    deltas
}

/// Two edges of a triangle and its unit normal.
fn frame([a, b, c]: [Vec3; 3]) -> Mat3 {
    Mat3::from_cols(b - a, c - a, (b - a).cross(c - a).normalize_or_zero())
}
