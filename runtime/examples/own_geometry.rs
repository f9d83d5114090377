//! Draws a ball of the host's own above a pack. It is lit, shadowed and anti-aliased as the pack is,
//! and casts a shadow onto it.
//!
//! `cargo run --example own_geometry -- model.nmpack picture.png`

mod shared;

use std::error::Error;

use nanomesh_runtime::format::Aabb;
use nanomesh_runtime::glam::{Affine3A, Vec3};
use nanomesh_runtime::{
    Asset, Camera, Caster, Frame, Headless, HostPasses, Light, Renderer, Sky, View,
};
use shared::Pipeline;

/// A grid of 32 by 32 squares.
const VERTICES: u32 = 32 * 32 * 6;
const SHADER: &str = "
    struct Corner {
        @builtin(position) clip: vec4f,
        @location(0) normal: vec3f,
    }

    @vertex
    fn corner(@builtin(vertex_index) index: u32) -> Corner {
        let cell = vec2u(index / 6u % 32u, index / 192u) + ((vec2u(0x32u, 0x2cu) >> vec2u(index % 6u)) & vec2u(1u));
        let angles = vec2f(cell) * vec2f(6.2832, 3.1416) / 32.0;
        let normal = vec3f(cos(angles.x) * sin(angles.y), cos(angles.y), sin(angles.x) * sin(angles.y));
        return Corner(nanomesh_clip_position(BALL.xyz + normal * BALL.w), normal);
    }

    @fragment
    fn color(in: Corner) -> @location(0) vec4f {
        let position = nanomesh_world_position(in.clip.xy, in.clip.z);
        let radiance = nanomesh_shade(position, normalize(in.normal), vec3f(0.8, 0.15, 0.05), 0.0, 0.3);
        return vec4f(nanomesh_exposed(radiance), 1.0);
    }";

struct Ball {
    bounds: Aabb,
    lit: wgpu::RenderPipeline,
    depth_only: wgpu::RenderPipeline,
}

impl Ball {
    fn new(device: &wgpu::Device, renderer: &mut Renderer, center: Vec3, radius: f32) -> Self {
        let (light, [x, y, z]) = (renderer.light_module(0), center.to_array());
        let wgsl =
            format!("{} const BALL = vec4f({x:?}, {y:?}, {z:?}, {radius:?}); {SHADER}", light.wgsl);
        let layouts = &[Some(&light.layout)];
        let depth_only =
            Pipeline { vertex: "corner", layouts, depth: Some(true), ..Default::default() };
        Self {
            bounds: Aabb::new(center - radius, center + radius),
            lit: Pipeline { fragment: Some("color"), ..depth_only }.create(device, &wgsl),
            depth_only: depth_only.create(device, &wgsl),
        }
    }
}

fn draw(pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline, light: &wgpu::BindGroup) {
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, light, &[]);
    pass.draw(0..VERTICES, 0..1);
}

impl HostPasses for Ball {
    fn moves(&self) -> bool {
        false
    }

    fn casters(&self) -> Vec<Caster> {
        vec![Caster { bounds: self.bounds, moves: false }]
    }

    fn draw_casters(&mut self, pass: &mut wgpu::RenderPass, light: &wgpu::BindGroup) {
        draw(pass, &self.depth_only, light);
    }

    fn after_opaque(&mut self, frame: &mut Frame) {
        let light = frame.light();
        draw(&mut frame.geometry_pass(), &self.lit, &light);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1);
    let (input, output) = paths.next().zip(paths.next()).ok_or("usage: own_geometry PACK PNG")?;
    let gpu = Headless::open(Renderer::device_descriptor)?;
    let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue)?;
    renderer.settings.lighting.offline = true;
    renderer.scene.set_sky(Sky::color(Vec3::new(0.3, 0.4, 0.6)));
    renderer.scene.add_light(Light::sun(Vec3::new(0.4, -1.0, -0.1), Vec3::splat(3.0)));
    let pack = renderer.scene.add_pack(Asset::open(input)?)?;
    renderer.scene.spawn(pack, Affine3A::IDENTITY)?;

    let (bounds, mut view) = (renderer.scene.bounds(), View::new(480, 270));
    let radius = bounds.size().length() * 0.08;
    let center = bounds.center().with_y(bounds.max[1] + 1.5 * radius);
    let mut ball = Ball::new(&gpu.device, &mut renderer, center, radius);
    let camera = Camera::framing(bounds.union(ball.bounds), Vec3::new(-0.5, -0.5, -1.0), 0.8, 1.7);
    while !renderer.is_settled(&view) {
        gpu.submit(|encoder| {
            renderer.update(encoder);
            renderer.render_with(encoder, &mut view, &camera, &mut ball)
        })?;
    }
    let (pixels, size) = (gpu.screenshot(&mut renderer, &mut view), view.size());
    Ok(image::save_buffer(output, pixels.as_flattened(), size.x, size.y, image::ColorType::Rgb8)?)
}
