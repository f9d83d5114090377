//! The pipelines of `merge.wgsl`, compiled at first use so that no frame lacks our picture.

use std::sync::{Mutex, PoisonError};

use bevy::core_pipeline::core_3d::CORE_3D_DEPTH_FORMAT;
use bevy::core_pipeline::prepass::{MOTION_VECTOR_PREPASS_FORMAT, NORMAL_PREPASS_FORMAT};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use nanomesh_runtime::Frame;
use nanomesh_runtime::wgpu::{self, util::DeviceExt};

pub(super) const IMPORTED_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    Import,
    /// To a colour of this format, and to the prepass textures that the camera has.
    Export {
        format: wgpu::TextureFormat,
        imported: bool,
        normal: bool,
        motion: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub direction: Direction,
    /// Of Bevy's targets.
    pub samples: u32,
}

#[derive(Resource)]
pub(crate) struct Merger {
    device: wgpu::Device,
    pipelines: Mutex<HashMap<Key, wgpu::RenderPipeline>>,
}

impl Merger {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), pipelines: default() }
    }

    pub(super) fn imported_depth(&self, size: wgpu::Extent3d) -> wgpu::TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("nanomesh imported depth"),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: IMPORTED_FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        });
        texture.create_view(&default())
    }

    /// Covers the viewport. `textures` are bound in order after the `values`.
    pub(super) fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        key: Key,
        values: &[f32],
        textures: &[&wgpu::TextureView],
    ) {
        let mut pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        let pipeline = pipelines.entry(key).or_insert_with(|| self.compile(key));
        let uniform = self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("nanomesh merge"),
            contents: &Vec::from_iter(values.iter().flat_map(|value| value.to_ne_bytes())),
            usage: wgpu::BufferUsages::UNIFORM,
        });
        let resources = textures.iter().map(|texture| wgpu::BindingResource::TextureView(texture));
        let entries = (0..).zip([uniform.as_entire_binding()].into_iter().chain(resources));
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("nanomesh merge"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &Vec::from_iter(
                entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }),
            ),
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }

    fn compile(&self, Key { direction, samples }: Key) -> wgpu::RenderPipeline {
        // Alpha says whether the pixel is ours, or Bevy's seen through our glass.
        let prepass = |format, wanted: bool| {
            let blend = Some(wgpu::BlendState::ALPHA_BLENDING);
            wanted.then_some(wgpu::ColorTargetState { format, blend, write_mask: default() })
        };
        let (entry, targets, depth, count) = match direction {
            Direction::Import => (
                "import_pixel",
                vec![Some(Frame::COLOR_FORMAT.into()), Some(IMPORTED_FORMAT.into())],
                Frame::DEPTH_FORMAT,
                1,
            ),
            Direction::Export { format, normal, motion, .. } => {
                let targets = vec![
                    Some(format.into()),
                    prepass(NORMAL_PREPASS_FORMAT, normal),
                    prepass(MOTION_VECTOR_PREPASS_FORMAT, motion),
                ];
                ("export_pixel", targets, CORE_3D_DEPTH_FORMAT, samples)
            }
        };
        let [imported, normals, motion] = match direction {
            Direction::Import => [false; 3],
            Direction::Export { imported, normal, motion, .. } => [imported, normal, motion],
        };
        let texture = if samples > 1 { "texture_multisampled_2d" } else { "texture_2d" };
        let source = format!(
            "alias BevyDepth = {texture}<f32>; const SAMPLES = {samples}; const IMPORTED = {imported};
            const NORMALS = {normals}; const MOTION = {motion};\n{}",
            include_str!("merge.wgsl")
        );
        let (label, source) = (Some("nanomesh merge"), wgpu::ShaderSource::Wgsl(source.into()));
        let module =
            &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: default(),
                buffers: &[],
            },
            primitive: default(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: depth,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: default(),
                bias: default(),
            }),
            multisample: wgpu::MultisampleState { count, ..default() },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: default(),
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
