//! How much texture transforms enlarge UVs, and with them the error of rounding those.

use crate::source::Source;

/// Fills the `uv_stretch` of every primitive.
pub(crate) fn measure_stretch(source: &mut Source) {
    let Source { table, geometries, .. } = source;
    for mesh in &table.meshes {
        for primitive in &mut geometries[mesh.geometry.index()].primitives {
            let materials = primitive.materials(mesh).map(|id| &table.materials[id.index()]);
            for map in materials.flat_map(|material| material.maps.iter().flatten()) {
                let entries = map.texture_from_uv[..2].as_flattened().iter();
                let stretch = &mut primitive.uv_stretch[map.uv_set as usize];
                *stretch = entries.map(|entry| entry.abs()).fold(*stretch, f32::max);
            }
        }
    }
}
