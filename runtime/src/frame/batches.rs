//! Which classes of materials are shaded together.
//!
//! wgpu waits between dispatches that write one texture, so hundreds of them cost more than the
//! shading itself. Where the device can bind many textures, classes that differ in nothing else
//! share a dispatch, each in its own layer of the banks.

use nanomesh_shaders::{Flags, LAYER_BITS, MAP_FLAGS, MAX_BANK_LAYERS, Slots, Source};
use rustc_hash::FxHashMap;

use crate::device::Capabilities;
use crate::gpu::{Handle, Resources, Shader};
use crate::gpu_scene::GpuScene;
use crate::scene::{MaterialKind, ShadeClass, ShadeSource};
use crate::settings::Profile;

/// So few classes keep a dispatch each, and the simpler shaders.
const FEW_CLASSES: u32 = 8;

/// How a shader is specialized for materials.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Specialization {
    pub kind: MaterialKind,
    layers: usize,
}

/// The classes of one draw or dispatch.
pub(super) struct Batch<'a> {
    pub specialization: Specialization,
    /// With their bins. The first one's lists the tiles of all.
    members: Vec<(u32, &'a ShadeClass)>,
}

/// How many textures a dispatch may bind in banks. Draws overlap by themselves, and need none.
pub(super) fn bank_textures(device: &Capabilities, profile: Profile, classes: u32) -> u32 {
    if profile == Profile::Desktop && classes > FEW_CLASSES { device.bank_textures } else { 0 }
}

impl Specialization {
    /// Factors alone, or voxels: one of the two can stand in for any other.
    pub fn plain(voxels: bool) -> Self {
        let source = if voxels { ShadeSource::Voxels } else { ShadeSource::Plain };
        Self::new(MaterialKind { source, ..Default::default() }, 0)
    }

    pub fn new(kind: MaterialKind, bank_textures: u32) -> Self {
        let layers =
            (bank_textures as usize).checked_div(kind.maps.iter().filter(|it| **it).count());
        Self { kind, layers: layers.unwrap_or(1).clamp(1, MAX_BANK_LAYERS) }
    }

    pub fn apply<P>(&self, shader: Shader<P>) -> Shader<P> {
        let maps = MAP_FLAGS.iter().zip(self.kind.maps).map(|(flag, on)| flag.when(on));
        let flags = maps.fold(Flags::BATCHED.when(self.layers > 1), |all, flag| all | flag);
        let source = match self.kind.source {
            ShadeSource::Plain => Flags::NONE,
            ShadeSource::Transformed => Flags::MAP_TRANSFORMS,
            ShadeSource::Voxels => Flags::VOXELS,
        };
        shader
            .with(flags | source | self.kind.lobes)
            .with_material(self.layers, self.kind.hook.map(|hook| hook.0))
    }
}

/// Batches `classes`, which come with their bins, sorted by pipeline. Those that `specialize` gives
/// nothing for are left out.
pub(super) fn gather<'a>(
    classes: impl Iterator<Item = (u32, &'a ShadeClass)>,
    specialize: impl Fn(MaterialKind) -> Option<Specialization>,
) -> Vec<Batch<'a>> {
    let (mut batches, mut open) = (Vec::<Batch>::new(), FxHashMap::default());
    for member @ (_, class) in classes {
        let samplers = class.maps.map(|map| map.map(|(_, sampler)| sampler));
        let latest =
            open.entry((samplers, class.hook, class.source, class.lobes)).or_insert(usize::MAX);
        match batches.get_mut(*latest).filter(|it| it.members.len() < it.specialization.layers) {
            Some(batch) => batch.members.push(member),
            None => {
                let Some(specialization) = specialize(class.kind()) else { continue };
                *latest = batches.len();
                batches.push(Batch { specialization, members: vec![member] });
            }
        }
    }
    batches.sort_by_key(|batch| batch.specialization);
    batches
}

impl Batch<'_> {
    pub fn bin(&self) -> u32 {
        self.members[0].0
    }

    /// Each member's bin, and its entry in `bin_places`: the bin of the batch and its layer there.
    pub fn places(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(&self.members).map(|(layer, &(bin, _))| (bin, self.bin() << LAYER_BITS | layer))
    }

    pub fn resources<'a>(&'a self, scene: &'a GpuScene) -> impl Resources {
        MaterialResources { batch: self, scene }
    }
}

struct MaterialResources<'a> {
    batch: &'a Batch<'a>,
    scene: &'a GpuScene,
}

impl Resources for MaterialResources<'_> {
    const SLOTS: Slots = 0;

    fn get(&self, source: &Source) -> Option<Handle<'_>> {
        let map = |kind, layer: usize| self.batch.members.get(layer)?.1.maps[kind as usize];
        match *source {
            Source::Slot(_) | Source::Host(_) | Source::VertexHook(..) => None,
            Source::Map(kind, layer) => {
                Some(Handle::Texture(self.scene.textures.view(map(kind, layer).map(|map| map.0))))
            }
            Source::MapSampler(kind) => {
                Some(Handle::Sampler(self.scene.materials.samplers.get(map(kind, 0)?.1)))
            }
        }
    }
}
