//! Our light for the host's shaders, and the host's shadows for ours.

use nanomesh_format::Aabb;
use nanomesh_shaders::{Flags, HOST_FUNCTIONS, HOST_MODULE, Request};

use super::irradiance::Irradiance;
use super::shadows::Atlas;
use crate::gpu::{Gpu, Library, Resources, bind};

/// Our cameras, lamps, shadows and global illumination, for the host's own pipelines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LightModule {
    /// Plain WGSL to put before your own. Its public names start with `nanomesh`.
    pub wgsl: String,
    /// For your pipeline's layout. It is the same under all settings, and in shadow passes.
    pub layout: wgpu::BindGroupLayout,
}

/// A box around some of the host's geometry that casts shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caster {
    /// In world space.
    pub bounds: Aabb,
    /// Whether what is inside has changed since the last frame. A box that has needs no mention.
    pub moves: bool,
}

/// Draws the host's casters into a pass, with the bind group of the [`LightModule`].
pub(crate) type DrawCasters<'a> = &'a mut dyn FnMut(&mut wgpu::RenderPass, &wgpu::BindGroup);

pub(crate) struct HostLight {
    library: Library,
    /// Whether the host has asked for the module, without which no volume is traced for it.
    pub is_wanted: bool,
    /// These stand in for a volume that is not traced, and for the atlas while it is drawn to.
    no_volume: Irradiance,
    no_atlas: wgpu::TextureView,
}

impl HostLight {
    pub fn new(gpu: &Gpu) -> Self {
        let (module, entry_points) = (HOST_MODULE, HOST_FUNCTIONS);
        let request = Request { module, entry_points, flags: Flags::SHADOWS, ..Default::default() };
        Self {
            library: Library::new(gpu, request),
            is_wanted: false,
            no_volume: Irradiance::new(gpu, false),
            no_atlas: Atlas::new(gpu, 1, 1).whole,
        }
    }

    pub fn module(&mut self, group: u32) -> LightModule {
        self.is_wanted = true;
        let wgsl = self.library.wgsl.replace("@group(0)", &format!("@group({group})"));
        LightModule { wgsl, layout: self.library.layout().clone() }
    }

    pub(super) fn bind(&self, gpu: &mut Gpu, resources: impl Resources) -> wgpu::BindGroup {
        let blanks = (self.no_volume.resources(), bind!(shadow_atlas: &self.no_atlas));
        self.library.bind(gpu, (resources, blanks))
    }
}
