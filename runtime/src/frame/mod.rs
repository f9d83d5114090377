//! One frame of one view: cull, rasterize, light, shade, resolve.

mod batches;
mod debug;
mod exposure;
mod motion;
mod pick;
mod present;
mod shade;
mod state;
mod taa;
mod targets;
mod tiles;
mod variants;
mod view;

pub use pick::{DrawnCluster, Hit, Pending};
pub(crate) use pick::{drawn_clusters, pick};
pub(crate) use present::{Screen, copy_depth};
pub(crate) use variants::Variants;
pub(crate) use view::Readiness;
pub use view::View;

use crate::camera::Camera;
use crate::context::Context;
use crate::gpu::{Recorder, clear_color};
use crate::lighting::{LastPicture, Lighting, LitView};
use crate::settings::ViewMode;
use crate::stats::Pass;
use crate::visibility::Request;
use taa::Pace;

pub(crate) fn render(
    recorder: &mut Recorder,
    context: &Context,
    lighting: &mut Lighting,
    view: &mut View,
    camera: &Camera,
    screen: Option<Screen>,
) {
    let mode = view.mode;
    let (state, lit) = view.begin(recorder, context, camera);
    let in_view = &context.gpu_scene.materials.in_view(&state.uniform.clip_from_world);
    let (frozen, moved) = (state.frozen, state.still_since == context.frame);
    let jitter_period = state.jitter_period;
    state.visibility.draw(
        recorder,
        context,
        Request { mode, frozen, moved, jitter_period, in_view },
    );
    state.motion.write(recorder, context, state.resources(context));
    let inputs = LitView {
        context,
        view: &state.uniform,
        lights: &state.lights.items,
        debug: if let ViewMode::Lighting(view) = mode { Some(view) } else { None },
        visibility: &state.visibility,
        light_buffers: &state.lights,
        last_picture: LastPicture {
            texture: &state.picture.texture,
            scale: state.picture.pre_exposure.recip(),
        },
    };
    if mode.is_lit() {
        lighting.before_shading(recorder, lit, &inputs);
    }
    let light =
        if mode.is_lit() { lighting.shading_inputs(lit, &inputs) } else { Default::default() };
    let shading = shade::Shading { context, state, in_view, light: &light };
    let (mut picture, mut texture_sets) = (None, 0);
    match mode {
        ViewMode::Debug(view) if !view.is_shaded() => {
            picture = debug::draw(recorder, &shading, view)
        }
        _ => texture_sets = shading.draw(recorder),
    }
    if mode.is_lit() {
        picture = lighting.after_shading(recorder, lit, &inputs);
    }
    let settings = &context.settings.lighting;
    let pace = match lit.is_steady(settings) {
        true => Pace::Steady,
        false if state.uniform.has_history == 0 || settings.offline => Pace::Cut,
        false => Pace::Moving,
    };
    let shaded = picture.unwrap_or_else(|| state.targets.color.clone());
    state.texture_sets = texture_sets;
    state.finish(recorder, context, (shaded, pace), screen);
}

/// Shows a view's last picture, or black if it has none.
pub(crate) fn present(recorder: &mut Recorder, view: &mut View, screen: Screen) {
    match &mut view.state {
        Some(state) => state.display.show(recorder, screen, &state.picture),
        None => drop(recorder.render(Pass::ToneMap, clear_color(screen.target), None)),
    }
}
