// Lights the lobes around the base material. From the top: clearcoat, sheen, then the base, whose
// diffuse light may leave by the other side. Each gives on what it does not reflect, so their sum
// never exceeds what arrives. Without the lobes' flags, every function here returns the base's light.

import package::lighting::apply::{Indirect, Receiver, indirect_light};
import package::math::{luminance, max_component};
import package::shade::brdf::{Brdf, SMOOTHEST, diffuse_share, reflect_direct};
import package::shade::lobes::Lobes;
import package::shade::sheen::{sheen_albedo, sheen_direct};
import package::sky::sky_diffuse;

@if(transmission || diffuse_transmission) const LIT_FROM_BEHIND = true;
@if(!transmission && !diffuse_transmission) const LIT_FROM_BEHIND = false;

// What a coat of index 1.5 reflects head-on.
const COAT_REFLECTANCE = 0.04;

// The base without the diffuse light that passes through it.
fn front_brdf(whole: Brdf, lobes: Lobes) -> Brdf {
    var front = whole;
    @if(transmission || diffuse_transmission) {
        front.diffuse *= 1.0 - lobes.diverted;
    }
    return front;
}

// The share of the light that the clearcoat takes from all below it.
fn clearcoat_share(lobes: Lobes, to_eye: vec3f) -> f32 {
    @if(clearcoat) {
        let grazing = pow(max(1.0 - abs(dot(lobes.clearcoat_normal, to_eye)), 1e-6), 5.0);
        return lobes.clearcoat * mix(COAT_REFLECTANCE, 1.0, grazing);
    }
    @if(!clearcoat) {
        return 0.0;
    }
}

// What the sheen leaves of light that comes or goes at this cosine.
fn under_sheen(lobes: Lobes, cosine: f32) -> f32 {
    @if(sheen) {
        return 1.0 - max_component(lobes.sheen) * sheen_albedo(lobes.sheen_roughness, cosine);
    }
    @if(!sheen) {
        return 1.0;
    }
}

// Where to ask whether a light arrives. One behind a surface that lets it through is asked for on
// the other side, since the surface is in its shadow map.
fn lit_side(receiver: Receiver, lobes: Lobes, to_light: vec3f) -> Receiver {
    var side = receiver;
    @if(transmission || diffuse_transmission) {
        let face = unpack4x8snorm(receiver.face_and_margin);
        if dot(face.xyz, to_light) < 0.0 {
            side.face_and_margin = pack4x8snorm(vec4f(-face.xyz, face.w));
            side.position -= face.xyz * lobes.thickness;
        }
    }
    return side;
}

// Radiance towards the eye per unit of irradiance from `light`.
fn scatter_direct(front: Brdf, lobes: Lobes, normal: vec3f, to_eye: vec3f, light: vec3f) -> vec3f {
    var brdf = front;
    var to_light = light;
    // Light from behind is what its mirror image would give, of other colours.
    @if(transmission || diffuse_transmission)
    if dot(normal, light) < 0.0 {
        let roughness = max(lobes.transmitted_roughness, SMOOTHEST);
        brdf = Brdf(lobes.diffused, lobes.transmitted * (1.0 - front.coat.x), 0.0, front.coat, roughness);
        to_light = reflect(light, normal);
    }
    var sum = reflect_direct(brdf, normal, to_eye, to_light);
    @if(sheen) {
        // The fibres take most of light that grazes, whichever way it goes.
        sum *= under_sheen(lobes, min(dot(normal, to_eye), dot(normal, to_light)));
        sum += lobes.sheen * sheen_direct(lobes.sheen_roughness, normal, to_eye, light);
    }
    @if(clearcoat) {
        let mirror = Brdf(vec3f(0.0), vec3f(1.0), 1.0, vec2f(0.0), clamp(lobes.clearcoat_roughness, SMOOTHEST, 1.0));
        sum = mix(sum, reflect_direct(mirror, lobes.clearcoat_normal, to_eye, light), clearcoat_share(lobes, to_eye));
    }
    return sum;
}

// The mean radiance on the other side of a surface, given that on this one.
fn diffuse_behind(normal: vec3f, before: vec3f) -> vec3f {
    let sky_behind = sky_diffuse(-normal);
    @if(!probes) {
        return sky_behind;
    }
    // Probes see one side. The other is taken to have as much of its sky open, and the same light
    // besides. A side that faces a dark part of the sky says little of that, hence the floor.
    @if(probes) {
        let sky = sky_diffuse(normal);
        let open = saturate(luminance(before) / (max(luminance(sky), 0.1 * luminance(sky_behind)) + 1e-20));
        return max(before - sky * open, vec3f(0.0)) + sky_behind * open;
    }
}

// All the `indirect` light that leaves, given what the base reflects of it.
fn scatter_indirect(base: vec3f, front: Brdf, lobes: Lobes, receiver: Receiver, indirect: Indirect) -> vec3f {
    var sum = base;
    let nv = dot(receiver.normal, receiver.to_eye);
    @if(diffuse_transmission) {
        sum += lobes.diffused * diffuse_share(front, nv) * diffuse_behind(receiver.normal, indirect.diffuse);
    }
    @if(sheen) {
        sum = sum * under_sheen(lobes, nv) + lobes.sheen * sheen_albedo(lobes.sheen_roughness, nv) * indirect.diffuse;
    }
    @if(clearcoat) {
        var coat = receiver;
        coat.normal = lobes.clearcoat_normal;
        let reflected = indirect_light(coat, clamp(lobes.clearcoat_roughness, SMOOTHEST, 1.0)).specular;
        sum = mix(sum, reflected, clearcoat_share(lobes, receiver.to_eye));
    }
    return sum;
}
