//! The rules. All that the game knows of its level, it asks by casting rays.

use nanomesh_runtime::glam::{Affine3A, Quat, Vec3};
use nanomesh_runtime::{Camera, Player, Ray, RayHit, Renderer, Scene};

use crate::Result;
use crate::level::{self, Level};

/// In metres and radians a second.
const PACE: f32 = 2.4;
const TURN: f32 = 2.2;
/// How near the hero comes to a wall, and from how far he reaches the door.
const RADIUS: f32 = 0.35;
const REACH: f32 = 1.6;
const EYES: Vec3 = Vec3::new(0.0, 1.6, 0.0);

#[derive(Clone, Copy, Default)]
pub struct Input {
    /// Both from -1 to 1.
    pub forward: f32,
    pub left: f32,
    pub works_the_door: bool,
}

pub struct Game {
    pub position: Vec3,
    /// From 0, shut, to 1.
    pub door: f32,
    level: Level,
    heading: f32,
    door_opens: bool,
    player: Player,
}

impl Game {
    pub fn new(renderer: &mut Renderer) -> Result<Self> {
        let (level, position) = (level::build(renderer)?, Vec3::Z * 16.0);
        let (heading, player) = (std::f32::consts::PI, Player::looping(0));
        Ok(Self { position, door: 0.0, level, heading, door_opens: false, player })
    }

    /// Returns the camera for the frame.
    pub fn step(&mut self, scene: &mut Scene, input: Input, seconds: f32) -> Result<Camera> {
        scene.set_time(scene.time() + seconds);
        self.heading += input.left * TURN * seconds;
        let facing = Quat::from_rotation_y(self.heading);
        self.walk(scene, facing * Vec3::Z * (input.forward * PACE * seconds))?;
        scene.move_model(
            self.level.hero,
            Affine3A::from_rotation_translation(facing, self.position),
        )?;
        self.animate(scene, input.forward != 0.0, seconds)?;
        self.swing_door(scene, input.works_the_door, seconds)?;
        self.follow(scene, facing)
    }

    /// Through all but the hero, to a centimetre.
    fn cast(&self, scene: &Scene, from: Vec3, way: Vec3) -> Result<Option<RayHit>> {
        let ray = Ray::new(from, way.normalize_or(Vec3::Y)).within(way.length());
        Ok(scene.cast_ray_filtered(ray, 0.01, |it| it.instance.model() != Some(self.level.hero))?)
    }

    /// Takes the step, and backs out of whatever is then too near, which slides along walls.
    fn walk(&mut self, scene: &Scene, step: Vec3) -> Result<()> {
        self.position += step;
        for feeler in 0..16 {
            let way =
                Quat::from_rotation_y((feeler / 2) as f32 * std::f32::consts::FRAC_PI_4) * Vec3::X;
            let from = self.position + Vec3::Y * [0.78, 1.5][feeler % 2];
            if let Some(wall) = self.cast(scene, from, way * RADIUS)? {
                self.position -= way * (RADIUS - wall.distance);
            }
        }
        let ground = self.cast(scene, self.position + Vec3::Y * 0.6, Vec3::NEG_Y * 20.0)?;
        self.position = ground.map_or(self.position - step, |hit| hit.position);
        Ok(())
    }

    fn animate(&mut self, scene: &mut Scene, walks: bool, seconds: f32) -> Result<()> {
        let name = if walks { "walk" } else { "stand" };
        let clip = scene.find_clip(self.level.hero, name).ok_or("the walker lacks a clip")?;
        if self.player.clip != clip {
            self.player.cross_fade(clip, 0.2);
        }
        self.player.advance(seconds);
        Ok(scene.animate(self.level.hero, &self.player)?)
    }

    fn swing_door(&mut self, scene: &mut Scene, is_worked: bool, seconds: f32) -> Result<()> {
        let house = self.level.house;
        let node = scene.find_node(house, "door").ok_or("the house has no door")?;
        let hinge = scene.world_from_node(house, node).ok_or("the house is gone")?.translation;
        self.door_opens ^= is_worked && self.position.distance(hinge.into()) < REACH;
        self.door =
            (self.door + if self.door_opens { seconds } else { -seconds } * 1.5).clamp(0.0, 1.0);
        let mut pose = scene.rest_pose(house)?;
        pose.transforms[node.index()].rotation = Quat::from_rotation_y(self.door * 1.8).into();
        Ok(scene.set_pose(house, &pose)?)
    }

    /// From behind, and before any wall. The hero fades when the camera comes near him.
    fn follow(&self, scene: &mut Scene, facing: Quat) -> Result<Camera> {
        let (head, arm) = (self.position + EYES, facing * Vec3::new(-0.5, 0.35, -3.2));
        let length = self.cast(scene, head, arm)?.map_or(arm.length(), |hit| hit.distance) * 0.9;
        scene.set_fade(self.level.hero, (1.4 - length) / 0.9)?;
        Ok(Camera::look_at(head + arm.normalize() * length, head + facing * Vec3::Z * 3.0, 1.1))
    }
}
