//! Draws the [`LightingView`]s.

use glam::UVec2;
use nanomesh_shaders::Flags;
use nanomesh_shaders::lighting::{
    Inspection, SHOW_ALBEDO, SHOW_BRICKS, SHOW_EMISSION, SHOW_LIGHT, SHOW_NORMALS, SHOW_VOXELS,
};
use nanomesh_shaders::passes::lighting::debug::{Cascades, DenseMip, Indirect, Sparse};

use super::inputs::LitView;
use super::targets::picture;
use super::world::World;
use crate::gpu::{Gpu, Recorder, Resources, Shader, bind, workgroups_8x8};
use crate::settings::LightingView;
use crate::stats::Pass;

/// One view's debug picture.
pub struct Inspector {
    pub size: UVec2,
    picture: wgpu::TextureView,
    uniform: wgpu::Buffer,
}

impl Inspector {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let uniform = gpu.uniform_buffer::<Inspection>("inspection");
        Self { size, picture: picture(gpu, size), uniform }
    }

    /// None while what the view shows is not there yet.
    pub fn draw(
        &self,
        recorder: &mut Recorder,
        lit: &LitView,
        world: Option<&World>,
        (flags, shading): (Flags, impl Resources),
    ) -> Option<wgpu::TextureView> {
        let (view, mip) = (lit.debug?, lit.settings().debug_mip.min(8));
        let show = match view {
            LightingView::Voxels => SHOW_VOXELS,
            LightingView::Bricks => SHOW_BRICKS,
            LightingView::VoxelAlbedo => SHOW_ALBEDO,
            LightingView::VoxelNormals => SHOW_NORMALS,
            LightingView::VoxelEmissive => SHOW_EMISSION,
            _ => SHOW_LIGHT,
        };
        recorder.write(&self.uniform, 0, &[Inspection { show, mip, ..Default::default() }]);
        let resources =
            (bind!(inspection: &self.uniform, picture: &self.picture), shading, lit.resources());
        let (mut pass, workgroups) =
            (recorder.compute(Pass::LightingView), workgroups_8x8(self.size));
        let world = world.filter(|world| world.voxels.have_come());
        match view {
            LightingView::Indirect => {
                pass.dispatch(Shader::compute(Indirect).with(flags), resources, workgroups)
            }
            LightingView::Cascades => {
                pass.dispatch(Shader::compute(Cascades).with(flags), resources, workgroups)
            }
            _ if view.shows_volume() && mip > 0 => {
                world?.dense.as_ref()?;
                pass.dispatch(Shader::compute(DenseMip), resources, workgroups);
            }
            _ => world.map(|_| pass.dispatch(Shader::compute(Sparse), resources, workgroups))?,
        }
        Some(self.picture.clone())
    }
}
