//! How large a file's geometry will be once it is decoded, from its JSON alone.
//!
//! The file's own size says little: Draco and sparse morph targets unpack a hundredfold.

use std::path::Path;

use gltf::json::mesh::Semantic;
use gltf::json::validation::Checked::Valid;
use rustc_hash::FxHashSet;

use super::Reader;
use super::mesh::claimed_triangles;

/// What a file says that it holds.
#[derive(Default)]
pub(crate) struct Size {
    pub triangles: u64,
    /// Vertices times the streams of each, counting two or more for a morph target.
    pub values: u64,
    /// Vertices times their morph targets.
    pub deltas: u64,
}

/// Zero for a file that cannot be read, which the import will then report.
pub(crate) fn claimed(path: &Path, reader: &mut Reader) -> Size {
    let Ok((json, _)) = reader.document(path) else { return Size::default() };
    let (mut size, mut seen) = (Size::default(), FxHashSet::default());
    for primitive in json.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let Some(positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else {
            continue;
        };
        if seen.insert((positions.value(), primitive.indices.map(|id| id.value()))) {
            let vertices = json.accessors.get(positions.value()).map_or(0, |found| found.count.0);
            let targets = primitive.targets.as_ref().map_or(0, Vec::len);
            // The import refuses any count near the clamp, which only keeps the sums in range.
            let [triangles, vertices] =
                [claimed_triangles(&json, primitive), vertices].map(|n| n.min(1 << 31));
            size.triangles += triangles;
            let morphed = primitive.targets.iter().flatten().map(|it| it.len().max(2));
            size.values += vertices * (primitive.attributes.len() + morphed.sum::<usize>()) as u64;
            size.deltas += vertices * targets as u64;
        }
    }
    size
}
