//! What `--json` prints.

use glam::UVec2;
use nanomesh_runtime::{Profile, Stats};
use serde_json::{Map, Value, json};

pub fn json(
    adapter: &wgpu::AdapterInfo,
    profile: Profile,
    size: UVec2,
    frames: u32,
    stats: &Stats,
) -> Value {
    let passes = stats
        .passes
        .iter()
        .map(|pass| json!({ "name": pass.pass.name(), "ms": pass.milliseconds }));
    let total = stats.passes.iter().map(|pass| pass.milliseconds).reduce(|a, b| a + b);
    let lighting = stats.lighting.iter().map(|(name, count)| (name.into(), count.into()));
    json!({
        "adapter": adapter.name,
        "backend": adapter.backend.to_str(),
        "profile": profile.name(),
        "size": size,
        "frames": frames,
        "gpu_ms": total,
        "passes": Vec::from_iter(passes),
        "instances": stats.instances,
        "source_triangles": stats.source_triangles,
        "visible_instances": stats.visible_instances,
        "clusters_tested": stats.clusters_tested,
        "clusters_drawn": stats.clusters_drawn,
        "clusters_in_compute": stats.clusters_in_compute,
        "triangles_rasterized": stats.triangles_rasterized,
        "voxels_rasterized": stats.voxels_rasterized,
        "overflows": stats.overflows,
        "pixel_error": stats.pixel_error,
        "render_scale": stats.render_scale,
        "resident_pages": stats.resident_pages,
        "resident_bytes": stats.resident_bytes,
        "starved_pages": stats.starved_pages,
        "pool_bytes": stats.pool_bytes,
        "texture_bytes": stats.texture_bytes,
        "table_bytes": stats.table_bytes,
        "render_passes": stats.render_passes,
        "attachment_bytes": stats.attachment_bytes,
        "screen_bytes": stats.screen_bytes,
        "lighting": Map::from_iter(lighting),
    })
}
