// What shading asks of shadows and global illumination.
//
// Flags: `shadows`; `probes`, where a tracer has run; `glossy`, where there are radiance mips;
// `cones`, where the probes hold light only within the volume.

import package::lighting::cone::{cones, trace_cone, volume_weight};
import package::lighting::ssao::ssao;
import package::lighting::march::lift;
import package::lighting::probes::{evaluate, gather_probes, pixel_width};
import package::lighting::sampling::{cosine_direction, pixel_noise};
import package::lighting::shadows::{pcf, find_cover, shadows};
import package::lights::incidence;
import package::sky::{sky_diffuse, sky_radiance};
import package::types::{Light, NONE};
import package::view::view;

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
}

// Rougher surfaces reflect the probes, not a cone.
const ROUGHEST_CONE = 0.5;

@if(!shadows)
fn light_visibility(light: Light, receiver: Receiver) -> f32 {
    return 1.0;
}

// How much of a light arrives, from 0 to 1.
@if(shadows)
fn light_visibility(light: Light, receiver: Receiver) -> f32 {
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
    let height = cover.texel * texels + pixel_width(receiver.position) * shadows.receiver_error;
    return pcf(cover.map, receiver.position + receiver.face_normal * height);
}

fn indirect_light(receiver: Receiver) -> Indirect {
    let reflected = reflect(-receiver.to_eye, receiver.normal);
    let open = Indirect(sky_diffuse(receiver.normal), sky_radiance(reflected, receiver.roughness));
    var light = open;
    @if(probes) {
        light = from_probes(receiver, reflected, open);
    }
    @if(glossy) {
        let weight = volume_weight(receiver.position);
        let gloss = weight * (1.0 - smoothstep(ROUGHEST_CONE - 0.1, ROUGHEST_CONE, receiver.roughness));
        if gloss > 0.0 {
            let found = specular_cone(receiver, reflected);
            light.specular = mix(light.specular, found.rgb + open.specular * found.a, gloss);
        }
        @if(cones) {
            light.diffuse = mix(open.diffuse, light.diffuse * cones.intensity, weight);
            light.specular = mix(open.specular, light.specular * cones.intensity, weight);
        }
    }
    return light;
}

// What scales the indirect light in creases too small for the voxels. Whatever hides it there is
// taken to have the same `albedo` and to give light back, so a white surface loses none.
fn ambient_occlusion(receiver: Receiver, albedo: vec3f) -> vec3f {
    var visible = 1.0;
    @if(probes) {
        if !receiver.blended {
            visible = ssao(receiver.pixel, receiver.position, receiver.face_normal);
        }
    }
    return visible / (1.0 - saturate(albedo) * (1.0 - visible));
}

fn from_probes(receiver: Receiver, reflected: vec3f, open: Indirect) -> Indirect {
    let found = gather_probes(vec2f(receiver.pixel) + 0.5, receiver.position, receiver.face_normal);
    if found.weight == 0.0 {
        return open;
    }
    // The probes know how much of the sky is open that way, and its own image gives the detail.
    let around = evaluate(found.lobe, normalize(mix(reflected, receiver.normal, receiver.roughness * 0.7)));
    let detail = (open.specular - sky_diffuse(reflected)) * saturate(around.a) * (1.0 - receiver.roughness);
    return Indirect(evaluate(found.lobe, receiver.normal).rgb, max(around.rgb + detail, around.rgb * 0.1));
}

fn specular_cone(receiver: Receiver, reflected: vec3f) -> vec4f {
    let eye_distance = distance(receiver.position, view.eye);
    let start = lift(receiver.position, receiver.face_normal, receiver.to_eye, eye_distance);
    if start.level == NONE {
        return vec4f(0.0);
    }
    // The cone widens from 5 degrees as the lobe does. Its axis is traced exactly and would show a
    // sharp image within the blur, so that scatters over the lobe too.
    let lobe = receiver.roughness * receiver.roughness;
    let noise = pixel_noise(receiver.pixel);
    // The squared tangent of GGX's reflection, without its farthest tail.
    let slope = 4.0 * lobe * lobe * noise.x / (1.1 - noise.x);
    let scattered = cosine_direction(reflected, 0u, 1u, vec2f(slope / (1.0 + slope), noise.y));
    let axis = scattered - receiver.face_normal * (2.0 * min(dot(scattered, receiver.face_normal), 0.0));
    return trace_cone(start, axis, 0.044 + 0.6 * lobe, fract(noise.x + noise.y));
}
