//! What refraction needs: the depth of the nearest glass, and a blurred copy of what is behind it.

use glam::UVec2;
use nanomesh_shaders::passes::shade::blur;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::gpu::{
    Gpu, PipelineKey, RasterState, Recorder, Resources, Shader, bind, clear_color,
    texture_descriptor,
};
use crate::lighting::linear_sampler;
use crate::stats::Pass;

pub(super) const GLASS_DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

pub(super) struct GlassTargets {
    pub depth: TextureView,
    behind: TextureView,
    /// Each of its mips.
    mips: Vec<TextureView>,
    sampler: wgpu::Sampler,
}

fn halve(format: TextureFormat) -> Shader<(blur::Corner, blur::Halve)> {
    let state = RasterState { color: Some(format), ..Default::default() };
    Shader::raster(blur::Corner, blur::Halve, state)
}

impl GlassTargets {
    /// For pictures of this `format`.
    pub fn new(gpu: &Gpu, size: UVec2, format: TextureFormat) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_DST;
        // The last has two or three texels along its longer side.
        let mip_level_count = size.max_element().ilog2().max(1);
        let behind = gpu.device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count,
            ..texture_descriptor("behind glass", size.extend(1), format, usage)
        });
        let mip = |base_mip_level| {
            let mip_level_count = Some(1);
            behind.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level,
                mip_level_count,
                ..Default::default()
            })
        };
        Self {
            depth: gpu.texture(
                "glass depth",
                size,
                GLASS_DEPTH_FORMAT,
                TextureUsages::RENDER_ATTACHMENT,
            ),
            mips: (0..mip_level_count).map(mip).collect(),
            behind: behind.create_view(&Default::default()),
            sampler: linear_sampler(gpu, None),
        }
    }

    pub fn pipeline(format: TextureFormat) -> PipelineKey {
        halve(format).key
    }

    /// Takes `picture` as what lies behind the glass.
    pub fn capture(&self, recorder: &mut Recorder, picture: &TextureView) {
        let (from, to) = (picture.texture(), self.behind.texture());
        recorder.encoder.copy_texture_to_texture(
            from.as_image_copy(),
            to.as_image_copy(),
            from.size(),
        );
        for (finer, coarser) in self.mips.iter().zip(&self.mips[1..]) {
            let mut render = recorder.render(Pass::Blend, clear_color(coarser), None);
            render.bind(
                halve(to.format()),
                bind!(finer_mip: finer, behind_glass_sampler: &self.sampler),
            );
            render.pass.draw(0..3, 0..1);
        }
    }

    pub fn resources(&self) -> impl Resources {
        bind!(behind_glass: &self.behind, behind_glass_sampler: &self.sampler)
    }
}
