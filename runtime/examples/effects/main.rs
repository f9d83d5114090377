//! Adds fog, particles and bloom to a pack, under the default settings.
//!
//! `cargo run --example effects -- model.nmpack picture.png`

mod air;
mod bloom;
#[path = "../shared/mod.rs"]
mod shared;

use std::error::Error;

use nanomesh_runtime::glam::{Affine3A, Vec3};
use nanomesh_runtime::{Asset, Camera, Headless, Light, Renderer, Sky, View};

const STEP: f32 = 1.0 / 60.0;

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1);
    let (input, output) = paths.next().zip(paths.next()).ok_or("usage: effects PACK PNG")?;
    let gpu = Headless::open(Renderer::device_descriptor)?;
    let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue)?;
    let scene = &mut renderer.scene;
    let pack = scene.add_pack(Asset::open(input)?)?;
    let model = scene.spawn(pack, Affine3A::IDENTITY)?;
    scene.set_sky(Sky::color(Vec3::new(0.15, 0.25, 0.45)));
    if scene.lights().next().is_none() {
        scene.add_light(Light::sun(Vec3::new(0.6, -0.6, 0.5), Vec3::new(5.0, 4.0, 3.0)));
    }

    let (bounds, mut view) = (scene.bounds(), View::new(480, 270));
    let framing = Camera::framing(bounds, Vec3::new(-0.5, -0.3, -1.0), 0.8, 1.7);
    let camera = scene.model_camera(model).unwrap_or(framing);
    let distance = camera.eye().distance(bounds.center());
    let source = camera.eye() + (camera.forward() * 0.7 - Vec3::Y * 0.2) * distance;
    let mut air = air::Air::new(&gpu.device, &mut renderer, source.extend(distance * 0.3));
    let (bloom, target) = (bloom::Bloom::new(&gpu.device, view.size()), gpu.target(view.size()));

    // The sparks go on flying, but the scene under them settles.
    while !renderer.is_settled(&view) {
        air.time += STEP;
        gpu.submit(|encoder| {
            renderer.update(encoder);
            renderer.render_with(encoder, &mut view, &camera, &mut air)?;
            let picture = bloom.draw(encoder, &view).ok_or("nothing was drawn")?;
            renderer.present_picture(encoder, &mut view, picture, &target);
            Ok::<_, Box<dyn Error>>(())
        })?;
    }
    let (bytes, size) = (gpu.read_texture(target.texture()), view.size());
    Ok(image::save_buffer(output, &bytes, size.x, size.y, image::ColorType::Rgba8)?)
}

/// Each resource comes with its binding.
fn bind(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: [(u32, wgpu::BindingResource); 2],
) -> wgpu::BindGroup {
    let entries = &resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
}
