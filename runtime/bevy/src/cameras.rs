//! The cameras that see packs.

use bevy::camera::{Exposure, Hdr};
use bevy::core_pipeline::prepass::MotionVectorPrepass;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::TextureUsages;
use nanomesh_runtime::View;

use crate::shared::{Nanomesh, Screen};

/// Makes a camera draw packs. It is HDR, so that Bevy's tone mapping comes after both pictures.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Camera3d, Hdr)]
pub struct NanomeshCamera;

type Renewed = (With<NanomeshCamera>, Or<(Changed<Camera3d>, Added<NanomeshCamera>)>);
type Seen = (Entity, &'static Camera, Option<&'static Exposure>, Has<MotionVectorPrepass>);

/// Our blended surfaces are tested against Bevy's depth.
pub(crate) fn let_depth_be_read(cameras: Query<&mut Camera3d, Renewed>) {
    cameras
        .into_iter()
        .for_each(|mut it| it.depth_texture_usages.0 |= TextureUsages::TEXTURE_BINDING.bits());
}

pub(crate) fn extract(
    nanomesh: Res<Nanomesh>,
    cameras: Extract<Query<Seen, With<NanomeshCamera>>>,
) {
    let state = &mut *nanomesh.lock();
    state.views.retain(|&entity, _| cameras.contains(entity));
    for (entity, camera, ..) in &cameras {
        let screen = state.views.entry(entity).or_insert_with(|| Screen {
            view: View::new(1, 1),
            shift: Vec2::ZERO,
            imported_depth: None,
        });
        if !camera.is_active {
            screen.view.cut();
        }
    }
    let active = || cameras.iter().filter(|it| it.1.is_active);
    if let Some((_, _, exposure, _)) = active().min_by_key(|it| (it.1.order, it.0)) {
        state.light_scale = exposure.copied().unwrap_or_default().exposure();
    }
    if !state.models.is_empty() && cameras.is_empty() {
        warn_once!("packs are drawn only by cameras that have a `NanomeshCamera`");
    }
    let settings = &mut state.renderer.settings;
    // Bevy's anti-aliasing sees both pictures, and ours would jitter against its depth.
    settings.lighting.taa = false;
    settings.motion_vectors = active().any(|it| it.3);
}
