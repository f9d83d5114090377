//! Statistics from a pack's table.

use nanomesh_format::{Blob, Geometry, Outcome, Pack, Table};
use rustc_hash::FxHashSet;

use super::model::*;

impl PackStats {
    /// Measures an open pack.
    pub fn of(pack: &Pack) -> Self {
        let table = pack.table();
        let geometries = geometries(table);
        let meshes = meshes(table, &geometries);
        let shown = || meshes.iter().filter(|mesh| mesh.instances > 0);
        let scene = table
            .graph
            .scenes
            .first()
            .map(|scene| scene.bounds)
            .filter(|bounds| !bounds.is_empty());
        let index_bytes =
            table.geometries.iter().map(|g| size_of_val(&*g.groups) + size_of_val(&*g.bvh));
        let gpu_geometry = geometries.iter().map(|mesh| mesh.gpu_bytes).sum::<u64>()
            + index_bytes.sum::<usize>() as u64;
        let (textures, voxels) = (texture_and_voxel_bytes(table, |blob| blob.size)).into();
        let (gpu_textures, gpu_voxels) =
            texture_and_voxel_bytes(table, |blob| blob.raw_size).into();
        let clips = pack.keyframes_size();
        let (triangles, far_fields) = geometries.split_at(table.mesh_geometries().len());
        let far = |size: fn(&MeshStats) -> u64| far_fields.iter().map(size).sum();
        Self {
            path: pack.name().to_owned(),
            name: pack.name().to_owned(),
            source_triangles: shown().map(|mesh| mesh.source_triangles).sum(),
            drawn_triangles: shown().map(|mesh| mesh.source_triangles * mesh.instances).sum(),
            hierarchy: Hierarchy::sum(triangles.iter().map(|mesh| &mesh.hierarchy)),
            bounds: scene
                .map(|bounds| Bounds { min: bounds.min, max: bounds.max })
                .unwrap_or_default(),
            bytes: Bytes::new(
                pack.size().saturating_sub(clips + textures + voxels),
                far(|far_field| far_field.bytes),
                clips,
                textures,
                voxels,
            ),
            gpu_bytes: Bytes::new(
                gpu_geometry,
                far(|far_field| far_field.gpu_bytes),
                0,
                gpu_textures,
                gpu_voxels,
            ),
            primitives: super::distance::primitives(table),
            materials: table.materials.len() as u64,
            textures: table.textures.len() as u64,
            clips: table.graph.clips.len() as u64,
            meshes,
        }
    }

    /// The figures of `packs` together, without meshes and bounds.
    pub(super) fn sum(packs: &[Self]) -> Self {
        let sum =
            |field: &dyn Fn(&Self) -> u64| packs.iter().map(field).fold(0, u64::saturating_add);
        let bytes = |of: fn(&Self) -> Bytes| {
            Bytes::new(
                sum(&|p| of(p).geometry),
                sum(&|p| of(p).far_field),
                sum(&|p| of(p).clips),
                sum(&|p| of(p).textures),
                sum(&|p| of(p).voxels),
            )
        };
        Self {
            path: "all packs".into(),
            name: "all packs".into(),
            source_triangles: sum(&|pack| pack.source_triangles),
            drawn_triangles: sum(&|pack| pack.drawn_triangles),
            hierarchy: Hierarchy::sum(packs.iter().map(|pack| &pack.hierarchy)),
            bytes: bytes(|pack| pack.bytes),
            gpu_bytes: bytes(|pack| pack.gpu_bytes),
            primitives: Primitives {
                px128: sum(&|pack| pack.primitives.px128),
                px32: sum(&|pack| pack.primitives.px32),
                px8: sum(&|pack| pack.primitives.px8),
            },
            materials: sum(&|pack| pack.materials),
            textures: sum(&|pack| pack.textures),
            clips: sum(&|pack| pack.clips),
            ..Self::default()
        }
    }
}

impl Bytes {
    fn new(geometry: u64, far_field: u64, clips: u64, textures: u64, voxels: u64) -> Self {
        Self {
            total: [clips, textures, voxels].into_iter().fold(geometry, u64::saturating_add),
            geometry,
            far_field,
            clips,
            textures,
            voxels,
        }
    }
}

impl Hierarchy {
    fn sum<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.clusters += part.clusters;
            sum.groups += part.groups;
            sum.roots += part.roots;
            sum.depth = sum.depth.max(part.depth);
            sum.error = sum.error.max(part.error);
            sum.stuck_groups.total += part.stuck_groups.total;
            sum.stuck_groups.locks += part.stuck_groups.locks;
            sum.stuck_groups.shape += part.stuck_groups.shape;
            sum.fill += part.fill * part.clusters as f64;
            sum.useful_cones += part.useful_cones * part.clusters as f64;
        }
        Self {
            fill: mean(sum.fill, sum.clusters),
            useful_cones: mean(sum.useful_cones, sum.clusters),
            ..sum
        }
    }
}

/// Rounded, so that a saved file is short and reads back equal.
fn mean(sum: f64, count: u64) -> f64 {
    (sum / count.max(1) as f64 * 1e4).round() / 1e4
}

fn texture_and_voxel_bytes(table: &Table, size: fn(&Blob) -> u32) -> [u64; 2] {
    let mips = table.textures.iter().flat_map(|texture| texture.mips.iter());
    let mut seen = FxHashSet::default();
    let voxels = table.meshes.iter().flat_map(|mesh| mesh.voxels.iter().map(|level| &level.blob));
    let voxels = voxels.filter(|blob| seen.insert(blob.offset));
    [mips.map(size).map(u64::from).sum(), voxels.map(size).map(u64::from).sum()]
}

/// Each geometry as a mesh without a name.
fn geometries(table: &Table) -> Vec<MeshStats> {
    let measure = |geometry: &Geometry| {
        let levels = levels(table, geometry);
        let bounds = geometry.info.bounds;
        MeshStats {
            source_triangles: geometry.info.source_triangles.into(),
            diagonal: if bounds.is_empty() { 0.0 } else { bounds.size().length() },
            hierarchy: Hierarchy::sum(levels.iter().map(|level| &level.hierarchy)),
            bytes: levels.iter().map(|level| level.bytes).sum(),
            gpu_bytes: levels.iter().map(|level| level.gpu_bytes).sum(),
            levels,
            ..MeshStats::default()
        }
    };
    let mut geometries: Vec<_> = table.geometries.iter().map(measure).collect();
    for bounds in table.skin_bounds.iter() {
        let own = SkinTightness { median: bounds.tightness.median, worst: bounds.tightness.worst };
        let known = geometries[bounds.geometry.index()].skin_tightness.get_or_insert(own);
        *known = SkinTightness {
            median: known.median.max(own.median),
            worst: known.worst.max(own.worst),
        };
    }
    geometries
}

fn levels(table: &Table, geometry: &Geometry) -> Vec<LevelStats> {
    let start = |(level, depth): (&nanomesh_format::Level, u64)| LevelStats {
        triangles: level.triangles.into(),
        hierarchy: Hierarchy {
            clusters: level.clusters.into(),
            groups: level.groups.into(),
            fill: mean(level.triangles.into(), level.clusters.into()),
            useful_cones: mean(level.useful_cones.into(), level.clusters.into()),
            error: level.geometric_error,
            depth,
            ..Hierarchy::default()
        },
        bytes: 0,
        gpu_bytes: 4 * u64::from(level.gpu_words),
    };
    let mut levels: Vec<_> = geometry.levels.iter().zip(1..).map(start).collect();
    for group in geometry.groups.iter() {
        let (level, clusters) =
            (&mut levels[usize::from(group.level)], u64::from(group.cluster_count));
        let page = &table.pages[group.page.index()];
        level.bytes += u64::from(page.blob.size) * clusters / u64::from(page.info.clusters);
        level.hierarchy.roots += if group.is_root() { clusters } else { 0 };
        let stuck = &mut level.hierarchy.stuck_groups;
        stuck.locks += u64::from(group.outcome == Outcome::StuckOnLocks);
        stuck.shape += u64::from(group.outcome == Outcome::StuckOnShape);
        stuck.total = stuck.locks + stuck.shape;
    }
    levels
}

fn meshes(table: &Table, geometries: &[MeshStats]) -> Vec<MeshStats> {
    let named = table.meshes.iter().map(|mesh| MeshStats {
        name: mesh.name.to_string(),
        ..geometries[mesh.geometry.index()].clone()
    });
    let mut meshes: Vec<_> = named.collect();
    for node in table.graph.visible_nodes(0).into_iter().map(|id| &table.graph.nodes[id.index()]) {
        if let Some(mesh) = node.mesh.as_ref() {
            meshes[mesh.index()].instances += node.instances.len().max(1) as u64;
        }
    }
    meshes
}
