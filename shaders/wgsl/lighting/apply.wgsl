// What shading asks of shadows and global illumination.
//
// Flags: `shadows`; `probes`, where a tracer has run. Its light is read from one small texture.

import package::lighting::coarse::coarse_visibility;
import package::lighting::guide::{ROUGHEST_RAY, pixel_width};
import package::lighting::indirect::interpolate;
import package::lighting::sampling::pixel_noise;
import package::lighting::shadows::{pcf, find_cover, shadows};
import package::lights::incidence;
import package::math::luminance;
import package::sky::{sky_diffuse, sky_radiance};
import package::types::{COARSE_MAP, Light, NONE};

// A point being shaded, in world space. Normals face the visible side.
struct Receiver {
    pixel: vec2u,
    position: vec3f,
    // With the normal map applied.
    normal: vec3f,
    // Of the triangle's plane.
    face_normal: vec3f,
    to_eye: vec3f,
    roughness: f32,
    // A blended surface is not the one that `package::gbuffer` holds at its pixel.
    blended: bool,
}

// Mean incoming radiance over the cosine lobe and over the specular lobe.
struct Indirect {
    diffuse: vec3f,
    specular: vec3f,
    // The share of the hemisphere that nothing close by hides; never 0.
    open: f32,
}

@if(!shadows)
fn light_visibility(light: Light, receiver: Receiver) -> f32 {
    return 1.0;
}

// How much of a light arrives, from 0 to 1.
@if(shadows)
fn light_visibility(light: Light, receiver: Receiver) -> f32 {
    let slack = pixel_width(receiver.position) * shadows.receiver_error;
    if light.shadow >= COARSE_MAP {
        return coarse_visibility(light.shadow, receiver.position - light.position, receiver.face_normal, slack);
    }
    // A random margin dithers the change from one cascade to the next.
    let cover = find_cover(light, receiver.position, 0.02 + 0.08 * pixel_noise(receiver.pixel).x);
    if cover.map == NONE {
        return 1.0;
    }
    // The point moves off its surface by the filter's reach and by the errors of both cuts. It
    // hardly moves towards the light, which would carry it through a thin wall.
    let to_light = incidence(light, receiver.position).direction;
    let slant = length(cross(receiver.face_normal, to_light));
    let texels = 0.3 + 1.7 * slant + shadows.caster_error;
    let height = cover.texel * texels + slack;
    return pcf(cover.map, receiver.position + receiver.face_normal * height);
}

@if(!probes)
fn indirect_light(receiver: Receiver) -> Indirect {
    let reflected = reflect(-receiver.to_eye, receiver.normal);
    return Indirect(sky_diffuse(receiver.normal), sky_radiance(reflected, receiver.roughness), 1.0);
}

// The sky's part of a reflection is looked up here, so that it follows the normal map.
@if(probes)
fn indirect_light(receiver: Receiver) -> Indirect {
    let found = interpolate(receiver.pixel, receiver.position, receiver.face_normal, receiver.to_eye);
    let reflected = reflect(-receiver.to_eye, receiver.normal);
    let sky = sky_radiance(reflected, receiver.roughness);
    let diffuse = found.diffuse * max(found.tilt.w + dot(found.tilt.xyz, receiver.normal), 0.1);
    if receiver.blended {
        // The texture is of what lies behind, and tells only how bright the place is.
        let all_sky = sky_diffuse(receiver.normal);
        let open = saturate(luminance(diffuse) / (luminance(all_sky) + 1e-20));
        return Indirect(diffuse, max(diffuse - all_sky * open, vec3f(0.0)) + sky * open, 1.0);
    }
    let middle = mix(reflected, receiver.normal, receiver.roughness * 0.7);
    let rough = found.diffuse * max(found.tilt.w + dot(found.tilt.xyz, middle), 0.1);
    let roughness = smoothstep(ROUGHEST_RAY - 0.25, ROUGHEST_RAY, receiver.roughness);
    return Indirect(diffuse, mix(found.specular.rgb + sky * found.specular.a, rough, roughness), found.open);
}

// What scales the indirect light in creases too small for the probes. Whatever hides it there is
// taken to have the same `albedo` and to give light back, so a white surface loses none.
fn ambient_occlusion(indirect: Indirect, albedo: vec3f) -> vec3f {
    return indirect.open / (1.0 - saturate(albedo) * (1.0 - indirect.open));
}
