// The colour of one triangle at one pixel. Every shading pass comes here.

import package::lighting::apply::{Receiver, ambient_occlusion, indirect_light, light_visibility};
import package::lights::{incidence, lights};
import package::scene::materials;
import package::shade::brdf::{brdf_of, reflect_direct, reflect_indirect};
import package::shade::hook::customize;
import package::shade::material::{Sample, is_unlit, sample_material};
import package::shade::surface::{Surface, surface_at};
import package::types::{DEBUG_NONE, DEBUG_NORMALS};
import package::view::{to_eye, view};

// The greatest value that the target holds.
const BRIGHTEST = 65000.0;

// Alpha is the material's.
fn shade(id: u32, pixel: vec2u, blended: bool) -> vec4f {
    let surface = surface_at(id, pixel);
    let sample = customize(sample_material(surface), surface);
    if view.debug_view != DEBUG_NONE || is_unlit(surface) {
        return select(sample.base_color, vec4f(sample.normal, 1.0), view.debug_view == DEBUG_NORMALS);
    }
    let eye = to_eye(surface.position);
    let receiver = Receiver(pixel, surface.position, sample.normal, surface.face_normal, eye, sample.roughness, blended);
    let radiance = sample.emissive + reflected(receiver, sample, materials[surface.material].reflectance);
    // This also turns NaN to zero, which would otherwise spread through any filter.
    return vec4f(select(vec3f(0.0), min(radiance, vec3f(BRIGHTEST)), radiance > vec3f(0.0)), sample.base_color.a);
}

fn reflected(receiver: Receiver, sample: Sample, reflectance: f32) -> vec3f {
    let brdf = brdf_of(sample, reflectance);
    let indirect = indirect_light(receiver);
    let facing = dot(receiver.normal, receiver.to_eye);
    let open = min(ambient_occlusion(indirect, sample.base_color.rgb), vec3f(sample.occlusion));
    var sum = reflect_indirect(brdf, facing, indirect.diffuse, indirect.specular) * open;
    for (var index = 0u; index < lights.count; index++) {
        let light = incidence(index, receiver.position);
        if dot(light.direction, receiver.normal) > 0.0 && any(light.irradiance > vec3f(0.0)) {
            let arriving = light.irradiance * light_visibility(index, receiver);
            sum += arriving * reflect_direct(brdf, receiver.normal, receiver.to_eye, light.direction);
        }
    }
    return sum;
}
