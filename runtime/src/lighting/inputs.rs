//! What lighting is given of a view.

use nanomesh_shaders as shaders;

use crate::context::Context;
use crate::gpu::{Resources, bind};
use crate::lights::ViewLights;
use crate::scene::LightId;
use crate::settings::{LightingSettings, LightingView};

/// A view whose depth is complete.
pub(crate) struct LitView<'a> {
    pub context: &'a Context<'a>,
    pub view: &'a shaders::View,
    pub lights: &'a [(LightId, shaders::Light)],
    pub debug: Option<LightingView>,
    pub view_buffer: &'a wgpu::Buffer,
    pub light_buffers: &'a ViewLights,
    /// The last frame's resolved picture, of any size, and the `View::exposure` that it was stored with.
    #[expect(dead_code, reason = "for reflections")]
    pub history: Option<(&'a wgpu::TextureView, f32)>,
    /// Depth, normals and motion.
    pub gbuffer: [&'a wgpu::TextureView; 3],
}

impl LitView<'_> {
    pub(super) fn settings(&self) -> &LightingSettings {
        &self.context.settings.lighting
    }

    pub(super) fn resources(&self) -> impl Resources {
        let [depth, normals, motion] = self.gbuffer;
        let own = bind!(view: self.view_buffer, depth: depth, normals: normals, motion: motion);
        (own, self.light_buffers.resources(), self.context.gpu_scene.sky.resources())
    }
}
