//! Lists the screen's tiles for each shading bin.

use glam::{UVec2, UVec4};
use nanomesh_shaders::Tiling;

use super::Frame;
use super::batches::{self, Batch};
use crate::Profile;
use crate::gpu::{Bindings, Gpu, Recorder, Shader};

const CLASSIFY: Shader = Shader::new("shade::classify", "main").unzeroed();

/// Tiles grow until all bins' lists fit in this many entries.
const MOST_ENTRIES: u64 = 1 << 22;
const MOST_WORKGROUPS: u64 = 65535;

pub(super) struct Tiles {
    tiling: Tiling,
    uniform: wgpu::Buffer,
    pub arguments: wgpu::Buffer,
    lists: wgpu::Buffer,
    places: wgpu::Buffer,
}

fn tiling(size: UVec2, bins: u32) -> Tiling {
    let bins = bins.next_multiple_of(16);
    let at = |side: u32| Tiling { count: size.map(|pixels| pixels.div_ceil(side)), side, bins };
    let fits = |tiling: &Tiling| {
        u64::from(tiling.count.element_product())
            <= MOST_WORKGROUPS.min(MOST_ENTRIES / u64::from(bins))
    };
    (4..10).map(|bits| at(1 << bits)).find(fits).unwrap_or(at(1024))
}

impl Tiles {
    pub fn new(gpu: &Gpu, size: UVec2, bins: u32) -> Self {
        let (tiling, uniform) = (tiling(size, bins), gpu.uniform_buffer::<Tiling>("tiling"));
        gpu.queue.write_buffer(&uniform, 0, bytemuck::bytes_of(&tiling));
        let entries = u64::from(tiling.bins * tiling.count.element_product());
        let arguments = gpu.storage_buffer("tile arguments", arguments_offset(tiling.bins));
        let places = gpu.storage_buffer("bin places", 4 * u64::from(tiling.bins));
        Self {
            tiling,
            uniform,
            arguments,
            lists: gpu.storage_buffer("tile lists", 4 * entries),
            places,
        }
    }

    pub fn fit(&mut self, gpu: &Gpu, size: UVec2, bins: u32) {
        if tiling(size, bins) != self.tiling {
            *self = Self::new(gpu, size, bins);
        }
    }

    pub fn bindings(&self) -> Bindings {
        Bindings::new()
            .with("tiling", &self.uniform)
            .with("tile_arguments", &self.arguments)
            .with("tile_lists", &self.lists)
            .with("bin_places", &self.places)
    }

    /// A draw and a dispatch both count their tiles in the second word of their arguments.
    pub fn classify(&self, recorder: &mut Recorder, frame: &Frame, batches: &[Batch]) {
        let Tiling { count, side, bins } = self.tiling;
        let empty = match frame.profile {
            Profile::Desktop => UVec4::new((side / 8).pow(2), 0, 1, 0),
            _ => UVec4::new(6, 0, 0, 0),
        };
        recorder.write(&self.arguments, 0, &vec![empty; bins as usize]);
        let batched = batches.iter().any(Batch::has_lanes);
        if batched {
            recorder.write(&self.places, 0, &batches::places(batches, bins));
        }
        recorder.compute("classify").dispatch(
            CLASSIFY.with("batched", batched),
            &[frame.bindings],
            [count.x, count.y, 1],
        );
    }
}

pub(super) fn arguments_offset(bin: u32) -> u64 {
    u64::from(bin) * size_of::<UVec4>() as u64
}
