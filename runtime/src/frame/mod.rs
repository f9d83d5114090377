//! One frame of one view: cull, rasterize, light, shade, resolve.

mod batches;
mod blend;
mod debug;
mod exposure;
mod glass;
mod host;
mod layers;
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

pub use host::{Frame, HostPasses};
pub use pick::{DrawnCluster, Hit, Pending};
pub(crate) use pick::{drawn_clusters, pick, read_exposure};
pub(crate) use present::{Screen, copy_depth};
pub(crate) use variants::Variants;
pub(crate) use view::Readiness;
pub use view::View;

use crate::camera::Camera;
use crate::context::Context;
use crate::gpu::{Recorder, clear_color};
use crate::lighting::{HostLight, Lighting};
use crate::settings::ViewMode;
use crate::stats::Pass;
use crate::visibility::Request;
use layers::Layers;
use present::Picture;
use shade::Shading;
use state::State;
use taa::Pace;

/// The host's share in a frame.
pub(crate) struct Host<'a> {
    pub passes: &'a mut dyn HostPasses,
    pub light: &'a HostLight,
}

pub(crate) fn render(
    recorder: &mut Recorder,
    (context, lighting): (&Context, &mut Lighting),
    (view, camera): (&mut View, &Camera),
    host: Option<Host>,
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
    let host = host.filter(|_| mode == ViewMode::Lit);
    let (mut passes, for_host) = host.map(|host| (host.passes, host.light)).unzip();
    if mode.is_lit() {
        let casters = passes.as_ref().map(|it| it.casters()).unwrap_or_default();
        let mut draw = |pass: &mut wgpu::RenderPass, light: &wgpu::BindGroup| {
            passes.iter_mut().for_each(|it| it.draw_casters(pass, light));
        };
        lighting.before_shading(
            recorder,
            lit,
            &state.lit_view(context, for_host),
            (casters, &mut draw),
        );
    }
    let light = if mode.is_lit() {
        lighting.shading_inputs(lit, &context.settings.lighting)
    } else {
        Default::default()
    };
    let shade = |recorder: &mut Recorder, state: &State, layers| {
        layers::draw(recorder, &Shading { context, state, in_view, light: &light }, layers);
    };
    let hosts_light = lighting.bind_for_host(recorder.gpu, lit, &state.lit_view(context, for_host));
    let mut picture = None;
    match (mode, passes.as_mut().zip(hosts_light.as_ref())) {
        (ViewMode::Debug(view), _) if !view.is_shaded() => {
            picture =
                debug::draw(recorder, &Shading { context, state, in_view, light: &light }, view);
        }
        (_, Some((passes, light))) => {
            let blends = !in_view.blend.is_empty();
            shade(recorder, state, Layers::Opaque);
            passes.after_opaque(&mut Frame { recorder, context, state, light, blends });
            shade(recorder, state, Layers::Blended);
            passes.before_taa(&mut Frame { recorder, context, state, light, blends });
        }
        (_, None) => shade(recorder, state, Layers::All),
    }
    let is_shaded = !matches!(mode, ViewMode::Debug(view) if !view.is_shaded());
    state.texture_sets = if is_shaded { in_view.shade.len() as u32 } else { 0 };
    state.write_motion(recorder, context, context.settings.motion_vectors);
    if mode.is_lit() {
        picture = lighting.after_shading(recorder, lit, &state.lit_view(context, for_host));
    }
    let settings = &context.settings.lighting;
    let pace = match lit.is_steady(settings) {
        true if !passes.is_some_and(|it| it.moves()) => Pace::Steady,
        false if state.uniform.has_history == 0 || settings.offline => Pace::Cut,
        _ => Pace::Moving,
    };
    let shaded = picture.unwrap_or_else(|| state.targets.color.clone());
    state.finish(recorder, context, (shaded, pace), screen);
}

/// Shows a view's last picture, or what the host has made of it; black if it has none.
pub(crate) fn present(
    recorder: &mut Recorder,
    view: &mut View,
    hosts: Option<&wgpu::TextureView>,
    screen: Screen,
) {
    let Some(State { display, picture, .. }) = &mut view.state else {
        return drop(recorder.render(Pass::ToneMap, clear_color(screen.target), None));
    };
    let texture = hosts.unwrap_or(&picture.texture).clone();
    display.show(recorder, screen, &Picture { texture, ..*picture });
}
