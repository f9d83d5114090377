//! Steers a camera about a pivot, or about itself.

use glam::{Affine3A, Quat, Vec2, Vec3};
use nanomesh_format::Aabb;

use crate::camera::{Camera, Projection};

const RADIANS_PER_POINT: f32 = 0.005;
/// Doublings of the distance for each point that a wheel turns.
const ZOOM_PER_POINT: f32 = 0.004;
/// The camera stops this short of straight up and down, in radians.
const POLE_GAP: f32 = 0.01;

/// Moves a camera as a pointer asks. A *point* is a pixel at the screen's usual density, as in CSS.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// Turns the camera about itself and not about the pivot.
    pub flying: bool,
    /// How far ahead the pivot is. It also sets the pace of every move.
    distance: f32,
}

impl Orbit {
    /// Puts the pivot level with the scene's centre, or a little ahead of a camera that is past it.
    pub fn new(camera: &Camera, bounds: Aabb) -> Self {
        let ahead = (bounds.center() - camera.eye()).dot(camera.forward());
        let distance = ahead.max(bounds.size().length() * 0.1);
        let is_known = !bounds.is_empty() && distance.is_normal();
        Self { flying: false, distance: if is_known { distance } else { 1.0 } }
    }

    /// Turns to face `point`, and makes it the pivot.
    pub fn focus(&mut self, camera: &mut Camera, point: Vec3) {
        self.distance = camera.eye().distance(point).max(f32::MIN_POSITIVE);
        camera.world_from_view = Camera::look_at(camera.eye(), point, 1.0).world_from_view;
    }

    /// Backs away until all of `bounds` is in view.
    pub fn frame(&mut self, camera: &mut Camera, bounds: Aabb, aspect: f32) {
        if !bounds.is_empty() {
            *camera = Camera::framing(bounds, camera.forward(), super::fov_y(Some(camera)), aspect);
            self.distance = Self::new(camera, bounds).distance;
        }
    }

    /// Turns as for a `drag` of so many points to the right and down.
    pub fn turn(&self, camera: &mut Camera, drag: Vec2) {
        if drag == Vec2::ZERO {
            return;
        }
        let (angles, steepest) = (drag * RADIANS_PER_POINT, std::f32::consts::FRAC_PI_2 - POLE_GAP);
        let (forward, right) = (camera.forward(), camera.world_from_view.x_axis);
        let pitch = (forward.y.clamp(-1.0, 1.0).asin() - angles.y).clamp(-steepest, steepest);
        let yaw = (-right.z).atan2(right.x) - angles.x;
        let rotation = Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch);
        let arm = if self.flying { 0.0 } else { self.distance };
        let eye = camera.eye() + (forward + rotation * Vec3::Z) * arm;
        camera.world_from_view = Affine3A::from_rotation_translation(rotation, eye);
    }

    /// Moves sideways, so that the pivot follows a `drag` that is given in heights of the picture.
    pub fn pan(&self, camera: &mut Camera, drag: Vec2) {
        let clip = camera.clip_from_view(1.0);
        let height = 2.0 * (clip * (Vec3::NEG_Z * self.distance).extend(1.0)).w / clip.y_axis.y;
        shift(camera, Vec3::new(-drag.x, drag.y, 0.0) * height);
    }

    /// Moves along the camera's own axes, in distances to the pivot.
    pub fn travel(&self, camera: &mut Camera, way: Vec3) {
        shift(camera, way * self.distance);
    }

    /// Comes nearer, or in flight gets faster, as for a wheel that is turned so many points forward.
    pub fn scroll(&mut self, camera: &mut Camera, points: f32) {
        let direction = if self.flying { 1.0 } else { -1.0 };
        self.zoom(camera, (direction * points * ZOOM_PER_POINT).exp2());
    }

    /// Scales the distance to the pivot. In flight only the pace changes.
    pub fn zoom(&mut self, camera: &mut Camera, factor: f32) {
        let distance = (self.distance * factor).clamp(1e-6, 1e12);
        match &mut camera.projection {
            _ if self.flying => {}
            Projection::Orthographic { height, .. } => return *height *= factor,
            // A pack's far plane was set for where its camera stood, and is left behind.
            &mut (Projection::Perspective { fov_y, near }
            | Projection::FinitePerspective { fov_y, near, .. }) => {
                camera.projection =
                    Projection::Perspective { fov_y, near: near.min(distance * 0.01) };
                shift(camera, Vec3::Z * (distance - self.distance));
            }
            Projection::Custom(_) => {}
        }
        self.distance = distance;
    }
}

fn shift(camera: &mut Camera, in_view: Vec3) {
    camera.world_from_view.translation += camera.world_from_view.transform_vector3a(in_view.into());
}
