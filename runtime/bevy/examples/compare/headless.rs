//! An app with no window, which draws a frame whenever it is updated. The tests use it too.

use std::path::Path;
use std::sync::mpsc;

use bevy::app::{PluginGroupBuilder, PluginsState};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::window::ExitCondition;
use nanomesh_bevy::NanomeshPlugin;

/// With the asset folder at `assets`, and rendering on the calling thread unless `pipelined`.
pub fn plugins(assets: &Path, pipelined: bool) -> PluginGroupBuilder {
    let all = DefaultPlugins
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .set(AssetPlugin { file_path: assets.display().to_string(), ..default() })
        .add(NanomeshPlugin);
    if pipelined { all } else { all.disable::<PipelinedRenderingPlugin>() }
}

pub fn start(app: &mut App) {
    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
}

pub fn target(app: &mut App, [width, height]: [u32; 2]) -> Handle<Image> {
    app.world_mut().add_asset(Image::new_target_texture(
        width,
        height,
        TextureFormat::Rgba8UnormSrgb,
        None,
    ))
}

/// The next frame's sRGB pixels, which are saved as a PPM too.
pub fn picture(app: &mut App, target: &Handle<Image>, path: &Path) -> Result<Vec<[u8; 3]>> {
    let (sender, taken) = mpsc::channel();
    let send = move |shot: On<ScreenshotCaptured>| _ = sender.send(shot.image.clone());
    app.world_mut().spawn(Screenshot::image(target.clone())).observe(send);
    let image = (0..100).find_map(|_| {
        app.update();
        taken.try_recv().ok()
    });
    let image = image.ok_or("no picture came")?;
    let pixels = image.data.iter().flat_map(|data| data.as_chunks().0);
    let pixels = Vec::from_iter(pixels.map(|&[red, green, blue, _]| [red, green, blue]));
    let header = format!("P6 {} {} 255\n", image.width(), image.height());
    std::fs::write(path, [header.as_bytes(), pixels.as_flattened()].concat())?;
    Ok(pixels)
}
