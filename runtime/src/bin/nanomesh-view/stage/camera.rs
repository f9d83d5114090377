//! Chooses the camera.

use glam::{DVec3, UVec2};
use nanomesh_runtime::format::Aabb;
use nanomesh_runtime::{Camera, Projection, showcase};

use crate::description::CameraEntry;

/// What was asked for; for the rest the pack's `own` camera, or else one that frames `bounds`.
pub fn choose(
    asked: CameraEntry,
    origin: DVec3,
    own: Option<Camera>,
    bounds: Aabb,
    size: UVec2,
) -> Camera {
    let fov_y = asked.fov.map_or(showcase::fov_y(own.as_ref()), f32::to_radians);
    let mut camera = own.unwrap_or_else(|| showcase::overview(bounds, fov_y, size));
    if asked.eye.is_some() || asked.target.is_some() {
        let relative = |point: DVec3| (point - origin).as_vec3();
        camera = Camera::look_at(
            asked.eye.map_or(camera.eye(), relative),
            asked.target.map_or(bounds.center(), relative),
            fov_y,
        );
    }
    if let Some(height) = asked.height {
        let far = camera.eye().distance(bounds.center()) + bounds.size().length() + 1.0;
        camera.projection = Projection::Orthographic { height, near: 0.0, far };
    } else if asked.fov.is_some() {
        camera.projection = match camera.projection {
            Projection::FinitePerspective { near, far, .. } => {
                Projection::FinitePerspective { fov_y, near, far }
            }
            Projection::Perspective { near, .. } | Projection::Orthographic { near, .. } => {
                Projection::Perspective { fov_y, near: near.max(1e-6) }
            }
            other => other,
        };
    }
    camera
}
