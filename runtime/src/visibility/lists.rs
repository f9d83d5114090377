//! The queues and lists of one culling run, sized to the scene.

use nanomesh_shaders::{
    BINS_PER_CLASS, Bin, COUNTERS, Cull, FIRST_CLASS_BIN, MAX_BINS, PHASE_BLENDED, Visible,
};

use crate::context::Context;
use crate::gpu::{Gpu, Resources, bind};
use crate::gpu_scene::GpuScene;

/// Bins for blending: each class gets one per slice of distance.
const BLEND_BINS: u32 = 256;
const MOST_SLICES: u32 = 32;
/// A visibility texel has 25 bits for the cluster, and a blended draw 768 vertices for each.
const MOST_VISIBLE: u64 = 1 << 22;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Capacity {
    pub nodes: u32,
    pub candidates: u32,
    pub visible: u32,
    pub fallbacks: u32,
    pub triangles: u32,
    instances: u32,
    bins: u32,
}

pub(crate) struct Lists {
    pub capacity: Capacity,
    /// Bins in each of the two raster phases.
    pub raster_bins: u32,
    pub blend_classes: u32,
    /// Counts the runs, and is never 0 in one.
    pub stamp: u32,
    /// Enough workgroups to fill the adapter.
    pub most_workgroups: u32,
    pub uniform: wgpu::Buffer,
    pub buffers: Buffers,
}

pub(crate) struct Buffers {
    pub work: wgpu::Buffer,
    pub visible: wgpu::Buffer,
    pub draw_list: wgpu::Buffer,
    sorted_list: wgpu::Buffer,
    triangle_list: wgpu::Buffer,
    pub bins: wgpu::Buffer,
}

impl Capacity {
    /// Nothing needs more room than the scene has clusters. Counts are rounded up, so that a
    /// growing scene seldom changes them.
    fn of(scene: &GpuScene, max_clusters: u32, bins: u32, max_bytes: u64) -> Self {
        let round = |count: u64| {
            count.max(1).next_multiple_of(1 << count.max(16).ilog2().saturating_sub(2))
        };
        let (totals, instances) = (scene.totals, round(scene.instance_slots().into()));
        let most = (max_bytes / size_of::<Visible>() as u64).min(MOST_VISIBLE);
        let fallbacks = round(totals.root_clusters).min(most / 2);
        let items = (max_bytes - 4 * u64::from(COUNTERS)) / 8;
        let wanted = round(totals.clusters).min(u64::from(max_clusters) + fallbacks);
        let visible = wanted.min(most - fallbacks).min(items.saturating_sub(8 * instances) / 7);
        Self {
            nodes: (visible + 2 * instances) as u32,
            candidates: 2 * visible as u32,
            visible: visible as u32,
            fallbacks: fallbacks as u32,
            triangles: (128 * visible).min((16 * visible).clamp(1 << 18, 1 << 23)) as u32,
            instances: instances as u32,
            bins: bins.next_power_of_two(),
        }
    }
}

impl Buffers {
    fn new(gpu: &Gpu, capacity: Capacity) -> Self {
        let items =
            u64::from(3 * capacity.nodes + 2 * capacity.candidates + 2 * capacity.instances);
        let listed = u64::from(capacity.visible + capacity.fallbacks);
        Self {
            work: gpu.storage_buffer("work", 4 * u64::from(COUNTERS) + 8 * items),
            visible: gpu.storage_buffer("visible", listed * size_of::<Visible>() as u64),
            draw_list: gpu.storage_buffer("draw list", 4 * listed),
            sorted_list: gpu.storage_buffer("sorted list", 4 * listed),
            triangle_list: gpu
                .storage_buffer("triangle list", 4 * u64::from(MAX_BINS + capacity.triangles)),
            bins: gpu.storage_buffer("bins", bin_offset(capacity.bins)),
        }
    }
}

impl Lists {
    pub fn new(gpu: &Gpu) -> Self {
        let (capacity, uniform) = (Capacity::default(), gpu.uniform_buffer::<Cull>("cull"));
        Self {
            capacity,
            raster_bins: 0,
            blend_classes: 0,
            stamp: 0,
            most_workgroups: gpu.capabilities.workgroups,
            uniform,
            buffers: Buffers::new(gpu, capacity),
        }
    }

    /// Prepares for a new run.
    pub fn fit(&mut self, gpu: &Gpu, context: &Context) {
        let (scene, max_clusters) = (context.gpu_scene, context.settings.max_clusters);
        self.stamp = self.stamp.checked_add(1).unwrap_or(1);
        self.raster_bins = FIRST_CLASS_BIN + scene.materials.raster_classes * BINS_PER_CLASS;
        self.blend_classes = scene.materials.blend_classes;
        let capacity = Capacity::of(
            scene,
            max_clusters,
            self.bins(PHASE_BLENDED).end,
            gpu.capabilities.storage_bytes,
        );
        if std::mem::replace(&mut self.capacity, capacity) != capacity {
            self.buffers = Buffers::new(gpu, capacity);
        }
    }

    /// The bins of a phase.
    pub fn bins(&self, phase: u32) -> std::ops::Range<u32> {
        let slices = (BLEND_BINS / self.blend_classes.max(1)).clamp(1, MOST_SLICES);
        let count =
            if phase == PHASE_BLENDED { slices * self.blend_classes } else { self.raster_bins };
        phase * self.raster_bins..phase * self.raster_bins + count
    }

    pub(super) fn resources(&self) -> impl Resources {
        let Buffers { work, visible, draw_list, sorted_list, triangle_list, bins } = &self.buffers;
        bind!(
            cull: &self.uniform,
            work: work,
            visible: visible,
            draw_list: draw_list,
            sorted_list: sorted_list,
            triangle_list: triangle_list,
            bins: bins,
            writable_bins: bins,
        )
    }
}

/// Where a bin's indirect arguments start.
pub(crate) fn bin_offset(bin: u32) -> u64 {
    u64::from(bin) * size_of::<Bin>() as u64
}
