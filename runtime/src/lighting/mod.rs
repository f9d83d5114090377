//! Shadows, global illumination and temporal anti-aliasing.
//!
//! Once a frame, for its first view: shadow maps are redrawn where they are out of date, changed
//! bricks enter the voxel scene, and its faces are lit. Then each view traces rays or cones from
//! a grid of screen probes, which shading interpolates. Each stage stops once it has settled.

mod debug;
mod dense;
mod inject;
mod noise;
mod probes;
mod settings;
mod shadows;
mod taa;
mod view;
mod volume;
mod voxels;
mod world;

use glam::{UVec2, Vec2};
use nanomesh_format::{Aabb, PackError};

pub use settings::{
    Bounce, ConeSettings, Gi, LightingSettings, LightingView, ShadowSettings, VoxelSettings,
};
pub(crate) use view::ViewLighting;
pub use volume::GiVolume;

use crate::frame::Frame;
use crate::gpu::{Bindings, Gpu, Recorder};
use crate::scene::Scene;

use shadows::Shadows;

use world::World;

/// What all views share.
#[derive(Default)]
pub(crate) struct Lighting {
    shadows: Option<Shadows>,
    world: Option<World>,
    /// Holds the scene, and changes only now and then while things move.
    bounds: Aabb,
    settings: LightingSettings,
    geometry_version: u64,
    /// Counts the frames in which anything but a camera has changed.
    epoch: u64,
    /// A view has been drawn since the last update.
    followed: bool,
}

/// What the shading passes need for `package::lighting::apply`.
#[derive(Clone, Default)]
pub(crate) struct ShadingInputs {
    pub bindings: Bindings,
    /// At most four `@if` flags.
    pub flags: Vec<&'static str>,
}

impl Lighting {
    pub fn new(_gpu: &Gpu) -> Self {
        Self::default()
    }

    /// Runs once a frame, after the scene's uploads and before any view.
    pub fn update(&mut self, _recorder: &mut Recorder, scene: &Scene, settings: &LightingSettings) {
        self.shadows.iter_mut().for_each(|shadows| shadows.note_changes(scene));
        self.world.iter_mut().for_each(|world| world.voxels.note_changes(scene));
        self.bounds = loosely_fitted(self.bounds, scene.bounds());
        let unchanged =
            scene.changes().is_empty() && scene.geometry_version() == self.geometry_version;
        if !unchanged || self.settings != *settings {
            (self.settings, self.geometry_version) = (settings.clone(), scene.geometry_version());
            self.epoch += 1;
        }
        self.followed = false;
    }

    /// How far to shift frame number `frame` of a lit view, in pixels.
    pub fn jitter(frame: u32, settings: &LightingSettings) -> Vec2 {
        if settings.taa { taa::jitter(frame) } else { Vec2::ZERO }
    }

    /// Whether the `normals` and `motion` of `package::gbuffer` are read.
    pub fn needs_gbuffer(settings: &LightingSettings) -> bool {
        settings.taa || settings.gi != Gi::Off
    }

    /// Runs when depth is complete.
    pub fn before_shading(
        &mut self,
        recorder: &mut Recorder,
        state: &mut ViewLighting,
        frame: &Frame,
    ) -> ShadingInputs {
        let first = !std::mem::replace(&mut self.followed, true);
        let mut inputs = self.cast_shadows(recorder, frame, first);
        if first {
            self.light_world(recorder, frame, &inputs.bindings);
        }
        let spreading = self.world.as_ref().is_some_and(|world| world.injector.is_spreading());
        state.stillness.advance(frame, self.epoch, spreading);
        match self.world.as_ref().and_then(|world| Some((world.bindings()?, world.dense.is_some())))
        {
            Some((world, dense)) => state.gather(recorder, frame, &world, dense, &mut inputs),
            None => state.probes = None,
        }
        state.inputs =
            if frame.debug.is_some() { inputs.clone() } else { ShadingInputs::default() };
        inputs
    }

    fn cast_shadows(
        &mut self,
        recorder: &mut Recorder,
        frame: &Frame,
        first: bool,
    ) -> ShadingInputs {
        let settings = &frame.settings.lighting;
        // Injection and the debug views bind the atlas even where it holds no map.
        if !settings.shadows.enabled && settings.gi == Gi::Off && frame.debug.is_none() {
            self.shadows.take_if(|_| first);
            return ShadingInputs::default();
        }
        let shadows = self.shadows.get_or_insert_with(|| Shadows::new(recorder.gpu));
        if first {
            shadows.update(recorder, frame, self.bounds);
        }
        let flags = Vec::from_iter((!shadows.is_empty()).then_some("shadows"));
        ShadingInputs { bindings: shadows.bind(recorder, frame), flags }
    }

    fn light_world(&mut self, recorder: &mut Recorder, frame: &Frame, shadows: &Bindings) {
        let traced = match frame.settings.lighting.gi {
            Gi::Off => false,
            Gi::Bricks => true,
            Gi::Cones => world::volume(frame, &self.bounds).is_some(),
        };
        if self.bounds.is_empty()
            || !(traced || frame.debug.is_some_and(LightingView::shows_voxels))
        {
            self.world = None;
            return;
        }
        let world = self.world.get_or_insert_with(|| World::new(recorder, frame.scene));
        self.epoch += u64::from(world.update(recorder, frame, self.bounds, shadows));
    }

    /// Runs when `color` holds all surfaces. Returns a picture that replaces it, if any.
    pub fn after_shading(
        &mut self,
        recorder: &mut Recorder,
        state: &mut ViewLighting,
        frame: &Frame,
        color: &wgpu::TextureView,
    ) -> Option<wgpu::TextureView> {
        state.finish(recorder, frame, color)
    }

    /// Whether more frames of a still scene would leave the picture as it is.
    pub fn is_settled(&self, state: &ViewLighting, settings: &LightingSettings) -> bool {
        self.shadows.as_ref().is_none_or(Shadows::is_current)
            && self.world.as_ref().is_none_or(World::is_settled)
            && state.is_settled(settings)
    }

    /// What could not be read for the voxel scene since the last call.
    pub fn take_errors(&mut self) -> Vec<PackError> {
        self.world
            .as_mut()
            .map(|world| std::mem::take(&mut world.voxels.errors))
            .unwrap_or_default()
    }

    /// Named counts for the host's statistics.
    pub fn counters(&self, _state: &ViewLighting) -> Vec<(&'static str, u64)> {
        let shadows = self.shadows.iter().flat_map(Shadows::counters);
        shadows.chain(self.world.iter().flat_map(World::counters)).collect()
    }
}

/// `held` while it suits `scene`. A scene that has outgrown it gets room to go on growing.
fn loosely_fitted(held: Aabb, scene: Aabb) -> Aabb {
    let (old, new) = (held.size().max_element(), scene.size().max_element());
    match held.contains(&scene) {
        true if new * 1.5 > old => held,
        false if new < old * 1.5 => scene.grown(new * 0.05),
        _ => scene,
    }
}

/// Clamps to the edge and filters linearly, between mips too.
fn linear_sampler(gpu: &Gpu, compare: Option<wgpu::CompareFunction>) -> wgpu::Sampler {
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        compare,
        ..Default::default()
    })
}

/// A linear picture that compute shaders write.
fn picture(gpu: &Gpu, size: UVec2) -> wgpu::TextureView {
    gpu.texture(
        "lighting picture",
        size,
        wgpu::TextureFormat::Rgba16Float,
        wgpu::TextureUsages::STORAGE_BINDING,
    )
}
