// What shading asks of shadows and global illumination.
//
// Flags: `shadows`; `probes`, where a tracer has run. Its light is read from one small texture.

import package::lighting::coarse::coarse_visibility;
import package::lighting::guide::{ROUGHEST_RAY, pixel_width, view_depth};
import package::lighting::indirect::interpolate;
import package::lighting::sampling::pixel_noise;
import package::lighting::shadows::{pcf, find_cover, shadows};
import package::math::luminance;
import package::sky::{sky_diffuse, sky_radiance};
import package::types::{COARSE_MAP, Light, NONE};
import package::view::to_eye;

// A point being shaded, in world space. Normals face the visible side. It stays in registers through
// the loop over the lights, so it is packed, and holds all that would need the view.
struct Receiver {
    // X in the low half.
    pixel: u32,
    position: vec3f,
    // With the normal map applied.
    normal: vec3f,
    // In bytes: the normal of the triangle's plane, and a random margin that dithers the change
    // from one cascade to the next.
    face_and_margin: u32,
    to_eye: vec3f,
    depth: f32,
    pixel_width: f32,
    // A blended surface is not the one that `package::gbuffer` holds at its pixel.
    blended: bool,
}

fn receiver_at(pixel: vec2u, position: vec3f, normal: vec3f, face_normal: vec3f, blended: bool) -> Receiver {
    let face_and_margin = pack4x8snorm(vec4f(face_normal, 0.02 + 0.08 * pixel_noise(pixel).x));
    return Receiver(
        pixel.x | (pixel.y << 16u), position, normal, face_and_margin, to_eye(position), view_depth(position),
        pixel_width(position), blended,
    );
}

// Mean incoming radiance over the cosine lobe and over the specular lobe.
struct Indirect {
    diffuse: vec3f,
    specular: vec3f,
    // The share of the hemisphere that nothing close by hides; never 0.
    open: f32,
}

@if(!shadows)
fn light_visibility(light: Light, to_light: vec3f, receiver: Receiver) -> f32 {
    return 1.0;
}

// How much of a light arrives, from 0 to 1.
@if(shadows)
fn light_visibility(light: Light, to_light: vec3f, receiver: Receiver) -> f32 {
    let unpacked = unpack4x8snorm(receiver.face_and_margin);
    let normal = unpacked.xyz;
    let position = receiver.position + normal * (receiver.pixel_width * shadows.receiver_error);
    if light.shadow >= COARSE_MAP {
        return coarse_visibility(light.shadow, position - light.position, normal);
    }
    // The point moves off its surface by the filter's reach and by the error of the casters. It
    // hardly moves towards the light, which would carry it through a thin wall.
    let texels = 0.3 + 1.7 * length(cross(normal, to_light)) + shadows.caster_error;
    let cover = find_cover(light, position, normal * texels, unpacked.w);
    if cover.map == NONE {
        return 1.0;
    }
    return pcf(cover);
}

@if(!probes)
fn indirect_light(receiver: Receiver, roughness: f32) -> Indirect {
    let reflected = reflect(-receiver.to_eye, receiver.normal);
    return Indirect(sky_diffuse(receiver.normal), sky_radiance(reflected, roughness), 1.0);
}

// The sky's part of a reflection is looked up here, so that it follows the normal map.
@if(probes)
fn indirect_light(receiver: Receiver, roughness: f32) -> Indirect {
    let pixel = vec2u(receiver.pixel & 0xffffu, receiver.pixel >> 16u);
    let face_normal = unpack4x8snorm(receiver.face_and_margin).xyz;
    let found = interpolate(pixel, receiver.depth, receiver.pixel_width, face_normal, receiver.to_eye);
    let reflected = reflect(-receiver.to_eye, receiver.normal);
    let sky = sky_radiance(reflected, roughness);
    let diffuse = found.diffuse * max(found.tilt.w + dot(found.tilt.xyz, receiver.normal), 0.1);
    if receiver.blended {
        // The texture is of what lies behind, and tells only how bright the place is.
        let all_sky = sky_diffuse(receiver.normal);
        let open = saturate(luminance(diffuse) / (luminance(all_sky) + 1e-20));
        return Indirect(diffuse, max(diffuse - all_sky * open, vec3f(0.0)) + sky * open, 1.0);
    }
    let middle = mix(reflected, receiver.normal, roughness * 0.7);
    let rough = found.diffuse * max(found.tilt.w + dot(found.tilt.xyz, middle), 0.1);
    let rough_share = smoothstep(ROUGHEST_RAY - 0.25, ROUGHEST_RAY, roughness);
    return Indirect(diffuse, mix(found.specular.rgb + sky * found.specular.a, rough, rough_share), found.open);
}

// What scales the indirect light in creases too small for the probes. Whatever hides it there is
// taken to have the same `albedo` and to give light back, so a white surface loses none.
fn ambient_occlusion(indirect: Indirect, albedo: vec3f) -> vec3f {
    return indirect.open / (1.0 - saturate(albedo) * (1.0 - indirect.open));
}
