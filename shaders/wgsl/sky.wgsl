// Light from the sky: a latitude-longitude image whose mips are blurred for rising roughness.

import package::math::PI;
import package::types::Sky;

var<uniform> sky: Sky;
var sky_texture: texture_2d<f32>;
var sky_sampler: sampler;

fn sky_radiance(direction: vec3f, roughness: f32) -> vec3f {
    if sky.last_mip == 0.0 {
        return sky.tint;
    }
    let longitude = atan2(direction.z, direction.x + 1e-20) / (2.0 * PI) + 0.5;
    let uv = vec2f(longitude, acos(clamp(direction.y, -1.0, 1.0)) / PI);
    return textureSampleLevel(sky_texture, sky_sampler, uv, sqrt(roughness) * sky.last_mip).rgb * sky.tint;
}

// The cosine-weighted mean of the sky's radiance around `n`: irradiance over pi.
fn sky_diffuse(n: vec3f) -> vec3f {
    let h = &sky.harmonics;
    let linear = h[0] + h[1] * n.y + h[2] * n.z + h[3] * n.x;
    let mixed = h[4] * (n.x * n.y) + h[5] * (n.y * n.z) + h[7] * (n.x * n.z);
    let squared = h[6] * (3.0 * n.z * n.z - 1.0) + h[8] * (n.x * n.x - n.y * n.y);
    return max((linear + mixed + squared).rgb, vec3f(0.0));
}
