//! Which maps the lights get, and where those lie in the atlas.
//!
//! A map's matrices change as seldom as they can, since each change redraws it. So cascades are
//! centred on the camera, not on what it looks at, and move in coarse steps.

use glam::{Mat3, Mat4, UVec2, Vec2, Vec3, Vec4};
use nanomesh_format::Aabb;
use nanomesh_shaders::lighting::MAX_SHADOW_MAPS;
use nanomesh_shaders::{LIGHT_DIRECTIONAL, LIGHT_SPOT, Light};

use crate::scene::LightId;
use crate::settings::ShadowSettings;

/// A layer of the atlas holds one cascade, or this many squared local maps.
const TILES_ACROSS: u32 = 4;
/// Suns past this many are fill lights, and cast no shadow.
const MAX_SUNS: usize = 3;
/// The half width at which a cascade is fine enough for a scene in metres.
const NEAREST_CASCADE: f32 = 6.0;
/// The range of the ratio between the widths of two cascades.
const CASCADE_RATIO: [f32; 2] = [3.0, 5.0];
/// A cascade moves in steps of its width over this, which is a whole number of texels.
const CASCADE_STEPS: f32 = 8.0;
/// The tangent of the widest half angle of a spot that gets one map and not a cube.
const WIDEST_SPOT: f32 = 1.5;
/// Texels by which a perspective map reaches past what it must cover, for the filter.
const BORDER: f32 = 6.0;

/// A view of a light and its square of the atlas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Map {
    pub light: LightId,
    pub view_from_world: Mat4,
    pub clip_from_view: Mat4,
    pub layer: u32,
    pub corner: UVec2,
    pub side: u32,
}

/// What the maps depend on.
pub struct Planner<'a> {
    pub settings: &'a ShadowSettings,
    pub resolution: u32,
    pub scene: Aabb,
    pub eye: Vec3,
}

impl Planner<'_> {
    /// The maps of each light follow each other.
    pub fn maps(&self, lights: &[(LightId, Light)]) -> Vec<Map> {
        let (mut suns, mut lamps): (Vec<_>, Vec<_>) = (lights.iter())
            .filter(|(_, light)| light.intensity.max_element() > 0.0 && !self.scene.is_empty())
            .partition(|(_, light)| light.kind == LIGHT_DIRECTIONAL);
        self.keep_brightest(&mut suns, MAX_SUNS);
        self.keep_brightest(&mut lamps, self.settings.local_lights.min(16) as usize);
        let (mut maps, mut tile) = (Vec::new(), 0);
        for &(light, ref shape) in suns.into_iter().chain(lamps) {
            let (views, across) = match shape.kind {
                LIGHT_DIRECTIONAL => (self.cascades(shape), TILES_ACROSS),
                _ => (self.lamp_views(shape), 1),
            };
            let unit = self.resolution / TILES_ACROSS;
            for [view_from_world, clip_from_view] in views {
                let corner = UVec2::new(tile, tile / TILES_ACROSS) % TILES_ACROSS * unit;
                let (layer, side) = (tile / TILES_ACROSS.pow(2), across * unit);
                maps.push(Map { light, view_from_world, clip_from_view, layer, corner, side });
                tile += across * across;
            }
        }
        debug_assert!(maps.len() <= MAX_SHADOW_MAPS as usize);
        maps
    }

    /// Leaves them in the order of their ids, so that they keep their places in the atlas.
    fn keep_brightest(&self, lights: &mut Vec<&(LightId, Light)>, count: usize) {
        let brightness = |light: &Light| match light.kind {
            LIGHT_DIRECTIONAL => light.intensity.element_sum(),
            _ => light.intensity.element_sum() / light.position.distance_squared(self.eye),
        };
        lights.sort_by(|a, b| brightness(&b.1).total_cmp(&brightness(&a.1)));
        lights.truncate(count);
        lights.sort_by_key(|(id, _)| *id);
    }

    /// Finest first. The last one holds the whole scene, wherever the camera is.
    fn cascades(&self, sun: &Light) -> Vec<[Mat4; 2]> {
        let light_from_world = looking_along(sun.direction);
        let seen = self.scene.transformed(&glam::Affine3A::from_mat3(light_from_world));
        let (reach, depth) =
            (seen.size().truncate().max_element() * 0.51, seen.size().max_element() * 1.02);
        let view = |centre: Vec2, half: f32| {
            let eye = centre.extend(seen.max[2] + depth * 0.01);
            let scale = Mat4::from_scale(Vec3::new(half, half, depth).recip());
            [
                Mat4::from_translation(-eye) * Mat4::from_mat3(light_from_world),
                Mat4::from_translation(Vec3::Z) * scale,
            ]
        };
        let count = self.settings.cascades.clamp(1, 4) as i32;
        let ratio = (reach / NEAREST_CASCADE).powf(1.0 / (count - 1).max(1) as f32);
        let ratio = ratio.clamp(CASCADE_RATIO[0], CASCADE_RATIO[1]);
        let [min, max] = self.scene.corners();
        let outside = self.eye.distance(self.eye.max(min).min(max));
        let useful = |&half: &f32| half > outside && half * ratio >= NEAREST_CASCADE.min(reach);
        let around_eye = |half: f32| {
            let step = 2.0 * half / CASCADE_STEPS;
            view(((light_from_world * self.eye).truncate() / step).round() * step, half)
        };
        let finer = (1..count).rev().map(|i| reach / ratio.powi(i)).filter(useful).map(around_eye);
        finer.chain([view(seen.center().truncate(), reach)]).collect()
    }

    /// One view for a narrow spot, else the sides of a cube.
    fn lamp_views(&self, lamp: &Light) -> Vec<[Mat4; 2]> {
        // Lamps are often put inside the model of their bulb, which must not shut them in.
        let near = (self.scene.size().length() * 0.01).min(0.1);
        let border = 1.0 - 2.0 * BORDER / (self.resolution / TILES_ACROSS) as f32;
        let view = |direction: Vec3, tangent: f32| {
            let focal = border / tangent;
            let clip_from_view =
                Mat4::from_cols(Vec4::X * focal, Vec4::Y * focal, Vec4::NEG_W, Vec4::Z * near);
            [
                Mat4::from_mat3(looking_along(direction)) * Mat4::from_translation(-lamp.position),
                clip_from_view,
            ]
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
