//! One frame of one view: cull, rasterize, light, shade.

mod batches;
mod debug;
mod pick;
mod present;
mod shade;
mod targets;
mod tiles;
mod variants;
mod view;

pub use pick::{DrawnCluster, Hit, Pending};
pub(crate) use pick::{drawn_clusters, pick};
pub(crate) use present::{copy_depth, present, present_pipelines};
pub(crate) use variants::Variants;
pub use view::View;

use crate::camera::Camera;
use crate::context::Context;
use crate::gpu::Recorder;
use crate::hooks::Bindings;
use crate::lighting::{LastPicture, Lighting, LitView};
use crate::settings::ViewMode;
use crate::visibility::Request;

/// `hooks` holds the resources of each material hook.
pub(crate) fn render(
    recorder: &mut Recorder,
    context: &Context,
    hooks: &[Bindings],
    lighting: &mut Lighting,
    view: &mut View,
    camera: &Camera,
) {
    let (mode, lights) = (view.mode, context.scene.lights_near(camera.eye()));
    let (state, lit) = view.begin(recorder, context, camera, &lights);
    let in_view = &context.gpu_scene.materials.in_view(&state.uniform.clip_from_world);
    let (frozen, moved) = (state.frozen, state.still_since == context.frame);
    state.visibility.draw(recorder, context, Request { mode, frozen, moved, in_view });
    if state.targets.needs.gbuffer {
        shade::write_gbuffer(recorder, context, state);
    }
    let inputs = LitView {
        context,
        view: &state.uniform,
        lights: &lights,
        debug: if let ViewMode::Lighting(view) = mode { Some(view) } else { None },
        visibility: &state.visibility,
        light_buffer: &state.lights,
        motion: &state.targets.motion,
        last_picture: LastPicture { texture: &state.picture, scale: 1.0 },
    };
    if mode.is_lit() {
        lighting.before_shading(recorder, lit, &inputs);
    }
    let light =
        if mode.is_lit() { lighting.shading_inputs(lit, &inputs) } else { Default::default() };
    let shading = shade::Shading { context, state, in_view, light: &light, hooks };
    let (mut picture, mut texture_sets) = (None, 0);
    match mode {
        ViewMode::Debug(view) if !view.is_shaded() => {
            picture = debug::draw(recorder, &shading, view)
        }
        _ => texture_sets = shading.draw(recorder),
    }
    if mode.is_lit() {
        picture = lighting.after_shading(recorder, lit, &inputs, &state.targets.color);
    }
    state.picture = picture.unwrap_or_else(|| state.targets.color.clone());
    state.texture_sets = texture_sets;
}
