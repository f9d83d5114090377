//! Punctual lights, in glTF's units.

use glam::{Vec2, Vec3};
use nanomesh_format::{Emitter, LightKind};
use nanomesh_shaders::{self as shaders, LIGHT_DIRECTIONAL, LIGHT_POINT, LIGHT_SPOT, MAX_LIGHTS};

use super::{Change, Scene};
use crate::error::{Error, Item};

slotmap::new_key_type! {
    /// Names a light in a [`Scene`].
    pub struct LightId;
}

/// A placed light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Its shape, colour and strength.
    pub emitter: Emitter,
    /// Where a point or spot light is.
    pub position: Vec3,
    /// Where a directional or spot light shines; any length will do.
    pub direction: Vec3,
}

impl Light {
    /// Parallel light that travels along `direction`.
    pub fn sun(direction: Vec3, lux: Vec3) -> Self {
        Self::new(LightKind::Directional, Vec3::ZERO, direction, lux)
    }

    /// Light in all directions, with no limit to its range.
    pub fn point(position: Vec3, candela: Vec3) -> Self {
        Self::new(LightKind::Point, position, Vec3::NEG_Y, candela)
    }

    /// A cone that fades between two angles from its axis, in radians.
    pub fn spot(
        position: Vec3,
        direction: Vec3,
        candela: Vec3,
        [inner_angle, outer_angle]: [f32; 2],
    ) -> Self {
        let light = Self::new(LightKind::Spot, position, direction, candela);
        Self { emitter: Emitter { inner_angle, outer_angle, ..light.emitter }, ..light }
    }

    fn new(kind: LightKind, position: Vec3, direction: Vec3, color: Vec3) -> Self {
        let (color, range) = (color.into(), f32::INFINITY);
        let emitter =
            Emitter { kind, color, intensity: 1.0, range, inner_angle: 0.0, outer_angle: 0.0 };
        Self { emitter, position, direction }
    }

    fn record(&self) -> shaders::Light {
        let Emitter { kind, color, intensity, range, inner_angle, outer_angle } = self.emitter;
        let scale = 1.0 / (inner_angle.cos() - outer_angle.cos()).max(1e-3);
        let (kind, cone) = match kind {
            LightKind::Directional => (LIGHT_DIRECTIONAL, Vec2::Y),
            LightKind::Point => (LIGHT_POINT, Vec2::Y),
            LightKind::Spot => (LIGHT_SPOT, Vec2::new(scale, -outer_angle.cos() * scale)),
        };
        shaders::Light {
            position: self.position,
            kind,
            direction: self.direction.normalize_or(Vec3::NEG_Y),
            range: if range.is_finite() && kind != LIGHT_DIRECTIONAL { range } else { 0.0 },
            intensity: Vec3::from(color) * intensity,
            cone,
            ..Default::default()
        }
    }
}

impl Scene {
    /// Adds a light. A lamp with a range costs only where it reaches.
    pub fn add_light(&mut self, light: Light) -> LightId {
        self.note(Change::Lights);
        self.lights.insert(light)
    }

    /// Changes a light.
    pub fn set_light(&mut self, id: LightId, light: Light) -> Result<(), Error> {
        let old = self.lights.get_mut(id).ok_or(Error::NotFound(Item::Light))?;
        if std::mem::replace(old, light) != light {
            self.note(Change::Lights);
        }
        Ok(())
    }

    /// Lets a light shine through everything, which costs less, or stops that.
    pub fn set_light_casts_shadows(&mut self, id: LightId, casts: bool) -> Result<(), Error> {
        self.light(id).ok_or(Error::NotFound(Item::Light))?;
        if if casts { self.unshadowed.remove(&id) } else { self.unshadowed.insert(id) } {
            self.note(Change::Lights);
        }
        Ok(())
    }

    /// Every light does, unless it has been told otherwise.
    pub fn light_casts_shadows(&self, id: LightId) -> bool {
        !self.unshadowed.contains(&id)
    }

    /// Removes a light.
    pub fn remove_light(&mut self, id: LightId) -> Result<(), Error> {
        self.note(Change::Lights);
        self.unshadowed.remove(&id);
        self.lights.remove(id).map(drop).ok_or(Error::NotFound(Item::Light))
    }

    /// A light, unless it was removed.
    pub fn light(&self, id: LightId) -> Option<&Light> {
        self.lights.get(id)
    }

    /// Every light, those of models too.
    pub fn lights(&self) -> impl Iterator<Item = (LightId, &Light)> {
        self.lights.iter()
    }

    /// The lights that a view from `eye` shades with, directional ones first.
    pub(crate) fn lights_near(&self, eye: Vec3) -> Vec<(LightId, shaders::Light)> {
        let shines = |light: &shaders::Light| {
            (light.intensity + light.position).is_finite() && light.intensity.max_element() > 0.0
        };
        let records = self.lights.iter().map(|(id, light)| (id, light.record()));
        let mut lights = Vec::from_iter(records.filter(|(_, light)| shines(light)));
        let dimness = |light: &shaders::Light| match light.kind {
            LIGHT_DIRECTIONAL => 0.0,
            _ => light.position.distance_squared(eye) / light.intensity.max_element(),
        };
        if lights.len() > MAX_LIGHTS as usize {
            lights.select_nth_unstable_by(MAX_LIGHTS as usize, |a, b| {
                dimness(&a.1).total_cmp(&dimness(&b.1))
            });
            lights.truncate(MAX_LIGHTS as usize);
        }
        lights.sort_unstable_by_key(|&(id, light)| (light.kind != LIGHT_DIRECTIONAL, id));
        lights
    }
}
