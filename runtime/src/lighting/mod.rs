//! Shadows, global illumination and temporal anti-aliasing.

use glam::Vec2;

use crate::frame::Frame;
use crate::gpu::{Bindings, Gpu, Recorder};
use crate::scene::Scene;

/// How light is computed beyond direct, unshadowed shading.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct LightingSettings {
    /// The tracer of indirect light.
    pub gi: Gi,
}

impl LightingSettings {
    /// Direct light and the sky alone: no shadows, bounces or anti-aliasing.
    pub fn off() -> Self {
        Self { gi: Gi::Off }
    }
}

named_enum! {
    /// A tracer of indirect light.
    #[derive(Default)]
    pub enum Gi {
        /// The unoccluded sky.
        Off = "off",
        /// Rays through sparse voxel bricks.
        #[default]
        Bricks = "bricks",
        /// Cones through a dense voxel volume.
        Cones = "cones",
    }
}

named_enum! {
    /// A picture of the lighting's inner state.
    pub enum LightingView {
        /// Indirect light alone.
        Indirect = "indirect",
    }
}

/// What all views share.
pub(crate) struct Lighting {}

/// What each view keeps between frames. It outlives a resize.
#[derive(Default)]
pub(crate) struct ViewLighting {}

/// What the shading passes need for `package::lighting::apply`.
#[derive(Default)]
pub(crate) struct ShadingInputs {
    pub bindings: Bindings,
    /// At most four `@if` flags.
    pub flags: Vec<&'static str>,
}

impl Lighting {
    pub fn new(_gpu: &Gpu) -> Self {
        Self {}
    }

    /// Runs once a frame, after the scene's uploads and before any view.
    pub fn update(&mut self, _recorder: &mut Recorder, _scene: &Scene, _: &LightingSettings) {}

    /// How far to shift frame number `frame` of a lit view, in pixels.
    pub fn jitter(_frame: u32, _settings: &LightingSettings) -> Vec2 {
        Vec2::ZERO
    }

    /// Whether the `normals` and `motion` of `package::gbuffer` are read.
    pub fn needs_gbuffer(_settings: &LightingSettings) -> bool {
        false
    }

    /// Runs when depth is complete.
    pub fn before_shading(
        &mut self,
        _recorder: &mut Recorder,
        _state: &mut ViewLighting,
        _frame: &Frame,
    ) -> ShadingInputs {
        ShadingInputs::default()
    }

    /// Runs when `color` holds all surfaces. Returns a picture that replaces it, if any.
    pub fn after_shading(
        &mut self,
        _recorder: &mut Recorder,
        _state: &mut ViewLighting,
        _frame: &Frame,
        _color: &wgpu::TextureView,
    ) -> Option<wgpu::TextureView> {
        None
    }

    /// Whether more frames of a still scene would leave the picture as it is.
    pub fn is_settled(&self, _state: &ViewLighting, _settings: &LightingSettings) -> bool {
        true
    }

    /// Named counts for the host's statistics.
    pub fn counters(&self, _state: &ViewLighting) -> Vec<(&'static str, u64)> {
        Vec::new()
    }
}
