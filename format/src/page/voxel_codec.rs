//! Codes a cluster of voxels field by field, each as its differences from the voxel before.

use super::planes::{Malformed, Plane, PlaneReader, PlaneWriter, ensure};
use super::streams::{Links, Predictor};
use super::topology::Context;
use super::voxel::FIELDS;
use super::{MAX_TRIANGLES, Voxel, VoxelCluster};
use crate::{Aabb, Cone};

/// The fields of red, green and blue. Red and blue are coded as differences from green.
const ALBEDO: [usize; 3] = [3, 4, 5];

/// Each voxel is predicted from the one before.
const CONTEXTS: [Context; MAX_TRIANGLES] = {
    let (mut contexts, mut index) = ([[0; 3]; MAX_TRIANGLES], 1);
    while index < MAX_TRIANGLES {
        contexts[index] = [index as u8 - 1; 3];
        index += 1;
    }
    contexts
};

pub(super) fn links(count: usize) -> Links<'static> {
    Links { contexts: &CONTEXTS[..count], firsts: &[] }
}

/// Positions and attributes differ in their spread, so each has a plane of its own.
fn coding(field: usize) -> (Plane, Predictor<'static>) {
    (if field < 3 { Plane::Position } else { Plane::Attribute }, Predictor::Neighbour)
}

pub(super) fn encode(writer: &mut PlaneWriter, cluster: &VoxelCluster) {
    let bounds = cluster.bounds();
    writer.bits(bytemuck::cast(cluster.cone), 32);
    for float in bounds.min.into_iter().chain(bounds.max).chain([cluster.step]) {
        writer.bits(float.to_bits(), 32);
    }
    let fields = cluster.voxels.iter().map(|voxel| {
        let (mut fields, [red, green, blue]) =
            (voxel.fields(bounds.min.into(), cluster.step), ALBEDO);
        (fields[red], fields[blue]) = (fields[red] - fields[green], fields[blue] - fields[green]);
        fields
    });
    let fields = Vec::from_iter(fields);
    let varies = |field: usize| fields.iter().any(|other| other[field] != fields[0][field]);
    writer.number((0..FIELDS.len()).map(|field| u32::from(varies(field)) << field).sum());
    for field in 0..FIELDS.len() {
        let count = if varies(field) { fields.len() } else { 1 };
        let values = Vec::from_iter(fields[..count].iter().map(|fields| [fields[field]]));
        links(count).encode(writer, coding(field), &values);
    }
}

/// Appends the words of `count` voxels, and returns the cluster's cone, box and step.
pub(super) fn decode(
    reader: &mut PlaneReader,
    count: usize,
    words: &mut Vec<u32>,
) -> Result<(Cone, Aabb, f32), Malformed> {
    let cone = bytemuck::cast(reader.bits(32));
    let floats: [f32; 7] = std::array::from_fn(|_| f32::from_bits(reader.bits(32)));
    ensure(floats.iter().all(|float| float.is_finite()))?;
    let varying = reader.number()?;
    let mut voxels = vec![[0; FIELDS.len()]; count];
    for field in 0..FIELDS.len() {
        let stored = if varying >> field & 1 == 1 { count } else { 1 };
        let values = links(stored).decode::<1>(reader, coding(field))?;
        voxels
            .iter_mut()
            .zip(values.iter().cycle())
            .for_each(|(fields, [value])| fields[field] = *value);
    }
    for mut fields in voxels {
        let ([red, green, blue], mut packed) = (ALBEDO, [0; Voxel::WORDS]);
        fields[red] = fields[red].wrapping_add(fields[green]);
        fields[blue] = fields[blue].wrapping_add(fields[green]);
        for ([word, shift, bits], value) in FIELDS.into_iter().zip(fields) {
            ensure(value as u32 >> bits == 0)?;
            packed[word as usize] |= (value as u32) << shift;
        }
        words.extend(packed);
    }
    let [x, y, z, right, top, front, step] = floats;
    Ok((cone, Aabb { min: [x, y, z], max: [right, top, front] }, step))
}
