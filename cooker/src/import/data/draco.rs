//! `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute};
use serde::Deserialize;

use super::{Accessor, Gltf};
use crate::import::error::{Result, get, invalid};
use crate::import::file::json::{Primitive, extension};
use crate::limits;

pub(crate) const EXTENSION: &str = "KHR_draco_mesh_compression";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extension {
    buffer_view: usize,
    attributes: BTreeMap<String, u32>,
}

/// A decompressed primitive.
pub(crate) struct Draco {
    pub triangles: Vec<[u32; 3]>,
    /// By glTF attribute name: the values, and how many make one element.
    attributes: BTreeMap<String, (Vec<f32>, usize)>,
}

impl Draco {
    /// `None` if the primitive is not compressed.
    pub fn decode(gltf: &Gltf, primitive: &Primitive) -> Result<Option<Self>> {
        let others = primitive.extensions.as_ref();
        let Some(json) = extension::<Extension>(others, EXTENSION)? else {
            return Ok(None);
        };
        let mesh = decompress(gltf.view(json.buffer_view)?)?;
        gltf.claim(12 * mesh.num_faces() as u64)?;
        let mut attributes = BTreeMap::new();
        for (semantic, accessor) in &primitive.attributes {
            let name = semantic.to_string();
            let Some(&id) = json.attributes.get(&name) else { continue };
            let attribute =
                mesh.attribute_by_unique_id(id).filter(|found| found.num_components() > 0);
            let attribute = attribute.ok_or_else(|| invalid!("its Draco data lacks {name}"))?;
            let width = usize::from(attribute.num_components());
            gltf.claim(4 * width as u64 * mesh.num_points() as u64)?;
            let mut values = attribute.read_f32s(mesh.num_points(), width);
            if get(&gltf.json.accessors, "accessor", accessor.value())?.normalized {
                normalize(attribute, &mut values);
            }
            attributes.insert(name, (values, width));
        }
        let triangles = mesh.faces().iter().map(|face| face.map(|point| point.0)).collect();
        Ok(Some(Self { triangles, attributes }))
    }

    /// The values that stand in for accessor `index`, if attribute `name` was compressed.
    pub fn accessor<'a>(
        &'a self,
        gltf: &'a Gltf,
        name: &str,
        index: usize,
    ) -> Option<Accessor<'a>> {
        let (values, width) = self.attributes.get(name)?;
        Some(Accessor::decoded(gltf, index, values, *width))
    }
}

fn decompress(bytes: &[u8]) -> Result<Mesh> {
    let allowed = limits::decoded_bytes(bytes.len() as u64);
    let limits = DecodeLimits::default()
        .with_max_faces(allowed / 24)
        .with_max_points(allowed / 24)
        .with_max_decoded_bytes(allowed);
    let mut mesh = Mesh::new();
    MeshDecoder::new()
        .decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh)
        .map_err(|error| invalid!("its Draco data cannot be decoded: {error}"))?;
    Ok(mesh)
}

fn normalize(attribute: &PointAttribute, values: &mut [f32]) {
    let range: f32 = match attribute.data_type() {
        DataType::Int8 => i8::MAX.into(),
        DataType::Uint8 => u8::MAX.into(),
        DataType::Int16 => i16::MAX.into(),
        DataType::Uint16 => u16::MAX.into(),
        _ => return,
    };
    values.iter_mut().for_each(|value| *value = (*value / range).max(-1.0));
}
