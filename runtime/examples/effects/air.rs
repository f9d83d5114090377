//! Fog after the opaque surfaces, and sparks before TAA.

use nanomesh_runtime::glam::Vec4;
use nanomesh_runtime::{Frame, HostPasses, Renderer};
use wgpu::util::DeviceExt;

use crate::bind;
use crate::shared::Pipeline;

const SPARKS: u32 = 150;

pub struct Air {
    pub time: f32,
    /// Where the sparks rise from, and the scale of the place.
    source: Vec4,
    device: wgpu::Device,
    layout: wgpu::BindGroupLayout,
    fog: wgpu::RenderPipeline,
    sparks: wgpu::RenderPipeline,
}

impl Air {
    pub fn new(device: &wgpu::Device, renderer: &mut Renderer, source: Vec4) -> Self {
        let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty,
            count: None,
        };
        let uniform = wgpu::BindingType::Buffer {
            ty: Default::default(),
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let depth = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: Default::default(),
            multisampled: false,
        };
        let entries = &[entry(0, uniform), entry(1, depth)];
        let layout = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });

        let light = renderer.light_module(0);
        let (wgsl, layouts) =
            (light.wgsl + include_str!("air.wgsl"), &[Some(&light.layout), Some(&layout)]);
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let fog = Pipeline {
            vertex: "screen_corner",
            fragment: Some("fog"),
            layouts,
            blend,
            depth: None,
        };
        let sparks = Pipeline { vertex: "spark_corner", fragment: Some("spark"), ..fog };
        let (fog, sparks) = (fog.create(device, &wgsl), sparks.create(device, &wgsl));
        Self { time: 0.0, source, device: device.clone(), layout, fog, sparks }
    }

    fn bind(&self, texture: &wgpu::TextureView) -> wgpu::BindGroup {
        let uniform = self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::bytes_of(&[self.source, Vec4::X * self.time]),
            usage: wgpu::BufferUsages::UNIFORM,
        });
        let resources =
            [(0, uniform.as_entire_binding()), (1, wgpu::BindingResource::TextureView(texture))];
        bind(&self.device, &self.layout, resources)
    }
}

fn draw(
    mut pass: wgpu::RenderPass,
    pipeline: &wgpu::RenderPipeline,
    groups: [wgpu::BindGroup; 2],
    triangles: u32,
) {
    pass.set_pipeline(pipeline);
    (0..).zip(&groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
    pass.draw(0..3, 0..triangles);
}

impl HostPasses for Air {
    fn after_opaque(&mut self, frame: &mut Frame) {
        let groups = [frame.light(), self.bind(&frame.depth())];
        draw(frame.screen_pass(), &self.fog, groups, 1);
    }

    fn before_taa(&mut self, frame: &mut Frame) {
        let groups = [frame.light(), self.bind(&frame.depth())];
        draw(frame.screen_pass(), &self.sparks, groups, SPARKS);
    }
}
