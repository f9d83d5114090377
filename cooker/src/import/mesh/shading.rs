//! Makes normals and tangents usable: unit length where they are given, and computed where not.

use glam::{Vec3, Vec4};
use meshopt::{TangentOptions, generate_tangents};
use rayon::prelude::*;

use super::morphs::carry_tangents;
use super::primitive::VERTICES_PER_TASK;
use crate::import::materials::TangentSpace;
use crate::source::Primitive;

/// `space` is that of the material's normal map, if it has one. A primitive that is shaded flat gets
/// no tangents: shading derives each triangle's, in whatever pose it is.
pub(super) fn complete(primitive: &mut Primitive, space: Option<TangentSpace>) {
    mend_normals(primitive);
    match space.filter(|it| !primitive.uvs[it.uv_set].is_empty() && !primitive.normals.is_empty()) {
        Some(_) if mend_tangents(primitive) => {}
        Some(space) => {
            add_tangents(primitive, space);
            carry_tangents(primitive);
        }
        None => primitive.tangents.clear(),
    }
}

/// Twice the triangle's area, along its normal.
fn face_normal(positions: &[Vec3], triangle: [u32; 3]) -> Vec3 {
    let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
    (b - a).cross(c - a)
}

/// A zero normal gets that of its triangles. Where all are zero, the primitive has none.
fn mend_normals(primitive: &mut Primitive) {
    let Primitive { triangles, positions, normals, morphs, .. } = primitive;
    let normalize = |normal: &mut Vec3| {
        *normal = normal.normalize_or_zero();
        usize::from(*normal == Vec3::ZERO)
    };
    let chunks = normals.par_chunks_mut(VERTICES_PER_TASK);
    let zeros: usize = chunks.map(|chunk| chunk.iter_mut().map(normalize).sum::<usize>()).sum();
    if zeros == normals.len() {
        normals.clear();
        morphs.iter_mut().for_each(|morph| morph.normals.clear());
    } else if zeros > 0 {
        let mut sums = vec![Vec3::ZERO; normals.len()];
        for &triangle in
            triangles.iter().filter(|t| t.iter().any(|&v| normals[v as usize] == Vec3::ZERO))
        {
            triangle
                .iter()
                .for_each(|&vertex| sums[vertex as usize] += face_normal(positions, triangle));
        }
        for (normal, sum) in
            normals.iter_mut().zip(sums).filter(|(normal, _)| **normal == Vec3::ZERO)
        {
            *normal = sum.normalize_or(Vec3::Z);
        }
    }
}

/// Returns whether the file's tangents can be used.
fn mend_tangents(primitive: &mut Primitive) -> bool {
    let is_given = |tangent: &Vec4| tangent.truncate() != Vec3::ZERO;
    let usable = primitive.tangents.iter().any(is_given);
    for (tangent, normal) in primitive.tangents.iter_mut().zip(&primitive.normals) {
        *tangent = unit_tangent(*tangent, *normal);
    }
    usable
}

fn unit_tangent(tangent: Vec4, normal: Vec3) -> Vec4 {
    let direction =
        tangent.truncate().try_normalize().unwrap_or_else(|| normal.any_orthonormal_vector());
    direction.extend(if tangent.w < 0.0 { -1.0 } else { 1.0 })
}

/// Computes MikkTSpace tangents, and splits the vertices whose corners disagree.
fn add_tangents(primitive: &mut Primitive, space: TangentSpace) {
    let Primitive { triangles, positions, normals, uvs, .. } = primitive;
    let turn = space.turn();
    let turned = Vec::from_iter(uvs[space.uv_set].iter().map(|&uv| turn * uv));
    let per_corner = generate_tangents(
        Some(triangles.as_flattened()),
        bytemuck::cast_slice(positions),
        bytemuck::cast_slice(normals),
        bytemuck::cast_slice(&turned),
        TangentOptions::Compatible,
    );
    // Per old vertex, the first new one that was made from it.
    let mut first: Vec<Option<u32>> = vec![None; positions.len()];
    let mut others = rustc_hash::FxHashMap::default();
    let (mut sources, mut tangents) = (Vec::new(), Vec::<Vec4>::new());
    for (corner, [x, y, z, sign]) in triangles.as_flattened_mut().iter_mut().zip(per_corner) {
        let source = *corner;
        // glTF's V runs down the image and a normal map's green runs up it.
        let tangent = unit_tangent(Vec4::new(x, y, z, -sign), normals[source as usize]);
        let mut add = |tangents: &mut Vec<Vec4>| {
            sources.push(source);
            tangents.push(tangent);
            sources.len() as u32 - 1
        };
        *corner = *first[source as usize].get_or_insert_with(|| add(&mut tangents));
        if tangents[*corner as usize] != tangent {
            let key = (source, tangent.to_array().map(f32::to_bits));
            *corner = *others.entry(key).or_insert_with(|| add(&mut tangents));
        }
    }
    primitive.tangents.clear();
    rearrange(primitive, &sources);
    primitive.tangents = tangents;
}

/// Makes vertex `i` of every stream a copy of the old vertex `sources[i]`.
fn rearrange(primitive: &mut Primitive, sources: &[u32]) {
    fn gather<T: Copy>(stream: &mut Vec<T>, sources: &[u32]) {
        if !stream.is_empty() {
            *stream = sources.iter().map(|&source| stream[source as usize]).collect();
        }
    }
    let Primitive {
        slot: _,
        triangles: _,
        clearances: _,
        uv_stretch: _,
        positions,
        normals,
        tangents,
        uvs,
        colors,
        influences,
        morphs,
    } = primitive;
    let deltas = morphs.iter_mut().flat_map(|morph| [&mut morph.positions, &mut morph.normals]);
    deltas.chain([positions, normals]).for_each(|stream| gather(stream, sources));
    let attributes = morphs.iter_mut().flat_map(|morph| &mut morph.attributes);
    attributes.chain([tangents, colors]).for_each(|stream| gather(stream, sources));
    uvs.iter_mut().for_each(|stream| gather(stream, sources));
    gather(influences, sources);
}
