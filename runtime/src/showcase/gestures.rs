//! Tells from the fingers on a picture how its camera should move.

use glam::Vec2;

use super::Orbit;
use crate::camera::Camera;

/// Fingers closer together than this many points give no steady measure of a pinch.
const LEAST_SPREAD: f32 = 1.0;

/// One finger, or a mouse, turns. Two pan, and zoom as they part. Positions are in points.
#[derive(Clone, Debug, Default)]
pub struct Gestures {
    down: Vec<(u64, Vec2)>,
    /// One pointer pans, as a mouse's other buttons do.
    pub pans: bool,
}

impl Gestures {
    /// A finger or a button has come down.
    pub fn press(&mut self, id: u64, at: Vec2) {
        self.release(id);
        self.down.push((id, at));
    }

    /// It has been lifted.
    pub fn release(&mut self, id: u64) {
        self.down.retain(|&(other, _)| other != id);
    }

    /// It has moved, in a picture that is `height` points high. One that is not down does nothing.
    pub fn drag(&mut self, id: u64, to: Vec2, height: f32, orbit: &mut Orbit, camera: &mut Camera) {
        let Some(index) = self.down.iter().position(|&(other, _)| other == id) else { return };
        let (centre, spread) = self.shape();
        self.down[index].1 = to;
        let (new_centre, new_spread) = self.shape();
        if self.down.len() == 1 && !self.pans {
            return orbit.turn(camera, new_centre - centre);
        }
        orbit.pan(camera, (new_centre - centre) / height.max(1.0));
        if spread.min(new_spread) > LEAST_SPREAD {
            orbit.zoom(camera, spread / new_spread);
        }
    }

    /// The middle of the pointers, and their mean distance from it.
    fn shape(&self) -> (Vec2, f32) {
        let (points, count) = (self.down.iter().map(|&(_, at)| at), self.down.len() as f32);
        let centre = points.clone().sum::<Vec2>() / count;
        (centre, points.map(|at| at.distance(centre)).sum::<f32>() / count)
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec3, vec2};
    use nanomesh_format::Aabb;

    use super::*;

    #[test]
    fn one_finger_keeps_the_distance_and_two_that_part_to_twice_as_far_halve_it() {
        let mut camera = Camera::look_at(Vec3::Z * 4.0, Vec3::ZERO, 0.8);
        let mut orbit = Orbit::new(&camera, Aabb::around([Vec3::NEG_ONE, Vec3::ONE]));
        let mut gestures = Gestures::default();
        gestures.press(7, vec2(0.0, 0.0));
        gestures.drag(7, vec2(100.0, 0.0), 1e6, &mut orbit, &mut camera);
        assert!(camera.eye().x < -1.0 && (camera.eye().length() - 4.0).abs() < 1e-4);
        let turned = camera.eye();
        gestures.drag(8, vec2(0.0, 0.0), 1e6, &mut orbit, &mut camera);
        gestures.press(8, vec2(200.0, 0.0));
        gestures.drag(8, vec2(300.0, 0.0), 1e6, &mut orbit, &mut camera);
        assert!(camera.eye().distance(turned / 2.0) < 1e-3, "{}", camera.eye());
    }
}
