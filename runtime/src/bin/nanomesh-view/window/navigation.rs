//! Orbit and fly cameras.

use egui::{InputState, Key, PointerButton, Pos2, Response};
use glam::{Affine3A, Quat, Vec2, Vec3};
use nanomesh_runtime::format::Aabb;
use nanomesh_runtime::{Camera, Projection};

const RADIANS_PER_POINT: f32 = 0.005;
/// Doublings of the distance for each point that the wheel turns.
const ZOOM_PER_POINT: f32 = 0.004;
/// The camera stops this short of straight up and down, in radians.
const POLE_GAP: f32 = 0.01;
const SPRINT: f32 = 4.0;
const MOVES: [(Key, Vec3); 6] = [
    (Key::W, Vec3::NEG_Z),
    (Key::S, Vec3::Z),
    (Key::A, Vec3::NEG_X),
    (Key::D, Vec3::X),
    (Key::Q, Vec3::NEG_Y),
    (Key::E, Vec3::Y),
];

#[derive(Clone, Copy)]
pub struct Navigation {
    /// Dragging turns the camera about itself and not about the pivot.
    pub flying: bool,
    /// How far ahead the pivot is. It also sets the pace of every move.
    distance: f32,
    /// Where the pointer was in the last frame of a drag that goes on.
    grab: Option<Pos2>,
}

impl Navigation {
    /// Puts the pivot level with the scene's centre, or a little ahead of a camera that is past it.
    pub fn new(camera: &Camera, bounds: Aabb) -> Self {
        let ahead = (bounds.center() - camera.eye()).dot(camera.forward());
        let distance = ahead.max(bounds.size().length() * 0.1);
        Self {
            flying: false,
            grab: None,
            distance: if bounds.is_empty() || !distance.is_normal() { 1.0 } else { distance },
        }
    }

    /// Applies this frame's input, which `picture` covers.
    pub fn steer(&mut self, camera: &mut Camera, picture: &Response, seconds: f32) {
        let input = picture.ctx.input(InputState::clone);
        let drag = self.drag(picture, &input);
        let drags = |button| picture.dragged_by(button) || picture.drag_stopped_by(button);
        if drags(PointerButton::Primary) && !input.modifiers.shift {
            self.turn(camera, drag * RADIANS_PER_POINT);
        } else if picture.dragged() || picture.drag_stopped() {
            let per_point = self.visible_height(camera) / picture.rect.height();
            shift(camera, Vec3::new(-drag.x, drag.y, 0.0) * per_point);
        }
        if picture.hovered() && input.smooth_scroll_delta().y != 0.0 {
            let direction = if self.flying { 1.0 } else { -1.0 };
            self.zoom(camera, (direction * input.smooth_scroll_delta().y * ZOOM_PER_POINT).exp2());
        }
        if !picture.ctx.egui_wants_keyboard_input() {
            let held: Vec3 =
                MOVES.iter().filter(|(key, _)| input.key_down(*key)).map(|(_, way)| way).sum();
            let pace = self.distance * if input.modifiers.shift { SPRINT } else { 1.0 };
            shift(camera, held * pace * seconds);
        }
    }

    /// Turns to face `point`, and makes it the pivot.
    pub fn focus(&mut self, camera: &mut Camera, point: Vec3) {
        self.distance = camera.eye().distance(point).max(f32::MIN_POSITIVE);
        camera.world_from_view = Camera::look_at(camera.eye(), point, 1.0).world_from_view;
    }

    /// Backs away until all of `bounds` is in view.
    pub fn frame(&mut self, camera: &mut Camera, bounds: Aabb, aspect: f32) {
        if !bounds.is_empty() {
            let fov_y = camera.projection.fov_y().unwrap_or(0.8);
            *camera = Camera::framing(bounds, camera.forward(), fov_y, aspect);
            self.distance = Self::new(camera, bounds).distance;
        }
    }

    /// How far the pointer has been dragged since the last frame. egui's own figure leaves out the
    /// frames of the press and the release, which at a low frame rate are most of a drag.
    fn drag(&mut self, picture: &Response, input: &InputState) -> Vec2 {
        let from = self.grab.take().or(input.pointer.press_origin());
        let to = input.pointer.interact_pos();
        self.grab = to.filter(|_| picture.dragged());
        from.zip(to).map_or(Vec2::ZERO, |(from, to)| Vec2::new(to.x - from.x, to.y - from.y))
    }

    fn turn(&self, camera: &mut Camera, angles: Vec2) {
        if angles == Vec2::ZERO {
            return;
        }
        let steepest = std::f32::consts::FRAC_PI_2 - POLE_GAP;
        let (forward, right) = (camera.forward(), camera.world_from_view.x_axis);
        let pitch = (forward.y.clamp(-1.0, 1.0).asin() - angles.y).clamp(-steepest, steepest);
        let yaw = (-right.z).atan2(right.x) - angles.x;
        let rotation = Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch);
        let arm = if self.flying { 0.0 } else { self.distance };
        let eye = camera.eye() + (forward + rotation * Vec3::Z) * arm;
        camera.world_from_view = Affine3A::from_rotation_translation(rotation, eye);
    }

    /// Scales the distance to the pivot. In flight only the pace changes.
    fn zoom(&mut self, camera: &mut Camera, factor: f32) {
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
            _ => {}
        }
        self.distance = distance;
    }

    /// The height of the picture at the pivot, in world units.
    fn visible_height(&self, camera: &Camera) -> f32 {
        let clip = camera.clip_from_view(1.0);
        2.0 * (clip * (Vec3::NEG_Z * self.distance).extend(1.0)).w / clip.y_axis.y
    }
}

fn shift(camera: &mut Camera, in_view: Vec3) {
    camera.world_from_view.translation += camera.world_from_view.transform_vector3a(in_view.into());
}
