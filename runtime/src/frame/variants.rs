//! Which pipelines a view needs, and when a frame waits for them.
//!
//! A frame waits only if it is a view's first, if the settings now call for other passes, if a vertex
//! hook has come or gone, or if lighting is `offline`. What an edit of the scene calls for is compiled beside the frames, which
//! meanwhile draw with what they have: a new kind of material without its maps and hook, and a
//! blended one or the first deformed instance not at all.

use glam::UVec2;
use nanomesh_shaders::Flags;

use super::targets::{COLOR_FORMAT, Method};
use super::{batches, blend, motion, present, taa, tiles};
use crate::device::Capabilities;
use crate::gpu::{Gpu, PipelineKey, Pipelines, SCATTER_PATCHES};
use crate::gpu_scene::DRAIN_FEEDBACK;
use crate::lighting;
use crate::lights::CULL_LIGHTS;
use crate::scene::{MaterialKind, Scene};
use crate::settings::{Profile, Settings, ViewMode};
use crate::visibility::{self, can_rasterize_in_compute};

/// What the settings and the view decide.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Passes {
    pub method: Method,
    pub taa: bool,
    pub motion_vectors: bool,
    pub software: bool,
    /// Changes with the set of vertex hooks: how many there are, and the number of the last.
    vertex_hooks: Option<(usize, u32)>,
    /// None in a debug view, whose own pipelines are compiled when they are used.
    lighting: Option<lighting::Passes>,
}

impl Passes {
    /// Whether TAA can tone-map too. That saves a tile-based GPU a trip through memory, while any
    /// other resolves faster in compute.
    pub fn shows_from_taa(&self) -> bool {
        self.taa && self.method.profile == Profile::Mobile
    }
}

/// All that decides a view's pipelines.
#[derive(Clone, PartialEq)]
pub(crate) struct Variants {
    pub(super) passes: Passes,
    pub deformed: bool,
    /// Whether any pack could call for deformed ones.
    deformable: bool,
    /// Textures that a dispatch may bind in banks.
    pub(super) bank_textures: u32,
    kinds: Vec<MaterialKind>,
}

impl Variants {
    /// The profile of `settings` must be resolved.
    pub fn new(
        Gpu { capabilities: device, hooks, .. }: &Gpu,
        scene: &Scene,
        settings: &Settings,
        (size, mode, host_passes): (UVec2, ViewMode, bool),
    ) -> Self {
        let (profile, deformed, deformable) =
            (settings.profile, scene.has_deformed(), scene.can_deform());
        let lighting =
            mode.is_lit().then(|| lighting::Passes::new(&settings.lighting, host_passes));
        let taa = settings.lighting.taa && mode == ViewMode::Lit;
        // Unless it has passes, the host never sees a picture that is resolved afterwards.
        let color = if taa && profile == Profile::Mobile && !host_passes {
            device.packed_color
        } else {
            COLOR_FORMAT
        };
        let passes = Passes {
            method: Method { profile, color },
            taa,
            motion_vectors: settings.motion_vectors || host_passes,
            software: profile == Profile::Desktop && can_rasterize_in_compute(device, size),
            vertex_hooks: hooks
                .vertex
                .last_key_value()
                .map(|(&last, _)| (hooks.vertex.len(), last)),
            lighting,
        };
        let bank_textures =
            batches::bank_textures(device, profile, scene.materials.shade_classes.len());
        let kinds =
            scene.materials.kinds.keys().map(|kind| kind.with_hooks(&hooks.material)).collect();
        Self { passes, deformed, deformable, bank_textures, kinds }
    }

    /// Every pipeline of a frame.
    pub fn pipelines(&self, device: &Capabilities) -> Vec<PipelineKey> {
        let Passes { method, taa, motion_vectors, software, vertex_hooks, lighting } = self.passes;
        let deformation =
            Flags::DEFORMED.when(self.deformed) | Flags::DISPLACED.when(vertex_hooks.is_some());
        let mut keys = visibility::pipelines(device, software, deformation);
        keys.extend([SCATTER_PATCHES.key, DRAIN_FEEDBACK.key]);
        keys.extend((taa || motion_vectors).then(|| motion::WRITE.with(deformation).key));
        keys.extend(taa.then_some(taa::RESOLVE.key));
        let Some(lighting) = lighting else { return keys };
        keys.extend(lighting.pipelines(device, method.profile, deformation));
        keys.extend([CULL_LIGHTS.key, tiles::classify_shader(device, method.profile).key]);
        for light in lighting.shading_flags() {
            keys.extend(method.pipelines(light | deformation, &self.kinds, self.bank_textures));
            keys.extend(blend::pipelines(method, light | deformation, &self.kinds));
        }
        // The largest take longest, so they go first.
        keys.reverse();
        keys
    }

    /// Those that show a frame on a target of `format`.
    pub fn presenting(
        &self,
        format: wgpu::TextureFormat,
    ) -> impl Iterator<Item = PipelineKey> + use<> {
        let merged = self.passes.shows_from_taa().then(|| taa::resolve_and_show(format).key);
        present::pipelines(format).into_iter().chain(merged)
    }

    /// Those that the first deformed instance would need, where there could be one.
    pub fn foreseen(&self, device: &Capabilities) -> Vec<PipelineKey> {
        if !self.deformable || self.deformed {
            return Vec::new();
        }
        Self { deformed: true, ..self.clone() }.pipelines(device)
    }

    /// Requests the pipelines, and waits for them if a frame cannot go on with those of `current`.
    /// Returns whether they are ready.
    pub(super) fn prepare(
        &self,
        pipelines: &mut Pipelines,
        device: &Capabilities,
        current: Option<&Self>,
        offline: bool,
    ) -> bool {
        if !pipelines.compile_in_background() {
            return true;
        }
        let keys = self.pipelines(device);
        for key in keys.iter().copied().chain(self.foreseen(device)) {
            pipelines.request(key);
        }
        if offline || current.is_none_or(|current| current.passes != self.passes) {
            // From the back, which the threads have not begun.
            keys.iter().rev().for_each(|&key| _ = pipelines.get(key));
        }
        keys.iter().all(|key| pipelines.is_ready(key))
    }
}
