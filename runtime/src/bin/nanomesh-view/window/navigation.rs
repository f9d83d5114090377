//! Gives the pointer and the keys to the camera.

use egui::{InputState, Key, PointerButton, Pos2, Response};
use glam::{Vec2, Vec3};
use nanomesh_runtime::Camera;
use nanomesh_runtime::format::Aabb;
use nanomesh_runtime::showcase::Orbit;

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
    pub orbit: Orbit,
    /// Where the pointer was in the last frame of a drag that goes on.
    grab: Option<Pos2>,
}

impl Navigation {
    pub fn new(camera: &Camera, bounds: Aabb) -> Self {
        Self { orbit: Orbit::new(camera, bounds), grab: None }
    }

    /// Applies this frame's input, which `picture` covers.
    pub fn steer(&mut self, camera: &mut Camera, picture: &Response, seconds: f32) {
        let input = picture.ctx.input(InputState::clone);
        let drag = self.drag(picture, &input);
        let drags = |button| picture.dragged_by(button) || picture.drag_stopped_by(button);
        if drags(PointerButton::Primary) && !input.modifiers.shift {
            self.orbit.turn(camera, drag);
        } else if picture.dragged() || picture.drag_stopped() {
            self.orbit.pan(camera, drag / picture.rect.height());
        }
        if picture.hovered() && input.smooth_scroll_delta().y != 0.0 {
            self.orbit.scroll(camera, input.smooth_scroll_delta().y);
        }
        if !picture.ctx.egui_wants_keyboard_input() {
            let held: Vec3 =
                MOVES.iter().filter(|(key, _)| input.key_down(*key)).map(|(_, way)| way).sum();
            let pace = if input.modifiers.shift { SPRINT } else { 1.0 };
            self.orbit.travel(camera, held * pace * seconds);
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
}
