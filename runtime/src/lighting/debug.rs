//! Draws the [`LightingView`]s.

use glam::UVec2;
use nanomesh_shaders::lighting::{
    Inspection, SHOW_ALBEDO, SHOW_BRICKS, SHOW_EMISSION, SHOW_LIGHT, SHOW_NORMALS, SHOW_VOXELS,
};

use super::{LightingView, ShadingInputs};
use crate::frame::Frame;
use crate::gpu::{Bindings, Gpu, Recorder, Shader, groups_8x8};

impl LightingView {
    /// Whether it shows the voxel scene, which is then built even with no tracer.
    pub(super) fn shows_voxels(self) -> bool {
        !matches!(self, Self::Indirect | Self::Cascades)
    }

    /// Whether it shows a volume, which is then fitted even for the brick tracer.
    pub(super) fn shows_volume(self) -> bool {
        matches!(self, Self::DirectRadiance | Self::FinalRadiance)
    }

    /// The entry point, and what it shows.
    fn shader(self, mip: u32) -> (&'static str, u32) {
        match self {
            Self::Voxels => ("sparse", SHOW_VOXELS),
            Self::Bricks => ("sparse", SHOW_BRICKS),
            Self::VoxelAlbedo => ("sparse", SHOW_ALBEDO),
            Self::VoxelNormals => ("sparse", SHOW_NORMALS),
            Self::VoxelEmissive => ("sparse", SHOW_EMISSION),
            Self::DirectRadiance | Self::FinalRadiance if mip > 0 => ("dense_mip", 0),
            Self::DirectRadiance | Self::FinalRadiance | Self::FaceLight => ("sparse", SHOW_LIGHT),
            Self::Indirect => ("indirect", 0),
            Self::Cascades => ("cascades", 0),
        }
    }
}

/// One view's debug picture.
pub struct Inspector {
    pub size: UVec2,
    picture: wgpu::TextureView,
    uniform: wgpu::Buffer,
}

impl Inspector {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let uniform = gpu.uniform_buffer::<Inspection>("inspection");
        Self { size, picture: super::picture(gpu, size), uniform }
    }

    /// None while what `view` shows is not there yet.
    pub fn draw(
        &self,
        recorder: &mut Recorder,
        frame: &Frame,
        view: LightingView,
        inputs: &ShadingInputs,
    ) -> Option<wgpu::TextureView> {
        let mip = frame.settings.lighting.debug_mip.min(8);
        let (entry, show) = view.shader(mip);
        match entry {
            "sparse" => inputs.bindings.get("voxels")?,
            "dense_mip" => inputs.bindings.get("radiance_mips")?,
            _ => inputs.bindings.get("shadows")?,
        };
        recorder.write(&self.uniform, 0, &[Inspection { show, mip, ..Default::default() }]);
        let plain = Shader::new("lighting::debug", entry);
        let shader = inputs.flags.iter().fold(plain, |shader, flag| shader.with(flag, true));
        let own = Bindings::new().with("inspection", &self.uniform).with("picture", &self.picture);
        let sets = [&own, &inputs.bindings, frame.bindings];
        recorder.compute("lighting view").dispatch(shader, &sets, groups_8x8(self.size));
        Some(self.picture.clone())
    }
}
