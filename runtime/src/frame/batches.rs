//! Which classes of materials are shaded together.
//!
//! wgpu waits between dispatches that write one texture, so hundreds of them cost more than the
//! shading itself. Where the device can bind many textures, classes that differ in nothing else
//! share a dispatch.

use nanomesh_shaders::{LANE_BITS, MAP_NAMES, MAX_LANES};
use rustc_hash::FxHashMap;

use crate::Scene;
use crate::gpu::{Bindings, Shader};
use crate::scene::ShadeClass;

/// So few classes keep a dispatch each, and the simpler shaders.
const FEW_CLASSES: u32 = 8;
/// Textures that lighting, a hook and the visibility buffer may take.
const OTHER_TEXTURES: u32 = 16;
/// More would only take longer to compile.
const MOST_TEXTURES: u32 = 128;
/// Those of the default limits, and `bin_places`.
const STORAGE_BUFFERS: u32 = 9;

/// The classes of one draw or dispatch, a lane each.
pub(super) struct Batch<'a> {
    /// With their bins. The first one's lists the tiles of all.
    members: Vec<(u32, &'a ShadeClass)>,
    lanes: usize,
}

/// How many textures a dispatch may bind for its lanes; none where it should have only one.
pub(super) fn spare_textures(scene: &Scene, limits: &wgpu::Limits) -> u32 {
    let worthwhile = scene.materials.shade_classes.len() > FEW_CLASSES
        && limits.max_storage_buffers_per_shader_stage >= STORAGE_BUFFERS;
    let spare = limits.max_sampled_textures_per_shader_stage.saturating_sub(OTHER_TEXTURES);
    if worthwhile { spare.min(MOST_TEXTURES) } else { 0 }
}

/// Batches `classes`, which come with their bins.
pub(super) fn gather<'a>(
    classes: impl Iterator<Item = (u32, &'a ShadeClass)>,
    spare_textures: u32,
) -> Vec<Batch<'a>> {
    let (mut batches, mut open) = (Vec::<Batch>::new(), FxHashMap::default());
    for member @ (_, class) in classes {
        let samplers = class.maps.map(|map| map.map(|(_, sampler)| sampler));
        let latest = open.entry((samplers, class.hook)).or_insert(usize::MAX);
        if let Some(batch) = batches.get_mut(*latest).filter(|b| b.members.len() < b.lanes) {
            batch.members.push(member);
        } else {
            let lanes = (spare_textures as usize).checked_div(samplers.iter().flatten().count());
            *latest = batches.len();
            batches.push(Batch {
                members: vec![member],
                lanes: lanes.unwrap_or(1).clamp(1, MAX_LANES),
            });
        }
    }
    batches
}

/// The contents of `bin_places`: for each of `bins`, the bin of its batch and its lane there.
pub(super) fn places(batches: &[Batch], bins: u32) -> Vec<u32> {
    let mut places = Vec::from_iter((0..bins).map(|bin| bin << LANE_BITS));
    for batch in batches {
        for (lane, &(bin, _)) in (0..).zip(&batch.members) {
            places[bin as usize] = batch.bin() << LANE_BITS | lane;
        }
    }
    places
}

impl Batch<'_> {
    pub fn bin(&self) -> u32 {
        self.members[0].0
    }

    /// Equal for batches that share a pipeline.
    pub fn pipeline(&self) -> impl Ord + use<> {
        let class = self.members[0].1;
        (class.maps.map(|map| map.is_some()), class.hook.map(|hook| hook.0))
    }

    pub fn has_lanes(&self) -> bool {
        self.lanes > 1
    }

    /// `shader` for these materials, and their resources. `hooks` holds each hook's.
    pub fn specialize(
        &self,
        shader: Shader,
        scene: &Scene,
        hooks: &[Bindings],
    ) -> (Shader, Bindings) {
        let first = self.members[0].1;
        let hook = first.hook.map(|hook| hook.0).filter(|&hook| (hook as usize) < hooks.len());
        let mut shader =
            shader.with("batched", self.has_lanes()).with_lanes(self.lanes).with_hook(hook);
        let mut own = hook.map(|hook| hooks[hook as usize].clone()).unwrap_or_default();
        for (kind, names) in MAP_NAMES.iter().enumerate() {
            let Some((_, sampler)) = first.maps[kind] else { continue };
            shader = shader.with(names.flag, true);
            own = own.with(&names.sampler, scene.materials.samplers.get(sampler));
            for (lane, name) in names.lanes[..self.lanes].iter().enumerate() {
                let map = self.members.get(lane).and_then(|(_, class)| class.maps[kind]);
                own = own.with(name, scene.streaming.textures.view(map.map(|map| map.0)));
            }
        }
        (shader, own)
    }
}
