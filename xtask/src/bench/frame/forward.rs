//! The peers of the mobile profile: plain forward draws of full meshes or of discrete LODs.

use glam::{Affine3A, Mat4, Vec4};
use nanomesh_format::Aabb;
use nanomesh_runtime::{Camera, Headless};
use wgpu::util::DeviceExt;

use super::lods::Lod;
use super::scenes::FOV;

const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub struct Instance {
    pub geometry: usize,
    pub world_bounds: Aabb,
    pub scale: f32,
    /// Its transform, or its skinning matrices.
    pub matrices: Vec<Affine3A>,
}

/// Which triangles are drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// All of them.
    Full,
    /// Of each instance in the frustum, the coarsest level within one pixel, nearest first.
    Lods,
}

struct Level {
    error: f32,
    vertices: wgpu::Buffer,
    skin: wgpu::Buffer,
    indices: wgpu::Buffer,
}

pub struct Forward {
    gpu: Headless,
    /// For rigid and for skinned levels.
    pipelines: [(wgpu::RenderPipeline, wgpu::BindGroup); 2],
    chains: Vec<Vec<Level>>,
    instances: Vec<Instance>,
    /// Per instance, the index of its first matrix.
    firsts: Vec<u32>,
    matrices: wgpu::Buffer,
    targets: [wgpu::TextureView; 2],
    size: [u32; 2],
}

fn buffer<T: bytemuck::Pod>(
    gpu: &Headless,
    items: &[T],
    usage: wgpu::BufferUsages,
) -> wgpu::Buffer {
    gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(items),
        usage,
    })
}

impl Forward {
    pub fn new(
        gpu: &Headless,
        chains: &[Vec<Lod>],
        instances: Vec<Instance>,
        size: [u32; 2],
    ) -> Self {
        use wgpu::BufferUsages as Usage;
        let level = |lod: &Lod| Level {
            error: lod.error,
            vertices: buffer(gpu, &lod.vertices, Usage::VERTEX),
            skin: buffer(gpu, &lod.skin, Usage::VERTEX),
            indices: buffer(gpu, &lod.indices, Usage::INDEX),
        };
        let (mut all, mut firsts) = (vec![Mat4::IDENTITY; 2], Vec::new());
        for instance in &instances {
            firsts.push(all.len() as u32);
            all.extend(instance.matrices.iter().map(|&matrix| Mat4::from(matrix)));
        }
        let matrices = buffer(gpu, &all, Usage::STORAGE | Usage::COPY_DST);
        let entries =
            &[wgpu::BindGroupEntry { binding: 0, resource: matrices.as_entire_binding() }];
        let pipelines = [false, true].map(|skinned| {
            let pipeline = pipeline(&gpu.device, skinned);
            let layout = &pipeline.get_bind_group_layout(0);
            let bindings = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            });
            (pipeline, bindings)
        });
        let chains = chains.iter().map(|chain| chain.iter().map(level).collect()).collect();
        let targets = [COLOR, DEPTH].map(|format| target(&gpu.device, size, format));
        Self { gpu: gpu.clone(), pipelines, chains, instances, firsts, matrices, targets, size }
    }

    /// The geometry, level and first matrix of each draw.
    fn select(
        &self,
        camera: &Camera,
        clip_from_world: Mat4,
        detail: Detail,
    ) -> Vec<(usize, usize, u32)> {
        let rows = clip_from_world.transpose();
        let planes =
            [rows.x_axis, -rows.x_axis, rows.y_axis, -rows.y_axis].map(|side| rows.w_axis + side);
        let focal = 0.5 * self.size[1] as f32 / (0.5 * FOV).tan();
        let mut draws = Vec::new();
        for (instance, &first) in self.instances.iter().zip(&self.firsts) {
            let [min, max] = instance.world_bounds.corners();
            let inside = |plane: &Vec4| {
                plane.dot(
                    glam::Vec3::select(plane.truncate().cmpgt(glam::Vec3::ZERO), max, min)
                        .extend(1.0),
                ) >= 0.0
            };
            let distance = camera.eye().clamp(min, max).distance(camera.eye());
            let within = self.chains[instance.geometry]
                .partition_point(|level| level.error * instance.scale * focal <= distance);
            match detail {
                Detail::Full => draws.push((instance.geometry, 0, first, instance.geometry as f32)),
                Detail::Lods if planes.iter().all(inside) => {
                    draws.push((instance.geometry, within - 1, first, distance))
                }
                Detail::Lods => {}
            }
        }
        draws.sort_by(|a, b| a.3.total_cmp(&b.3));
        draws.into_iter().map(|(geometry, level, first, _)| (geometry, level, first)).collect()
    }

    /// Records a frame, and returns its triangles.
    pub fn draw(&self, encoder: &mut wgpu::CommandEncoder, camera: &Camera, detail: Detail) -> u64 {
        let clip_from_world = camera.clip_from_view(self.size[0] as f32 / self.size[1] as f32)
            * Mat4::from(camera.world_from_view.inverse());
        self.gpu.queue.write_buffer(
            &self.matrices,
            0,
            bytemuck::bytes_of(&[clip_from_world, camera.world_from_view.into()]),
        );
        let draws = self.select(camera, clip_from_world, detail);
        let firsts = buffer(
            &self.gpu,
            &draws.iter().map(|draw| draw.2).collect::<Vec<_>>(),
            wgpu::BufferUsages::VERTEX,
        );
        let mut pass = self.begin(encoder);
        pass.set_vertex_buffer(0, firsts.slice(..));
        let (mut start, mut triangles, mut bound) = (0, 0, None);
        for run in draws.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let level = &self.chains[run[0].0][run[0].1];
            pass.set_vertex_buffer(1, level.vertices.slice(..));
            let skinned = level.skin.size() > 0;
            if bound.replace(skinned) != Some(skinned) {
                let (pipeline, bindings) = &self.pipelines[usize::from(skinned)];
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, bindings, &[]);
            }
            if skinned {
                pass.set_vertex_buffer(2, level.skin.slice(..));
            }
            pass.set_index_buffer(level.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(
                0..level.indices.size() as u32 / 4,
                0,
                start..start + run.len() as u32,
            );
            start += run.len() as u32;
            triangles += level.indices.size() / 12 * run.len() as u64;
        }
        triangles
    }

    fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let color = wgpu::RenderPassColorAttachment {
            view: &self.targets[0],
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let depth_ops = Some(wgpu::Operations {
            load: wgpu::LoadOp::Clear(0.0),
            store: wgpu::StoreOp::Discard,
        });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.targets[1],
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}

pub fn target(
    device: &wgpu::Device,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    device.create_texture(&descriptor).create_view(&Default::default())
}

fn pipeline(device: &wgpu::Device, skinned: bool) -> wgpu::RenderPipeline {
    use wgpu::VertexStepMode::{Instance, Vertex};
    let request = nanomesh_shaders::Request {
        module: "forward",
        entry_points: &["rigid", "skinned", "shade"],
        host_modules: &[("forward", include_str!("forward.wgsl"))],
        ..Default::default()
    };
    let source = wgpu::ShaderSource::Wgsl(
        nanomesh_shaders::compose(&request).expect("it is ours").wgsl.into(),
    );
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let layout = |array_stride, step_mode, attributes| {
        Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
    };
    let first = wgpu::vertex_attr_array![0 => Uint32];
    let surface = wgpu::vertex_attr_array![1 => Float32x3, 2 => Float32x3];
    let skin = wgpu::vertex_attr_array![3 => Uint16x4, 4 => Unorm16x4];
    let buffers =
        [layout(4, Instance, &first[..]), layout(24, Vertex, &surface), layout(16, Vertex, &skin)];
    let (entry_point, buffers) =
        if skinned { (Some("skinned"), &buffers[..]) } else { (Some("rigid"), &buffers[..2]) };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point,
            compilation_options: Default::default(),
            buffers,
        },
        primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(COLOR.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
