//! Counters and timings.

use crate::PassTime;

/// What a view drew and what is in memory. Counts from the GPU are a frame or two old.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// Instances in the scene.
    pub instances: u32,
    /// Their triangles at full detail.
    pub source_triangles: u64,
    /// Instances in the frustum that last frame's depth did not hide.
    pub visible_instances: u32,
    /// Clusters that reached the cluster tests.
    pub clusters_tested: u32,
    /// Clusters that passed them.
    pub clusters_drawn: u32,
    /// Those of them that were rasterized in compute.
    pub clusters_in_compute: u32,
    /// The triangles of the drawn clusters.
    pub triangles_rasterized: u32,
    /// How often a queue was full, which drew an instance from its roots.
    pub overflows: u32,
    /// The error in effect, after the device factor, the triangle budget and overflows.
    pub pixel_error: f32,
    /// Pages in the pool.
    pub resident_pages: u32,
    /// Their bytes.
    pub resident_bytes: u64,
    /// Pages and textures on their way.
    pub loading: u32,
    /// Pages that a camera needs and the pool has no room for.
    pub starved_pages: u32,
    /// Pages that have been loaded since the start, roots left out.
    pub pages_loaded: u64,
    /// The size of the pool.
    pub pool_bytes: u64,
    /// GPU memory of the textures.
    pub texture_bytes: u64,
    /// GPU memory of hierarchies, instances, materials and poses.
    pub table_bytes: u64,
    /// Render passes since the last [`Renderer::update`](crate::Renderer::update).
    pub render_passes: u32,
    /// Bytes of attachments that they load and store.
    pub attachment_bytes: u64,
    /// GPU time by pass, of all views together, under [`Settings::timings`](crate::Settings).
    pub passes: Vec<PassTime>,
    /// Named counts of shadows and global illumination.
    pub lighting: Vec<(&'static str, u64)>,
}
