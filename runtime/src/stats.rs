//! Counters and timings.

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
    /// Their voxels, which far fields have in place of triangles.
    pub voxels_rasterized: u32,
    /// How often a queue was full, which drew an instance from its roots.
    pub overflows: u32,
    /// The error in effect, after the device factor, the triangle budget and overflows.
    pub pixel_error: f32,
    /// The share of the view's width and height that is drawn and shaded.
    pub render_scale: f32,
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
    /// Bytes that all passes, compute included, read and write in the views' textures. A texture that
    /// a pass binds counts in full, however little of it is touched.
    pub screen_bytes: u64,
    /// Pipelines that are being compiled beside the frame.
    pub pipelines_compiling: u32,
    /// Pipelines that frames have had to wait for since the start. Warming up keeps it at 0.
    pub pipeline_stalls: u32,
    /// Sets of textures that the last frame shaded; those out of view are left out.
    pub texture_sets_drawn: u32,
    /// GPU time by pass, of all views together, under [`Settings::timings`](crate::Settings).
    pub passes: Vec<PassTime>,
    /// Counts of shadows and global illumination.
    pub lighting: LightingStats,
}

/// Declares a struct of counters that can also be listed by name.
macro_rules! counters {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* $field:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $name { $($(#[$doc])* pub $field: u64,)* }

        impl $name {
            /// Each count with the name of its field, for reports.
            pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
                [$((stringify!($field), self.$field)),*].into_iter()
            }
        }
    };
}

counters! {
    /// Counts of shadows and global illumination, which are 0 for what is turned off.
    pub struct LightingStats {
        /// Shadow maps.
        shadow_maps,
        /// Lamps with a coarse map, which is drawn on the CPU.
        coarse_shadow_maps,
        /// The shadow maps that this frame redrew, whole or in part.
        shadow_maps_redrawn,
        /// The texels that it redrew.
        shadow_texels_redrawn,
        /// The triangles and voxels of the latest frame that drew any, some frames late.
        shadow_triangles,
        /// Levels of the voxel scene.
        voxel_levels,
        /// The width of its finest voxels, in millionths of a world unit.
        voxel_micrometres,
        /// Its bricks.
        voxel_bricks,
        /// Their exposed faces.
        voxel_faces,
        /// Bricks that this frame received.
        voxel_bricks_built,
        /// Bricks that are left out for want of memory.
        voxel_bricks_dropped,
        /// Instances that this frame sent to be voxelized.
        voxel_instances_sent,
        /// GPU memory of the voxel scene.
        voxel_bytes,
        /// GPU memory of a volume's radiance mips.
        volume_bytes,
        /// GPU memory of this view's probes and textures of indirect light.
        view_bytes,
    }
}

/// The GPU time of all passes of one kind in a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PassTime {
    /// The kind. GPU debuggers show its name too.
    pub pass: Pass,
    /// Their total time.
    pub milliseconds: f32,
}

named_enum! {
    /// A kind of GPU pass.
    #[derive(PartialOrd, Ord)]
    #[expect(missing_docs, reason = "the names say it")]
    pub enum Pass {
        Upload = "upload",
        Cull = "cull",
        HardwareRaster = "hardware raster",
        ComputeRaster = "compute raster",
        Hzb = "hzb",
        Prefetch = "prefetch",
        Feedback = "feedback",
        Motion = "motion",
        LightCull = "light cull",
        ShadowCull = "shadow cull",
        ShadowRaster = "shadow raster",
        GiInject = "gi inject",
        GiVolume = "gi volume",
        GiGuide = "gi guide",
        GiTrace = "gi trace",
        GiFilter = "gi filter",
        GiReflect = "gi reflect",
        GiResolve = "gi resolve",
        Host = "host",
        Classify = "classify",
        Shade = "shade",
        Blend = "blend",
        Taa = "taa",
        ToneMap = "tone map",
        CopyDepth = "copy depth",
        Pick = "pick",
        Debug = "debug",
        LightingView = "lighting view",
    }
}
