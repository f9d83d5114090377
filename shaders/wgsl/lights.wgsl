// Punctual lights, with glTF's falloff.

import package::types::{Lights, LIGHT_DIRECTIONAL};

var<uniform> lights: Lights;

struct Incidence {
    // The unit vector to the light.
    direction: vec3f,
    // Very large for a directional light.
    distance: f32,
    // On a surface that faces the light, unshadowed.
    irradiance: vec3f,
}

fn incidence(index: u32, position: vec3f) -> Incidence {
    let light = lights.items[index];
    if light.kind == LIGHT_DIRECTIONAL {
        return Incidence(-light.direction, 1e30, light.intensity);
    }
    let offset = light.position - position;
    let squared = max(dot(offset, offset), 1e-8);
    let direction = offset * inverseSqrt(squared);
    let reach = select(0.0, squared / (light.range * light.range), light.range > 0.0);
    let cone = saturate(dot(-direction, light.direction) * light.cone.x + light.cone.y);
    let falloff = saturate(1.0 - reach * reach) * cone * cone / squared;
    return Incidence(direction, sqrt(squared), light.intensity * falloff);
}
