//! The wgpu that the examples with passes of their own have in common.

use nanomesh_runtime::Frame;

/// A pipeline with no vertex buffers.
#[derive(Clone, Copy, Default)]
pub struct Pipeline<'a> {
    pub vertex: &'a str,
    /// None for a shadow map.
    pub fragment: Option<&'a str>,
    /// If there are none, they follow from the shader.
    pub layouts: &'a [Option<&'a wgpu::BindGroupLayout>],
    pub blend: Option<wgpu::BlendState>,
    /// Whether it writes depth, where it tests that at all.
    pub depth: Option<bool>,
}

impl Pipeline<'_> {
    pub fn create(self, device: &wgpu::Device, wgsl: &str) -> wgpu::RenderPipeline {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        let module =
            &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let layout = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: self.layouts,
            ..Default::default()
        };
        let layout = (!self.layouts.is_empty()).then(|| device.create_pipeline_layout(&layout));
        let targets =
            &[Some(wgpu::ColorTargetState { blend: self.blend, ..Frame::COLOR_FORMAT.into() })];
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.vertex),
            layout: layout.as_ref(),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex),
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: self.depth.map(|writes| wgpu::DepthStencilState {
                format: Frame::DEPTH_FORMAT,
                depth_write_enabled: Some(writes),
                // Depth is reversed, so nearer is greater.
                depth_compare: Some(wgpu::CompareFunction::Greater),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: self.fragment.map(|name| wgpu::FragmentState {
                module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
