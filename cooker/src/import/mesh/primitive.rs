//! The vertex streams of one primitive.

use bytemuck::{Pod, cast_vec};
use glam::{Vec3, Vec4};
use gltf::json::mesh::Semantic;
use gltf::json::validation::Checked::Valid;
use rayon::prelude::*;

use super::{Part, influences, morphs, shading, triangles};
use crate::import::data::draco::Draco;
use crate::import::data::{Accessor, Gltf, Rows};
use crate::import::error::{Result, invalid};
use crate::import::file::json;
use crate::source::{Morph, Primitive};

/// Beyond this, squared lengths overflow.
const LARGEST_COORDINATE: f32 = 1e18;
/// Texture coordinates and colours beyond this are garbage, and become zero.
const LARGEST_ATTRIBUTE: f32 = 1e9;
pub(super) const VERTICES_PER_TASK: usize = 1 << 14;

/// The attributes of a primitive, compressed or not.
pub(super) struct Attributes<'a> {
    pub gltf: &'a Gltf,
    json: &'a json::Primitive,
    draco: Option<Draco>,
    pub rows: Rows,
}

impl Attributes<'_> {
    pub fn get(&self, semantic: Semantic) -> Result<Option<Accessor<'_>>> {
        let semantic = Valid(semantic);
        let Some(index) = self.json.attributes.get(&semantic).map(|id| id.value()) else {
            return Ok(None);
        };
        let decoded = self
            .draco
            .as_ref()
            .and_then(|draco| draco.accessor(self.gltf, &semantic.to_string(), index));
        decoded.map_or_else(|| self.gltf.accessor(index), Ok).map(Some)
    }

    /// Empty if the primitive lacks it.
    fn stream<const N: usize>(&self, semantic: Semantic) -> Result<Vec<[f32; N]>> {
        let Some(accessor) = self.get(semantic)? else { return Ok(Vec::new()) };
        Ok(without_garbage(accessor.read(&self.rows)?))
    }

    fn colors(&self) -> Result<Vec<Vec4>> {
        let Some(mut accessor) = self.get(Semantic::Colors(0))? else { return Ok(Vec::new()) };
        accessor.normalized = true;
        let is_opaque = accessor.components < 4;
        let color = |[r, g, b, a]: [f32; 4]| {
            Vec4::new(r, g, b, if is_opaque { 1.0 } else { a }).max(Vec4::ZERO)
        };
        Ok(without_garbage(accessor.read(&self.rows)?).into_iter().map(color).collect())
    }
}

pub(super) fn decode(gltf: &Gltf, part: &Part) -> Result<Primitive> {
    let json = part.json;
    let mut attributes =
        Attributes { gltf, json, draco: Draco::decode(gltf, json)?, rows: Rows::First(0) };
    let vertices = attributes.get(Semantic::Positions)?.map_or(0, |positions| positions.count);
    let mut triangles = match &mut attributes.draco {
        Some(draco) => std::mem::take(&mut draco.triangles),
        None => triangles::read(gltf, json, vertices)?,
    };
    attributes.rows = triangles::select_vertices(&mut triangles, vertices)?;
    let mut primitive = Primitive { slot: part.slot, triangles, ..Primitive::default() };
    if let Some(positions) = attributes.get(Semantic::Positions)? {
        primitive.positions = coordinates(&positions, &attributes.rows, &primitive.triangles)?;
    }
    primitive.normals = vectors(attributes.stream::<3>(Semantic::Normals)?);
    for (uvs, set) in primitive.uvs.iter_mut().zip(part.needs.uv_sets()) {
        let Some(set) = set else { continue };
        *uvs = vectors(attributes.stream::<2>(Semantic::TexCoords(set))?);
    }
    if part.needs.tangents.is_some() && !primitive.normals.is_empty() {
        primitive.tangents =
            attributes.stream(Semantic::Tangents)?.into_iter().map(Vec4::from).collect();
    }
    primitive.colors = attributes.colors()?;
    if part.skinned {
        primitive.influences = influences::read(&attributes)?;
    }
    let morph = |target| morphs::read(&attributes, target, &primitive, part.needs.uv_sets());
    primitive.morphs = json.targets.iter().flatten().map(morph).collect::<Result<_>>()?;
    primitive.morphs.resize_with(part.morph_targets, Morph::default);
    shading::complete(&mut primitive, part.needs.tangents);
    Ok(primitive)
}

/// Reinterprets arrays as vectors of the same size and alignment.
pub(super) fn vectors<V: Pod, const N: usize>(arrays: Vec<[f32; N]>) -> Vec<V> {
    cast_vec(arrays)
}

pub(super) fn without_garbage<const N: usize>(mut values: Vec<[f32; N]>) -> Vec<[f32; N]> {
    values.as_flattened_mut().par_chunks_mut(N * VERTICES_PER_TASK).for_each(|chunk| {
        chunk
            .iter_mut()
            .for_each(|value| *value = if value.abs() <= LARGEST_ATTRIBUTE { *value } else { 0.0 });
    });
    values
}

/// Positions or their morph deltas. Only those that no triangle uses may be out of range.
pub(super) fn coordinates(
    accessor: &Accessor,
    rows: &Rows,
    triangles: &[[u32; 3]],
) -> Result<Vec<Vec3>> {
    let mut points: Vec<Vec3> = vectors(accessor.read::<f32, 3>(rows)?);
    let is_sound = |point: &Vec3| point.abs().cmplt(Vec3::splat(LARGEST_COORDINATE)).all();
    if points.par_chunks(VERTICES_PER_TASK).all(|chunk| chunk.iter().all(is_sound)) {
        return Ok(points);
    }
    let mut used = triangles.as_flattened().iter().map(|&vertex| points[vertex as usize]);
    if let Some(point) = used.find(|point| !is_sound(point)) {
        let index = accessor.index;
        return Err(invalid!(
            "accessor {index} has the position {:?}; coordinates must be finite and under {LARGEST_COORDINATE:e}",
            point.to_array()
        ));
    }
    points.iter_mut().filter(|point| !is_sound(point)).for_each(|point| *point = Vec3::ZERO);
    Ok(points)
}
