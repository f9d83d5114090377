// What the host's shaders may call. Everything that starts with `nanomesh_` is public, and
// `docs/host-passes.md` describes it.

import package::lighting::apply::{light_visibility, receiver_at};
import package::lighting::irradiance::irradiance_at;
import package::lights::{NearLights, incidence, light_at, lights, lights_near, near_index, next_light_near};
import package::math::luminance;
import package::post::flow::uv_shift;
import package::shade::brdf::{brdf_of, indirect_shares, reflect_direct};
import package::shade::material::Sample;
import package::shade::radiance::exposed;
import package::sky::{sky_diffuse, sky_radiance};
import package::view::{pixel_from_ndc, to_eye, view, world_from_pixel};

// One step of the walk over the lights that reach a point.
struct NanomeshLights {
    // The unit vector to the light.
    direction: vec3f,
    // On a surface that faces it, with its shadow.
    irradiance: vec3f,
    position: vec3f,
    normal: vec3f,
    pixel: vec2u,
    // Off the screen no cluster holds the point, and `next` goes through all lights.
    is_clustered: bool,
    near: NearLights,
    next: u32,
}

fn nanomesh_clip_position(position: vec3f) -> vec4f {
    return view.clip_from_world * vec4f(position, 1.0);
}

fn nanomesh_world_position(pixel: vec2f, depth: f32) -> vec3f {
    return world_from_pixel(pixel, max(depth, 1e-9));
}

fn nanomesh_eye() -> vec3f {
    return view.eye;
}

fn nanomesh_exposed(radiance: vec3f) -> vec3f {
    return exposed(radiance);
}

fn nanomesh_motion(position: vec3f, previous_position: vec3f) -> vec2f {
    let now = view.unjittered_clip_from_world * vec4f(position, 1.0);
    return uv_shift(now.xy / now.w, view.previous_clip_from_world * vec4f(previous_position, 1.0));
}

fn nanomesh_lights(position: vec3f, normal: vec3f) -> NanomeshLights {
    let clip = nanomesh_clip_position(position);
    let is_clustered = all(abs(clip.xy) < clip.ww);
    let pixel = min(vec2u(pixel_from_ndc(select(vec2f(0.0), clip.xy / clip.w, is_clustered))), view.size - 1u);
    return NanomeshLights(vec3f(), vec3f(), position, normal, pixel, is_clustered, lights_near(pixel, position), 0u);
}

fn nanomesh_next_light(walk: ptr<function, NanomeshLights>) -> bool {
    var near = walk.near;
    var is_lit = false;
    while !is_lit {
        var index = walk.next;
        walk.next++;
        if walk.is_clustered {
            let has_next = next_light_near(&near);
            index = select(lights.count, near_index(near), has_next);
        }
        if index >= lights.count {
            break;
        }
        let source = light_at(index);
        let light = incidence(source, walk.position);
        if dot(light.direction, walk.normal) >= 0.0 && any(light.irradiance > vec3f(0.0)) {
            let receiver = receiver_at(walk.pixel, walk.position, walk.normal, walk.normal, true);
            let visible = light_visibility(source, light.direction, receiver);
            walk.direction = light.direction;
            walk.irradiance = light.irradiance * visible;
            is_lit = visible > 0.0;
        }
    }
    walk.near = near;
    return is_lit;
}

fn nanomesh_indirect(position: vec3f, normal: vec3f) -> vec3f {
    return irradiance_at(position, normal);
}

fn nanomesh_shade(position: vec3f, normal: vec3f, base_color: vec3f, metallic: f32, roughness: f32) -> vec3f {
    var sample = Sample();
    sample.base_color = vec4f(base_color, 1.0);
    sample.metallic = metallic;
    sample.roughness = roughness;
    sample.specular = 1.0;
    sample.specular_color = vec3f(1.0);
    let brdf = brdf_of(sample, 0.04);
    let eye = to_eye(position);
    var sum = vec3f(0.0);
    var walk = nanomesh_lights(position, normal);
    while nanomesh_next_light(&walk) {
        sum += walk.irradiance * reflect_direct(brdf, normal, eye, walk.direction);
    }
    // The volume is too coarse to be mirrored, and tells only how much of the sky is open.
    let reflected = reflect(-eye, normal);
    let around = irradiance_at(position, reflected);
    let all_sky = sky_diffuse(reflected);
    let open = saturate(luminance(around) / (luminance(all_sky) + 1e-20));
    let specular = max(around - all_sky * open, vec3f(0.0)) + sky_radiance(reflected, brdf.roughness) * open;
    let shares = indirect_shares(brdf, dot(normal, eye));
    return sum + shares[0] * irradiance_at(position, normal) + shares[1] * specular;
}
