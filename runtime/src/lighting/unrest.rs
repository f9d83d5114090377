//! How much a change does to the light, which decides how fast old light is forgotten.

use glam::Vec3;
use nanomesh_shaders::{LIGHT_DIRECTIONAL, Light};
use rustc_hash::FxHashMap;

use super::casters::Caster;
use crate::scene::LightId;

/// The shares of the light whose loss in one frame is strong, and abrupt. Flicker stays under the
/// latter, and a slow sun under both.
const SHARES: [f32; 2] = [0.05, 0.3];
/// An instance is prominent if it is wider than this share of its distance from the camera.
const PROMINENT: f32 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unrest {
    /// No more than noise. As a change, faces have come into range and the others hold.
    #[default]
    None,
    /// Something has moved a little.
    Mild,
    /// Much is new.
    Strong,
    /// A light has gone out.
    Abrupt,
}

impl Unrest {
    /// Light that is gained may come a little late, but light that is lost must not linger.
    fn of_shares(lost: f32, gained: f32) -> Self {
        match lost.max(gained) {
            _ if lost > SHARES[1] => Self::Abrupt,
            share if share > SHARES[0] => Self::Strong,
            _ => Self::Mild,
        }
    }

    pub fn of_colors(old: Vec3, new: Vec3) -> Self {
        let share = |more: Vec3| more.max(Vec3::ZERO).element_sum() / old.max(new).element_sum();
        Self::of_shares(share(old - new), share(new - old))
    }

    /// Suns and lamps are each weighed among their own kind, since the camera may be indoors.
    pub fn of_lights(old: &[(LightId, Light)], new: &[(LightId, Light)], eye: Vec3) -> Self {
        let weight = |light: &Light| falloff(light, eye);
        // The share of what some lights give at the camera that the others do not give.
        let lacking = |some: &[(LightId, Light)], others: &[(LightId, Light)]| {
            let others = FxHashMap::from_iter(others.iter().map(|(id, light)| (id, light)));
            let mut sums = [[0.0; 2]; 2];
            for (id, light) in some {
                let kept =
                    others.get(id).filter(|it| it.shadow == light.shadow).map_or(0.0, |other| {
                        let moved = light.position.distance(other.position) * weight(light).sqrt();
                        let stays = 1.0 - moved - light.direction.distance(other.direction);
                        light.intensity.min(other.intensity).element_sum() * stays.max(0.0)
                    });
                let [lacking, all] = &mut sums[usize::from(light.kind == LIGHT_DIRECTIONAL)];
                *lacking += (light.intensity.element_sum() - kept) * weight(light);
                *all += light.intensity.element_sum() * weight(light);
            }
            (sums[0][0] / sums[0][1]).max(sums[1][0] / sums[1][1]).max(0.0)
        };
        Self::of_shares(lacking(old, new), lacking(new, old))
    }

    pub fn of_instance(old: Option<&Caster>, new: Option<&Caster>, eye: Vec3) -> Self {
        let Some(bounds) = old.or(new).map(|caster| caster.bounds) else { return Self::None };
        let least = bounds.center().distance(eye) * PROMINENT;
        let [before, after] = [old, new].map(|it| it.map_or(Vec3::ZERO, Caster::emission));
        let is_slight = |(old, new): (&Caster, &Caster)| {
            old.looks == new.looks && old.bounds.center().distance(new.bounds.center()) < least
        };
        match Self::of_colors(before, after) {
            _ if bounds.size().length() < least && before == after => Self::Mild,
            Self::Abrupt if bounds.size().length() > least * PROMINENT => Self::Abrupt,
            _ if old.zip(new).is_some_and(is_slight) => Self::Mild,
            _ => Self::Strong,
        }
    }
}

/// What turns a light's intensity into its irradiance at `eye`, were nothing in its way.
pub fn falloff(light: &Light, eye: Vec3) -> f32 {
    match light.kind {
        LIGHT_DIRECTIONAL => 1.0,
        _ => light.position.distance_squared(eye).max(1e-6).recip(),
    }
}
