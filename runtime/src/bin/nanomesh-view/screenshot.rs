//! Renders with no window.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nanomesh_runtime::{Headless, Renderer, View};

use crate::args::{Args, has_extension};
use crate::flight;
use crate::stage::Stage;

/// Nothing is in a hurry to show a frame, so each takes all that has been read.
const UPLOAD_BYTES: u64 = 64 << 20;
/// A picture that has not settled after this many frames with nothing loading never will.
const MOST_IDLE_FRAMES: u32 = 2000;

pub fn run(args: &Args) -> Result<()> {
    let gpu = Headless::open(|adapter| args.device_descriptor(adapter))?;
    let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue)?;
    let mut stage = Stage::load(&mut renderer, args)?;
    renderer.settings.timings = args.json;
    if let Some(distance) = args.wind {
        flight::blow(&mut renderer, &stage, distance)?;
    }
    let frames = match args.frames.filter(|_| args.fly.is_none()) {
        Some(frames) => play(&gpu, &mut renderer, &mut stage, frames).map(|()| frames)?,
        None => settle(&gpu, &mut renderer, &mut stage)?,
    };
    let steps = args.frames.unwrap_or(flight::FRAMES);
    let turn = args.turn_sun.unwrap_or(0.0).to_radians();
    let flight = args
        .fly
        .map(|way| flight::fly(&gpu, &mut renderer, &mut stage, (way.as_vec3(), turn), steps))
        .transpose()?;
    let stats = renderer.stats(&stage.view);
    if let Some(path) = &args.screenshot {
        save(&gpu, &mut renderer, &mut stage.view, path)
            .with_context(|| path.display().to_string())?;
    }
    if args.json {
        let mut report = crate::report::json(
            &gpu.adapter.get_info(),
            renderer.profile(),
            args.size,
            frames,
            &stats,
        );
        if let Some(flight) = flight {
            report["flight"] = flight;
        }
        match writeln!(std::io::stdout(), "{report:#}") {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                return Err(error.into());
            }
            _ => {}
        }
    }
    Ok(())
}

fn draw(gpu: &Headless, renderer: &mut Renderer, stage: &mut Stage) -> Result<()> {
    gpu.submit(|encoder| {
        renderer.update(encoder);
        renderer.render(encoder, &mut stage.view, &stage.camera)
    })?;
    renderer.scene.take_errors().into_iter().next().map_or(Ok(()), |error| Err(error.into()))
}

/// Until the picture has settled, frames come no faster than on a display, so that what loads beside
/// them has the time that it would have in a game.
fn play(gpu: &Headless, renderer: &mut Renderer, stage: &mut Stage, frames: u32) -> Result<()> {
    for _ in 0..frames {
        let start = Instant::now();
        draw(gpu, renderer, stage)?;
        if !renderer.is_settled(&stage.view) {
            std::thread::sleep(flight::FRAME.saturating_sub(start.elapsed()));
        }
    }
    Ok(())
}

/// Returns the frames that it took.
fn settle(gpu: &Headless, renderer: &mut Renderer, stage: &mut Stage) -> Result<u32> {
    let settings = renderer.settings.clone();
    renderer.settings.upload_bytes = UPLOAD_BYTES;
    renderer.settings.lighting.offline = true;
    let (mut frames, mut idle) = (0, 0);
    while !renderer.is_settled(&stage.view) {
        let start = Instant::now();
        draw(gpu, renderer, stage)?;
        frames += 1;
        if renderer.stats(&stage.view).loading > 0 {
            std::thread::sleep(Duration::from_millis(5).saturating_sub(start.elapsed()));
        } else if idle == MOST_IDLE_FRAMES {
            eprintln!("warning: the picture has not settled after {frames} frames");
            break;
        } else {
            idle += 1;
        }
    }
    renderer.settings = settings;
    Ok(frames)
}

fn save(gpu: &Headless, renderer: &mut Renderer, view: &mut View, path: &Path) -> Result<()> {
    let (width, height) = view.size().into();
    if has_extension(path, "exr") {
        let pixels = gpu.read_linear(view.color().context("nothing was drawn")?.texture());
        let rgb = Vec::from_iter(
            pixels.into_iter().map(|[r, g, b, _]| [r, g, b].map(|it| it / view.pre_exposure())),
        );
        Ok(image::save_buffer(
            path,
            bytemuck::cast_slice(&rgb),
            width,
            height,
            image::ColorType::Rgb32F,
        )?)
    } else {
        let pixels = gpu.screenshot(renderer, view);
        Ok(image::save_buffer(path, pixels.as_flattened(), width, height, image::ColorType::Rgb8)?)
    }
}
