//! A game's loop without its window: load on a thread, then move, animate and draw each frame.
//!
//! `cargo run --example game_loop -- model.nmpack`

use std::error::Error;

use nanomesh_runtime::glam::{Affine3A, Vec3};
use nanomesh_runtime::{Asset, Camera, Headless, Light, Player, Renderer, Sky, View};

const FRAMES: u32 = 120;
const STEP: f32 = 1.0 / 60.0;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: game_loop PACK")?;
    let loading = std::thread::spawn(|| Asset::open(path));

    // A game opens its own device, with `Renderer::device_descriptor` or any other.
    let gpu = Headless::open(Renderer::device_descriptor)?;
    let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue)?;
    renderer.scene.add_light(Light::sun(Vec3::new(0.4, -1.0, -0.6), Vec3::splat(3.0)));
    renderer.scene.set_sky(Sky::color(Vec3::new(0.3, 0.4, 0.6)));

    let asset = loading.join().map_err(|_| "the loader panicked")??;
    let mut player = (!asset.pack().table().graph.clips.is_empty()).then(|| Player::looping(0));
    let pack = renderer.scene.add_pack(asset)?;
    let model = renderer.scene.spawn(pack, Affine3A::IDENTITY)?;
    let camera = Camera::framing(renderer.scene.bounds(), Vec3::new(0.0, -0.4, -1.0), 0.8, 1.0);
    let mut view = View::new(320, 180);

    for frame in 0..FRAMES {
        renderer.scene.move_model(model, Affine3A::from_rotation_y(frame as f32 * STEP))?;
        if let Some(player) = &mut player {
            player.advance(STEP);
            renderer.scene.animate(model, player)?;
        }

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.update(&mut encoder);
        renderer.render(&mut encoder, &mut view, &camera)?;
        // With a window: `renderer.present(&mut encoder, &mut view, &surface_texture_view);`
        gpu.queue.submit([encoder.finish()]);
        // This stands in for the wait on the swap chain.
        gpu.device.poll(wgpu::PollType::wait_indefinitely())?;

        for error in renderer.scene.take_errors() {
            eprintln!("streaming: {error}");
        }
    }

    let stats = renderer.stats(&view);
    println!("drew {} of {} triangles", stats.triangles_rasterized, stats.source_triangles);
    Ok(())
}
