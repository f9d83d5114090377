//! Our part of Bevy's frame.

use bevy::camera::{MainPassResolutionOverride, Viewport};
use bevy::core_pipeline::prepass::ViewPrepassTextures;
use bevy::prelude::*;
use bevy::render::camera::{ExtractedCamera, TemporalJitter};
use bevy::render::renderer::{PendingCommandBuffers, RenderContext, RenderDevice, ViewQuery};
use bevy::render::view::{ExtractedView, ViewDepthStencilTexture, ViewTarget};
use nanomesh_runtime::{Camera, Projection};

use crate::math;
use crate::merge::{Merge, Merger, Targets};
use crate::shared::Nanomesh;

type Shot = (
    (
        &'static ExtractedCamera,
        &'static ExtractedView,
        Option<&'static TemporalJitter>,
        Option<&'static MainPassResolutionOverride>,
    ),
    (&'static ViewTarget, &'static ViewDepthStencilTexture, Option<&'static ViewPrepassTextures>),
);

/// Once a frame, before all cameras.
pub(crate) fn update(
    nanomesh: Res<Nanomesh>,
    device: Res<RenderDevice>,
    mut pending: ResMut<PendingCommandBuffers>,
) {
    let mut encoder = device.create_command_encoder(&default());
    nanomesh.lock().renderer.update(&mut encoder);
    // As a buffer, since Bevy submits unfinished encoders last.
    pending.push([encoder.finish()]);
}

/// After Bevy's opaque meshes and sky, and before its transparent ones.
pub(crate) fn camera(
    shot: ViewQuery<Shot>,
    nanomesh: Res<Nanomesh>,
    merger: Res<Merger>,
    mut context: RenderContext,
) {
    let ((camera, extracted, jitter, resolution), (color, depth, prepass)) = shot.into_inner();
    let state = &mut *nanomesh.lock();
    let Some(screen) = state.views.get_mut(&extracted.retained_view_entity.main_entity.id()) else {
        return;
    };
    if state.renderer.scene.instances().next().is_none() {
        return screen.view.cut();
    }
    let viewport = Viewport::from_viewport_and_override(camera.viewport.as_ref(), resolution);
    let viewport =
        viewport.unwrap_or(Viewport { physical_size: extracted.viewport.zw(), ..default() });
    let (size, mut clip_from_view) = (viewport.physical_size, extracted.clip_from_view);
    jitter.inspect(|jitter| jitter.jitter_projection(&mut clip_from_view, size.as_vec2()));
    let shift = jitter.map_or(Vec2::ZERO, |jitter| -jitter.offset / size.as_vec2());
    let turn = Mat4::from_mat3a(extracted.world_from_view.affine().matrix3);
    let mut merge = Merge {
        merger: &merger,
        targets: Targets { color, depth, prepass, viewport },
        scale: camera.exposure / state.light_scale,
        offset_from_clip: turn * clip_from_view.inverse(),
        jitter_motion: std::mem::replace(&mut screen.shift, shift) - shift,
        imported_depth: &mut screen.imported_depth,
    };
    let lens = Camera {
        world_from_view: math::affine(&extracted.world_from_view),
        projection: Projection::Custom(math::matrix(clip_from_view)),
    };
    screen.view.resize(size.x, size.y);
    let encoder = context.command_encoder();
    match state.renderer.render_with(encoder, &mut screen.view, &lens, &mut merge) {
        Ok(()) => merge.export(encoder, &screen.view),
        Err(error) => error_once!("a camera draws no packs: {error}"),
    }
}
