//! What lighting is given of a view.

use nanomesh_shaders as shaders;

use super::host::HostLight;
use crate::context::Context;
use crate::gpu::Resources;
use crate::lights::ViewLights;
use crate::scene::LightId;
use crate::settings::{LightingSettings, LightingView};
use crate::visibility::Visibility;

/// A view whose depth is complete.
pub(crate) struct LitView<'a> {
    pub context: &'a Context<'a>,
    pub view: &'a shaders::View,
    pub lights: &'a [(LightId, shaders::Light)],
    pub debug: Option<LightingView>,
    /// Its depth and ids, and the uniform of `view`.
    pub visibility: &'a Visibility,
    pub light_buffers: &'a ViewLights,
    pub last_picture: LastPicture<'a>,
    /// Where the host has passes in this frame.
    pub host: Option<&'a HostLight>,
}

/// What the view showed a frame ago, which reflections read before this frame is shaded.
#[derive(Clone, Copy)]
pub(crate) struct LastPicture<'a> {
    /// Of any size.
    pub texture: &'a wgpu::TextureView,
    /// Turns its colours into radiance; 0 if it holds none.
    pub scale: f32,
}

impl LitView<'_> {
    pub(super) fn settings(&self) -> &LightingSettings {
        &self.context.settings.lighting
    }

    pub(super) fn resources(&self) -> impl Resources {
        (self.light_buffers.resources(), self.visibility.resources(self.context))
    }
}
