//! Lists the screen's tiles for each shading bin.

use std::sync::{Mutex, PoisonError};

use glam::{UVec2, UVec4};
use nanomesh_shaders::{Flags, Tiling, passes::shade::classify};

use super::batches::Batch;
use crate::device::Capabilities;
use crate::gpu::{Gpu, Recorder, Resources, Shader, bind};
use crate::settings::Profile;
use crate::stats::Pass;

/// Tiles grow until all bins' lists fit in this many entries.
const MOST_ENTRIES: u64 = 1 << 22;
const MOST_WORKGROUPS: u64 = 65535;

pub(super) struct Tiles {
    tiling: Tiling,
    uniform: wgpu::Buffer,
    pub arguments: wgpu::Buffer,
    /// The arguments of bins with no tile.
    empty_arguments: wgpu::Buffer,
    lists: wgpu::Buffer,
    places: wgpu::Buffer,
    /// The entries that were last written to `places`.
    placed: Mutex<Vec<(u32, u32)>>,
    profile: Profile,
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

/// It reads `bin_places` wherever there could be batches, so that the first needs no new pipeline.
pub(super) fn classify_shader(device: &Capabilities, profile: Profile) -> Shader<classify::Main> {
    let batched = Flags::BATCHED.when(may_batch(device, profile));
    Shader::compute(classify::Main).unzeroed().with(batched)
}

fn may_batch(device: &Capabilities, profile: Profile) -> bool {
    profile == Profile::Desktop && device.bank_textures > 0
}

impl Tiles {
    /// A draw and a dispatch both count their tiles in the second word of their arguments.
    pub fn new(gpu: &Gpu, size: UVec2, bins: u32, profile: Profile) -> Self {
        let (tiling, uniform) = (tiling(size, bins), gpu.uniform_buffer::<Tiling>("tiling"));
        gpu.queue.write_buffer(&uniform, 0, bytemuck::bytes_of(&tiling));
        let [arguments, empty_arguments] = ["tile arguments", "empty tile arguments"]
            .map(|label| gpu.storage_buffer(label, arguments_offset(tiling.bins)));
        let empty = match profile {
            Profile::Desktop => UVec4::new((tiling.side / 8).pow(2), 0, 1, 0),
            _ => UVec4::new(6, 0, 0, 0),
        };
        let empty = vec![empty; tiling.bins as usize];
        gpu.queue.write_buffer(&empty_arguments, 0, bytemuck::cast_slice(&empty));
        let entries = u64::from(tiling.bins * tiling.count.element_product());
        let lists = gpu.storage_buffer("tile lists", 4 * entries);
        let places = gpu.storage_buffer("bin places", 4 * u64::from(tiling.bins));
        let placed = Mutex::default();
        Self { tiling, uniform, arguments, empty_arguments, lists, places, placed, profile }
    }

    pub fn fit(&mut self, gpu: &Gpu, size: UVec2, bins: u32, profile: Profile) {
        if (tiling(size, bins), profile) != (self.tiling, self.profile) {
            *self = Self::new(gpu, size, bins, profile);
        }
    }

    pub fn resources(&self) -> impl Resources {
        bind!(
            tiling: &self.uniform,
            tile_arguments: &self.arguments,
            tile_lists: &self.lists,
            bin_places: &self.places,
        )
    }

    pub fn classify(&self, recorder: &mut Recorder, batches: &[Batch], resources: impl Resources) {
        let (device, Tiling { count, bins, .. }) = (recorder.gpu.capabilities, self.tiling);
        let bytes = arguments_offset(bins);
        recorder.encoder.copy_buffer_to_buffer(&self.empty_arguments, 0, &self.arguments, 0, bytes);
        if may_batch(&device, self.profile) {
            self.place(recorder, batches.iter().flat_map(Batch::places).collect());
        }
        let shader = classify_shader(&device, self.profile);
        recorder.compute(Pass::Classify).dispatch(shader, resources, [count.x, count.y, 1]);
    }

    fn place(&self, recorder: &mut Recorder, entries: Vec<(u32, u32)>) {
        let mut placed = self.placed.lock().unwrap_or_else(PoisonError::into_inner);
        if *placed != entries {
            let mut places = vec![0; self.tiling.bins as usize];
            entries.iter().for_each(|&(bin, place)| places[bin as usize] = place);
            recorder.write(&self.places, 0, &places);
            *placed = entries;
        }
    }
}

pub(super) fn arguments_offset(bin: u32) -> u64 {
    u64::from(bin) * size_of::<UVec4>() as u64
}
