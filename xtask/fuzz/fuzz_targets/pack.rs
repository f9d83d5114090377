//! Packs with right checksums and any table. Seed it with `format/tests/frozen`.

#![no_main]

use nanomesh_format::voxels::Bricks;
use nanomesh_format::{GeometryId, Pack, Pose, texels};
use xxhash_rust::xxh3::xxh3_64;

/// Mends the header, so that changes get past the checksums.
fn reseal(bytes: &mut [u8]) -> Option<()> {
    let table_size = u64::from_le_bytes(*bytes.get(24..)?.first_chunk()?);
    let (size, table) = (bytes.len() as u64, xxh3_64(bytes.get(48..)?.get(..table_size as usize)?));
    bytes[16..24].copy_from_slice(&size.to_le_bytes());
    bytes[32..40].copy_from_slice(&table.to_le_bytes());
    let header = xxh3_64(&bytes[..40]);
    bytes[40..48].copy_from_slice(&header.to_le_bytes());
    Some(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut bytes = data.to_vec();
    reseal(&mut bytes);
    let Ok(pack) = Pack::from_source("fuzzed", bytes) else { return };
    let (table, graph) = (pack.table(), &pack.table().graph);
    let _ = pack.check_integrity();

    let mut pose = Pose::rest(graph);
    graph.clips.iter().for_each(|clip| pose.sample(clip, 0.4 * clip.duration()));
    let world_from_nodes = pose.world_from_nodes(graph);
    for placement in graph.placements(0, &world_from_nodes).iter().take(4) {
        let skins = placement.skin.iter().map(|skin| &graph.skins[skin.index()]);
        let joints: Vec<_> =
            skins.flat_map(|skin| skin.world_from_mesh(&world_from_nodes)).collect();
        let geometry: GeometryId = table.meshes[placement.mesh.index()].geometry;
        for mut entry in pack.cut(geometry, |_, _| true).unwrap_or_default() {
            entry.cluster.deform(&pose.weights[placement.node.index()], &joints);
        }
    }
    for texture in table.textures.iter() {
        if let Ok(blocks) = pack.read_blob(&texture.mips[0]) {
            texels::decode(&texture.info, 0, &blocks);
        }
    }
    for level in table.meshes.iter().flat_map(|mesh| mesh.voxels.iter()) {
        let _ = Bricks::read(&pack, level);
    }
});
