//! What to do about a pack that cooked badly.

use super::{MeshStats, PackStats};
use crate::text::{bytes, count, counted};

/// Below this, a mesh is a handful of clusters and its ratios say little.
const LARGE_MESH: u64 = 2000;

type Rule = fn(&MeshStats) -> Option<String>;

const MESH_RULES: [Rule; 4] = [many_roots, low_fill, heavy_vertices, loose_skin];

/// One sentence for each kind of problem, naming the largest mesh that has it. Advice on what
/// takes most of the pack comes first.
pub(super) fn on(pack: &PackStats) -> Vec<String> {
    let apply = |rule: &Rule| {
        let large =
            pack.meshes.iter().enumerate().filter(|(_, mesh)| mesh.source_triangles >= LARGE_MESH);
        let hits: Vec<_> =
            large.filter_map(|(index, mesh)| Some((index, mesh, rule(mesh)?))).collect();
        let (index, mesh, advice) = hits.iter().max_by_key(|(_, mesh, _)| mesh.source_triangles)?;
        let others = (hits.len() > 1).then(|| format!(" (and {} more)", hits.len() - 1));
        Some(format!("Mesh {index} \"{}\"{} {advice}", mesh.name, others.unwrap_or_default()))
    };
    let on_geometry = MESH_RULES.iter().filter_map(apply).chain(tiny_meshes(pack));
    let mut advice: Vec<_> = on_geometry.map(|advice| (pack.bytes.geometry, advice)).collect();
    advice.extend(heavy_textures(pack).map(|advice| (pack.bytes.textures, advice)));
    advice.extend(heavy_clips(pack).map(|advice| (pack.bytes.clips, advice)));
    advice.sort_by_key(|advice| std::cmp::Reverse(advice.0));
    advice.into_iter().map(|advice| advice.1).collect()
}

fn many_roots(mesh: &MeshStats) -> Option<String> {
    let (roots, stuck) = (mesh.hierarchy.roots, mesh.hierarchy.stuck_groups);
    let remedy = match (stuck.locks, stuck.shape) {
        (0, 0) => "Each material keeps a cluster of its own, so use fewer materials.",
        (locks, shape) if locks >= shape => {
            "Its vertices are locked, by lock_borders if that is on, or else by faces that share them from afar."
        }
        _ => "No collapse keeps its shape: remove duplicate and non-manifold faces.",
    };
    let is_bad = roots > 8 && roots * 20 > mesh.levels.first()?.hierarchy.clusters;
    is_bad.then(|| format!("never gets coarser than {}. {remedy}", counted(roots, "cluster")))
}

fn low_fill(mesh: &MeshStats) -> Option<String> {
    let fill = mesh.hierarchy.fill;
    (fill < 80.0).then(|| {
        format!("fills its clusters with {fill:.0} of 128 triangles. Use fewer materials, hard edges and UV seams.")
    })
}

fn heavy_vertices(mesh: &MeshStats) -> Option<String> {
    let per_triangle = mesh.bytes / mesh.source_triangles;
    (per_triangle > 48).then(|| {
        format!("takes {per_triangle} bytes a triangle. Drop the colours and morph targets that it does not need, or raise merge_coefficient.")
    })
}

fn loose_skin(mesh: &MeshStats) -> Option<String> {
    let median = mesh.skin_tightness.map(|skin| skin.median).filter(|&median| median > 2.0)?;
    Some(format!(
        "has boxes {median:.1} times the size of its clusters, so little is culled. Look for stray weights on distant joints."
    ))
}

fn tiny_meshes(pack: &PackStats) -> Option<String> {
    let tiny =
        pack.meshes.iter().filter(|mesh| mesh.instances > 0 && mesh.source_triangles < 128).count();
    (tiny >= 500).then(|| {
        format!("{} meshes are smaller than one cluster and cannot be simplified together. Join those that never move apart.", count(tiny as u64))
    })
}

fn heavy_textures(pack: &PackStats) -> Option<String> {
    let textures = pack.gpu_bytes.textures;
    (textures > 64 << 20 && textures / 10 > pack.gpu_bytes.geometry).then(|| {
        format!("Its textures take {} of GPU memory, over ten times its geometry. Lower max_texture_size, and use a block format.", bytes(textures))
    })
}

fn heavy_clips(pack: &PackStats) -> Option<String> {
    let clips = pack.bytes.clips;
    (clips > 1 << 20 && 2 * clips > pack.bytes.total).then(|| {
        format!("Its clips take {}, most of the pack. Remove the unused ones, and smooth those that are noisy, which do not compress.", bytes(clips))
    })
}
