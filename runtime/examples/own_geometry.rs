//! Draws a triangle of the host's own through a pack, in the same frame and with the same depth.
//!
//! `cargo run --example own_geometry -- model.nmpack picture.png`

use std::error::Error;

use nanomesh_runtime::glam::{Affine3A, Mat4, Vec3};
use nanomesh_runtime::{Asset, Camera, Headless, LightingSettings, Renderer, Sky, View};
use wgpu::util::DeviceExt;

const WIDTH: u32 = 640;
const HEIGHT: u32 = 360;
const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const SHADER: &str = "
    @group(0) @binding(0) var<uniform> clip_from_triangle: mat4x4f;

    @vertex
    fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        let angle = f32(index) * 2.0943951;
        return clip_from_triangle * vec4f(sin(angle), 0.0, cos(angle), 1.0);
    }

    @fragment
    fn color() -> @location(0) vec4f {
        return vec4f(1.0, 0.2, 0.05, 1.0);
    }";

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1);
    let (input, output) = paths.next().zip(paths.next()).ok_or("usage: own_geometry PACK PNG")?;
    let gpu = Headless::open(Renderer::device_descriptor)?;
    let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue)?;
    // Anti-aliasing would jitter the triangle without smoothing it, since it is drawn afterwards.
    renderer.settings.lighting =
        LightingSettings { taa: false, offline: true, ..Default::default() };
    renderer.scene.set_sky(Sky::color(Vec3::ONE));
    let pack = renderer.scene.add_pack(Asset::open(input)?)?;
    renderer.scene.spawn(pack, Affine3A::IDENTITY)?;

    let (bounds, mut view) = (renderer.scene.bounds(), View::new(WIDTH, HEIGHT));
    let camera = Camera::framing(bounds, Vec3::new(-0.5, -0.5, -1.0), 0.8, 1.0);
    let world_from_triangle =
        Mat4::from_translation(bounds.center()) * Mat4::from_scale(bounds.size());
    let (pipeline, depth) = (create_pipeline(&gpu.device), create_depth(&gpu.device));
    while !renderer.is_settled(&view) {
        gpu.submit(|encoder| {
            renderer.update(encoder);
            renderer.render(encoder, &mut view, &camera)?;
            renderer.copy_depth(encoder, &view, &depth);
            let matrix =
                bind_matrix(&gpu.device, &pipeline, view.clip_from_world() * world_from_triangle);
            let mut pass = begin_pass(encoder, view.color().ok_or("nothing was drawn")?, &depth);
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &matrix, &[]);
            pass.draw(0..3, 0..1);
            Ok::<_, Box<dyn Error>>(())
        })?;
    }
    let pixels = gpu.screenshot(&mut renderer, &mut view);
    Ok(image::save_buffer(output, pixels.as_flattened(), WIDTH, HEIGHT, image::ColorType::Rgb8)?)
}

/// Depth is reversed, so nearer is greater.
fn create_pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("triangle"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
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
            targets: &[Some(wgpu::TextureFormat::Rgba16Float.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

fn create_depth(device: &wgpu::Device) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("the host's depth"),
        size: wgpu::Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: DEPTH_FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&Default::default())
}

fn bind_matrix(
    device: &wgpu::Device,
    pipeline: &wgpu::RenderPipeline,
    matrix: Mat4,
) -> wgpu::BindGroup {
    let (contents, usage) = (bytemuck::bytes_of(&matrix), wgpu::BufferUsages::UNIFORM);
    let buffer = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents,
        usage,
    });
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }],
    })
}

/// Keeps what both attachments hold.
fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color: &wgpu::TextureView,
    depth: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    let (load, store) = (wgpu::LoadOp::Load, wgpu::StoreOp::Store);
    let ops = wgpu::Operations { load, store };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: color,
            depth_slice: None,
            resolve_target: None,
            ops,
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Load, store }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
