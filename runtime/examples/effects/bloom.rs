//! Bloom, between TAA and tone mapping.

use nanomesh_runtime::glam::UVec2;
use nanomesh_runtime::{Frame, View};
use wgpu::BindingResource::TextureView;

use crate::bind;
use crate::shared::Pipeline;

pub struct Bloom {
    device: wgpu::Device,
    /// Across and down, each with its target.
    passes: [(wgpu::RenderPipeline, wgpu::TextureView); 2],
}

impl Bloom {
    pub fn new(device: &wgpu::Device, size: UVec2) -> Self {
        let passes = ["across", "down"].map(|name| {
            let pipeline =
                Pipeline { vertex: "corner", fragment: Some(name), ..Default::default() };
            let target = device.create_texture(&wgpu::TextureDescriptor {
                label: Some(name),
                size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: Frame::COLOR_FORMAT,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT
                    | wgpu::TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
                texture_binding_view_dimension: None,
            });
            (
                pipeline.create(device, include_str!("bloom.wgsl")),
                target.create_view(&Default::default()),
            )
        });
        Self { device: device.clone(), passes }
    }

    /// The view's picture with bloom, once it has one.
    pub fn draw(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
    ) -> Option<&wgpu::TextureView> {
        let (picture, [(_, spread), (_, result)]) = (view.color()?, &self.passes);
        let inputs = [(1, view.exposure()?.as_entire_binding()), (2, TextureView(spread))];
        for ((pipeline, target), input) in self.passes.iter().zip(inputs) {
            let group = bind(
                &self.device,
                &pipeline.get_bind_group_layout(0),
                [(0, TextureView(picture)), input],
            );
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: target,
                    depth_slice: None,
                    resolve_target: None,
                    ops: Default::default(),
                })],
                ..Default::default()
            });
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.draw(0..3, 0..1);
        }
        Some(result)
    }
}
