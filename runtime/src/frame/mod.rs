//! One frame of one view: cull, rasterize, light, shade.

mod batches;
mod cull;
mod debug;
mod depth_view;
mod governor;
mod lists;
mod pick;
mod present;
mod pyramid;
mod raster;
mod shade;
mod targets;
mod tiles;
mod view;
mod visibility;

pub use debug::{DebugView, ViewMode};
pub(crate) use depth_view::{DepthPass, DepthView};
pub use pick::{DrawnCluster, Hit, Pending};
pub(crate) use pick::{drawn_clusters, pick};
pub(crate) use present::{copy_depth, present};
pub use view::View;
pub(crate) use visibility::prefetch;

use nanomesh_shaders as shaders;

use crate::gpu::{Bindings, Recorder};
use crate::lighting::{Lighting, LightingView, ShadingInputs};
use crate::{Camera, LightId, Profile, Scene, Settings};

/// What every pass may read.
pub(crate) struct Context<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    /// The resources of each material hook.
    pub hooks: &'a [Bindings],
}

/// A view whose depth is complete.
pub(crate) struct Frame<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    pub profile: Profile,
    pub view: &'a shaders::View,
    /// In the order of `lights.items` in WGSL.
    pub lights: &'a [(LightId, shaders::Light)],
    pub debug: Option<LightingView>,
    /// All of the scene's and the view's resources.
    pub bindings: &'a Bindings,
}

pub(crate) fn render(
    recorder: &mut Recorder,
    context: &Context,
    lighting: &mut Lighting,
    view: &mut View,
    camera: &Camera,
) {
    let Context { scene, settings, .. } = *context;
    let (mode, lights) = (view.mode, scene.lights_near(camera.eye()));
    let (state, lighting_state) = view.begin(recorder, context, camera, &lights);
    let bindings = visibility::draw(recorder, context, state, mode);
    let frame = Frame {
        scene,
        settings,
        profile: settings.profile,
        view: &state.uniform,
        lights: &lights,
        debug: if let ViewMode::Lighting(view) = mode { Some(view) } else { None },
        bindings: &bindings,
    };
    if state.targets.has_gbuffer() {
        shade::write_gbuffer(recorder, &frame);
    }
    let mut inputs = ShadingInputs::default();
    if mode.is_lit() {
        inputs = lighting.before_shading(recorder, lighting_state, &frame);
    }
    let shading = shade::Shading {
        frame: &frame,
        inputs: &inputs,
        hooks: context.hooks,
        lists: &state.lists,
    };
    let color = &state.targets.color;
    let mut picture = None;
    match mode {
        ViewMode::Debug(view) if !view.is_shaded() => {
            picture = debug::draw(recorder, &shading, &state.targets, view)
        }
        _ => shading.draw(recorder, &state.tiles, color),
    }
    if mode.is_lit() {
        picture = lighting.after_shading(recorder, lighting_state, &frame, color);
    }
    state.picture = picture.unwrap_or_else(|| color.clone());
    state.bindings = bindings;
}
