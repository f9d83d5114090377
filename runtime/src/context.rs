//! What every pass of a frame may read.

use nanomesh_shaders::Flags;

use crate::gpu_scene::GpuScene;
use crate::scene::Scene;
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub scene: &'a Scene,
    pub gpu_scene: &'a GpuScene,
    /// As the last update found them, with the profile resolved.
    pub settings: &'a Settings,
    /// Counts the updates.
    pub frame: u64,
    /// Whether this frame's update found the scene or the settings edited.
    pub edited: bool,
    /// The latest frame in which anything changed, pages and mips included.
    pub changed: u64,
    /// Whether shaders skin and morph. Until those are compiled, deformed instances are left out.
    pub deforms: bool,
}

impl Context<'_> {
    pub fn deformation(&self) -> Flags {
        Flags::DEFORMED.when(self.deforms) | self.displacement()
    }

    pub fn displacement(&self) -> Flags {
        Flags::DISPLACED.when(self.gpu_scene.displaces)
    }
}
