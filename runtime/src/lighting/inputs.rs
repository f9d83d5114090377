//! What lighting is given of a view.

use nanomesh_shaders as shaders;

use crate::context::Context;
use crate::gpu::{Resources, bind};
use crate::scene::LightId;
use crate::settings::{LightingSettings, LightingView};

/// A view whose depth is complete.
pub(crate) struct LitView<'a> {
    pub context: &'a Context<'a>,
    pub view: &'a shaders::View,
    pub lights: &'a [(LightId, shaders::Light)],
    pub debug: Option<LightingView>,
    /// The uniforms of `view` and of `lights`.
    pub buffers: [&'a wgpu::Buffer; 2],
    /// Depth, normals and motion.
    pub gbuffer: [&'a wgpu::TextureView; 3],
}

impl LitView<'_> {
    pub(super) fn settings(&self) -> &LightingSettings {
        &self.context.settings.lighting
    }

    pub(super) fn resources(&self) -> impl Resources {
        let ([view, lights], [depth, normals, motion]) = (self.buffers, self.gbuffer);
        let own = bind!(view: view, lights: lights, depth: depth, normals: normals, motion: motion);
        (own, self.context.gpu_scene.sky.resources())
    }
}
