//! Draws egui's output with wgpu.

use std::collections::HashMap;
use std::ops::Range;

use egui::epaint::{ImageData, ImageDelta, Primitive, Vertex};
use egui::{ClippedPrimitive, Rect, TextureId, TexturesDelta, Vec2, pos2};
use wgpu::util::DeviceExt;

use super::display::Display;

pub struct Painter {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
    textures: HashMap<TextureId, (wgpu::Texture, wgpu::BindGroup)>,
}

/// All meshes of a frame, with positions in clip space.
#[derive(Default)]
struct Batch {
    vertices: Vec<[u32; 5]>,
    indices: Vec<u32>,
    /// The scissor in pixels, the texture and the indices of each mesh.
    draws: Vec<(Rect, TextureId, Range<u32>)>,
}

impl Painter {
    pub fn new(display: &Display) -> Self {
        let linear = wgpu::FilterMode::Linear;
        let sampler = wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        };
        Self {
            device: display.device.clone(),
            queue: display.queue.clone(),
            pipeline: pipeline(&display.device, display.format()),
            sampler: display.device.create_sampler(&sampler),
            textures: HashMap::new(),
        }
    }

    pub fn paint(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        primitives: &[ClippedPrimitive],
        mut changes: TexturesDelta,
        pixels_per_point: f32,
    ) {
        for (id, deltas) in changes.set.drain() {
            deltas.iter().for_each(|delta| self.upload(id, delta));
        }
        let size = Vec2::new(target.texture().width() as f32, target.texture().height() as f32);
        let batch = Batch::of(primitives, size, pixels_per_point);
        if !batch.indices.is_empty() {
            self.draw(encoder, target, &batch);
        }
        changes.free.drain().for_each(|id| drop(self.textures.remove(&id)));
    }

    fn draw(&self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView, batch: &Batch) {
        let buffer = |words: &[u32], usage| {
            let contents = bytemuck::cast_slice(words);
            self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("panel"),
                contents,
                usage,
            })
        };
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let color = wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops,
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("panel"),
            color_attachments: &[Some(color)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(
            0,
            buffer(batch.vertices.as_flattened(), wgpu::BufferUsages::VERTEX).slice(..),
        );
        pass.set_index_buffer(
            buffer(&batch.indices, wgpu::BufferUsages::INDEX).slice(..),
            wgpu::IndexFormat::Uint32,
        );
        for (clip, texture, indices) in &batch.draws {
            let Some((_, bindings)) = self.textures.get(texture) else { continue };
            pass.set_scissor_rect(
                clip.min.x as u32,
                clip.min.y as u32,
                clip.width() as u32,
                clip.height() as u32,
            );
            pass.set_bind_group(0, bindings, &[]);
            pass.draw_indexed(indices.clone(), 0, 0..1);
        }
    }

    fn upload(&mut self, id: TextureId, delta: &ImageDelta) {
        let ImageData::Color(image) = &delta.image;
        let [width, height] = delta.image.resolution().map(|side| side as u32);
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        if delta.is_whole() {
            self.textures.insert(id, self.texture(size));
        }
        let Some((texture, _)) = self.textures.get(&id) else { return };
        let [x, y] = delta.pos.unwrap_or_default().map(|at| at as u32);
        self.queue.write_texture(
            wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x, y, z: 0 },
                ..texture.as_image_copy()
            },
            Vec::from_iter(image.pixels().iter().map(|texel| texel.to_array())).as_flattened(),
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width), ..Default::default() },
            size,
        );
    }

    fn texture(&self, size: wgpu::Extent3d) -> (wgpu::Texture, wgpu::BindGroup) {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("panel"),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let view = texture.create_view(&Default::default());
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("panel"),
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry {
                    binding: 0,
                    resource: wgpu::BindingResource::TextureView(&view),
                },
                wgpu::BindGroupEntry {
                    binding: 1,
                    resource: wgpu::BindingResource::Sampler(&self.sampler),
                },
            ],
        });
        (texture, bindings)
    }
}

impl Batch {
    fn of(primitives: &[ClippedPrimitive], size: Vec2, pixels_per_point: f32) -> Self {
        let to_pixel = |point: egui::Pos2| {
            (point * pixels_per_point).round().clamp(pos2(0.0, 0.0), size.to_pos2())
        };
        let pack = |vertex: &Vertex| {
            let share = vertex.pos.to_vec2() * pixels_per_point / size;
            let [x, y, u, v] = [2.0 * share.x - 1.0, 1.0 - 2.0 * share.y, vertex.uv.x, vertex.uv.y]
                .map(f32::to_bits);
            [x, y, u, v, u32::from_le_bytes(vertex.color.to_array())]
        };
        let mut batch = Self::default();
        for ClippedPrimitive { clip_rect, primitive } in primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let (first_vertex, first_index) =
                (batch.vertices.len() as u32, batch.indices.len() as u32);
            batch.vertices.extend(mesh.vertices.iter().map(pack));
            batch.indices.extend(mesh.indices.iter().map(|index| first_vertex + index));
            let clip = Rect::from_min_max(to_pixel(clip_rect.min), to_pixel(clip_rect.max));
            batch.draws.push((clip, mesh.texture_id, first_index..batch.indices.len() as u32));
        }
        batch
    }
}

fn pipeline(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("painter.wgsl"));
    let vertices = wgpu::VertexBufferLayout {
        array_stride: size_of::<[u32; 5]>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
    };
    let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let constants = &[("TARGET_IS_SRGB", f64::from(format != format.remove_srgb_suffix()))];
    let options = || wgpu::PipelineCompilationOptions { constants, ..Default::default() };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("panel"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: options(),
            buffers: &[Some(vertices)],
        },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options(),
            targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
        }),
        multiview_mask: None,
        cache: None,
    })
}
