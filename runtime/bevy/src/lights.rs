//! Bevy's lights, mirrored in the scene.

use std::f32::consts::PI;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use nanomesh_runtime::{Light, LightId, Sky, glam};

use crate::math::{linear, vector};
use crate::shared::Nanomesh;

type Source = AnyOf<(&'static DirectionalLight, &'static PointLight, &'static SpotLight)>;

#[derive(Default)]
pub(crate) struct Mirrored {
    lights: EntityHashMap<LightId>,
    sky: glam::Vec3,
}

/// The scene ignores a light that is set to what it was.
pub(crate) fn extract(
    nanomesh: Res<Nanomesh>,
    lights: Extract<Query<(Entity, Source, &GlobalTransform, &InheritedVisibility)>>,
    ambient: Extract<Res<GlobalAmbientLight>>,
    mut mirrored: Local<Mirrored>,
) {
    let state = &mut *nanomesh.lock();
    let (scene, mut gone) = (&mut state.renderer.scene, std::mem::take(&mut mirrored.lights));
    for (entity, source, transform, _) in lights.iter().filter(|it| it.3.get()) {
        let Some((mut light, casts)) = convert(source, transform) else { continue };
        light.emitter.intensity = state.light_scale;
        let known = gone.remove(&entity).filter(|&id| scene.set_light(id, light).is_ok());
        let id = known.unwrap_or_else(|| scene.add_light(light));
        _ = scene.set_light_casts_shadows(id, casts);
        mirrored.lights.insert(entity, id);
    }
    gone.values().for_each(|&id| _ = scene.remove_light(id));
    let sky = linear(ambient.color) * ambient.brightness * state.light_scale;
    if std::mem::replace(&mut mirrored.sky, sky) != sky {
        scene.set_sky(Sky::color(sky));
    }
}

/// With whether it casts shadows. Bevy spreads even a spot's lumens over the whole sphere.
fn convert(
    source: (Option<&DirectionalLight>, Option<&PointLight>, Option<&SpotLight>),
    transform: &GlobalTransform,
) -> Option<(Light, bool)> {
    let (position, direction) = (vector(transform.translation()), vector(transform.forward()));
    let candela = |color, lumens: f32| linear(color) * lumens / (4.0 * PI);
    let (mut light, range, casts) = match source {
        (Some(it), ..) => (
            Light::sun(direction, linear(it.color) * it.illuminance),
            f32::INFINITY,
            it.shadow_maps_enabled,
        ),
        (_, Some(it), _) => (
            Light::point(position, candela(it.color, it.intensity)),
            it.range,
            it.shadow_maps_enabled,
        ),
        (.., it) => {
            let it = it?;
            let angles = [it.inner_angle, it.outer_angle];
            (
                Light::spot(position, direction, candela(it.color, it.intensity), angles),
                it.range,
                it.shadow_maps_enabled,
            )
        }
    };
    light.emitter.range = range;
    (range > 0.0).then_some((light, casts))
}
