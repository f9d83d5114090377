//! Which maps the lights get.

use glam::{Affine3A, Mat3, Mat4, Vec2, Vec3, Vec4};
use nanomesh_format::Aabb;
use nanomesh_shaders::lighting::MAX_SHADOW_MAPS;
use nanomesh_shaders::{LIGHT_SPOT, Light, View};

use super::atlas::TILES_ACROSS;
use super::cascades::{self, Focus};
use crate::lighting::unrest::falloff;
use crate::scene::LightId;
use crate::settings::ShadowSettings;

/// Suns past this many are fill lights, and cast no shadow.
const MAX_SUNS: usize = 3;
const MAX_CASCADES: u32 = 6;
const MAX_LAMPS: u32 = 16;
const _: () = assert!(MAX_SUNS as u32 * MAX_CASCADES + MAX_LAMPS * 6 <= MAX_SHADOW_MAPS);
/// The tangent of the widest half angle of a spot that gets one map and not a cube.
const WIDEST_SPOT: f32 = 1.5;
/// Texels by which a perspective map reaches past what it must cover, for the filter.
const BORDER: f32 = 6.0;

/// A view of a light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Map {
    pub view_from_world: Mat4,
    pub clip_from_view: Mat4,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The last one has no focus, and holds the `scene`.
    Cascade {
        direction: Vec3,
        focus: Option<Focus>,
        scene: Aabb,
    },
    Lamp,
}

/// What the maps depend on.
pub struct Planner<'a> {
    pub settings: &'a ShadowSettings,
    pub resolution: u32,
    pub scene: Aabb,
    pub view: &'a View,
}

/// Lamps are often put inside the model of their bulb, which must not shut them in. It is taken to
/// end this far from the lamp.
pub fn bulb_radius(scene: &Aabb) -> f32 {
    (scene.size().length() * 0.01).min(0.1)
}

/// The `count` that are brightest at `eye`, the brightest first.
pub fn brightest(
    mut lights: Vec<(LightId, Light)>,
    eye: Vec3,
    count: usize,
) -> Vec<(LightId, Light)> {
    let brightness = |light: &Light| light.intensity.element_sum() * falloff(light, eye);
    lights.sort_by(|a, b| brightness(&b.1).total_cmp(&brightness(&a.1)));
    lights.truncate(count);
    lights
}

impl Planner<'_> {
    /// The maps of each light that gets any, the suns' first. `lamps` come brightest first.
    pub fn maps(
        &self,
        suns: Vec<(LightId, Light)>,
        lamps: &[(LightId, Light)],
    ) -> Vec<(LightId, Vec<Map>)> {
        let suns = brightest(suns, self.view.eye, MAX_SUNS).into_iter();
        let lamps = lamps.iter().take(self.settings.local_lights.min(MAX_LAMPS) as usize);
        let suns = suns.map(|(id, sun)| (id, self.cascades(sun.direction)));
        suns.chain(lamps.map(|(id, lamp)| (*id, self.lamp_views(lamp)))).collect()
    }

    fn cascades(&self, direction: Vec3) -> Vec<Map> {
        let (light_from_world, scene) = (looking_along(direction), self.scene);
        let seen = scene.transformed(&Affine3A::from_mat3(light_from_world));
        let (reach, depth) =
            (seen.size().truncate().max_element() * 0.51, seen.size().max_element() * 1.02);
        let map = |centre: Vec2, half: f32, focus| {
            let eye = centre.extend(seen.max[2] + depth * 0.01);
            let scale = Mat4::from_scale(Vec3::new(half, half, depth).recip());
            Map {
                view_from_world: Mat4::from_translation(-eye) * Mat4::from_mat3(light_from_world),
                clip_from_view: Mat4::from_translation(Vec3::Z) * scale,
                role: Role::Cascade { direction, focus, scene },
            }
        };
        // On whole texels, a cascade that has moved draws the same edges.
        let finer = |focus: Focus| {
            let texel = 2.0 * focus.half / self.resolution as f32;
            let centre = ((light_from_world * focus.centre).truncate() / texel).round() * texel;
            map(centre, focus.half, Some(focus))
        };
        // Unlike `reach`, this does not change as the sun turns.
        let widest = scene.size().length() * 0.4;
        let count = self.settings.cascades.clamp(1, MAX_CASCADES) - 1;
        let foci = cascades::foci(self.view, &scene, widest, count).into_iter();
        foci.map(finer).chain([map(seen.center().truncate(), reach, None)]).collect()
    }

    /// One view for a narrow spot, else the sides of a cube.
    fn lamp_views(&self, lamp: &Light) -> Vec<Map> {
        let near = bulb_radius(&self.scene);
        let border = 1.0 - 2.0 * BORDER / (self.resolution / TILES_ACROSS) as f32;
        let view = |direction: Vec3, tangent: f32| {
            let (focal, turn) = (border / tangent, Mat4::from_mat3(looking_along(direction)));
            Map {
                view_from_world: turn * Mat4::from_translation(-lamp.position),
                clip_from_view: Mat4::from_cols(
                    Vec4::X * focal,
                    Vec4::Y * focal,
                    Vec4::NEG_W,
                    Vec4::Z * near,
                ),
                role: Role::Lamp,
            }
        };
        let cosine = -lamp.cone.y / lamp.cone.x;
        let tangent = (1.0 - cosine * cosine).sqrt() / cosine;
        if lamp.kind == LIGHT_SPOT && (0.0..WIDEST_SPOT).contains(&tangent) {
            return vec![view(lamp.direction, tangent.max(0.01))];
        }
        Vec3::AXES.into_iter().flat_map(|axis| [view(axis, 1.0), view(-axis, 1.0)]).collect()
    }
}

/// Turns `direction` to -Z.
fn looking_along(direction: Vec3) -> Mat3 {
    let back = (-direction).normalize_or(Vec3::Y);
    let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
    Mat3::from_cols(right, back.cross(right), back).transpose()
}
