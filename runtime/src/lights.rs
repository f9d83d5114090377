//! A view's lights on the GPU, culled into clusters.
//!
//! A cluster is a tile of the screen within a slice of depth. Tiles and slices each have a mask of
//! lights, and a cluster's lights are those in both. That needs no depth buffer, so it serves
//! blended surfaces too, and no list that could overflow.

use glam::{UVec2, Vec2};
use nanomesh_shaders::{self as shaders, LIGHT_DIRECTIONAL, Light, Lights, passes::cull::lights};

use crate::gpu::{Gpu, Recorder, Resources, Shader, bind};
use crate::scene::LightId;
use crate::stats::Pass;

pub(crate) const CULL_LIGHTS: Shader<lights::Main> = Shader::compute(lights::Main).unzeroed();
/// With lamps out to a kilometre, these are 1.5 m thick at 10 m.
const SLICES: u32 = 128;
/// Tiles of 32 pixels at 1080p.
const MOST_TILES: u32 = 2048;
/// Tiles grow until culling takes no more tests than this, which is about a millisecond of a phone's.
const MOST_TESTS: u32 = 1 << 21;

pub(crate) struct ViewLights {
    /// Directional ones first.
    pub items: Vec<(LightId, Light)>,
    layout: Lights,
    uniform: wgpu::Buffer,
    rows: wgpu::Buffer,
}

impl ViewLights {
    pub fn new(gpu: &Gpu) -> Self {
        let (uniform, rows) = (gpu.uniform_buffer::<Lights>("lights"), create_rows(gpu, 0));
        Self { items: Vec::new(), layout: Lights::default(), uniform, rows }
    }

    /// Takes the lights of a frame, and makes room for them.
    pub fn fit(&mut self, gpu: &Gpu, view: &shaders::View, items: Vec<(LightId, Light)>) {
        (self.layout, self.items) = (lay_out(view, &items), items);
        let words = self.layout.first_mask + self.masks() * (self.layout.mask_words + 1);
        if 4 * u64::from(words) > self.rows.size() {
            self.rows = create_rows(gpu, words);
        }
    }

    /// Uploads and culls them. `shadow` gives each one's [`Light::shadow`].
    pub fn cull(
        &self,
        recorder: &mut Recorder,
        view: &wgpu::Buffer,
        shadow: impl Fn(LightId) -> u32,
    ) {
        let records = self.items.iter().map(|&(id, light)| Light { shadow: shadow(id), ..light });
        recorder.write(&self.rows, 0, &Vec::from_iter(records));
        recorder.write(&self.uniform, 0, &[self.layout]);
        let resources = (bind!(view: view), self.resources());
        recorder.compute(Pass::LightCull).dispatch(CULL_LIGHTS, resources, [self.masks(), 1, 1]);
    }

    pub fn resources(&self) -> impl Resources {
        bind!(lights: &self.uniform, light_rows: &self.rows)
    }

    fn masks(&self) -> u32 {
        self.layout.slices + self.layout.tile_columns * self.layout.tile_rows
    }
}

fn create_rows(gpu: &Gpu, words: u32) -> wgpu::Buffer {
    gpu.storage_buffer("light rows", 4 * u64::from(words.max(64).next_power_of_two()))
}

fn lay_out(view: &shaders::View, items: &[(LightId, Light)]) -> Lights {
    let ranged = items.iter().filter(|(_, it)| it.kind != LIGHT_DIRECTIONAL && it.range > 0.0);
    let depths = ranged.map(|(_, light)| {
        let depth = (light.position - view.eye).dot(view.forward);
        (depth - light.range, depth + light.range)
    });
    let span = depths.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
    let (count, (near, far)) = (items.len() as u32, span.unwrap_or_default());
    // Where no light has a range, one cluster has them all.
    let (slices, most_tiles) =
        if span.is_some() { (SLICES, (MOST_TESTS / count).min(MOST_TILES)) } else { (1, 1) };
    let tiles = |bits: u32| -> UVec2 { view.size.map(|side| side.div_ceil(1 << bits)) };
    let tile_bits = (3..16).find(|&bits| tiles(bits).element_product() <= most_tiles).unwrap_or(16);
    let (words, start) = (count.div_ceil(32).max(1), near.max(0.0));
    let run = words.div_ceil(32).next_power_of_two();
    Lights {
        count,
        first_mask: count * size_of::<Light>() as u32 / 4,
        mask_words: words.next_multiple_of(run),
        run_bits: run.ilog2(),
        tile_columns: tiles(tile_bits).x,
        tile_rows: tiles(tile_bits).y,
        tile_bits,
        slices,
        slicing: Vec2::new(start, slices.pow(2) as f32 / (far - start).max(1e-6)),
        ..Default::default()
    }
}
