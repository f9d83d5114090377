// The colour of one triangle at one pixel, or with the flag `voxels` of one voxel. Every shading pass
// comes here. With `unshaded`, the colour is a debug view's.

import package::lighting::apply::{Receiver, ambient_occlusion, indirect_light, light_visibility};
import package::lights::{incidence, light_at, lights_near, next_light_near};
import package::scene::materials;
import package::shade::brdf::{brdf_of, reflect_direct, reflect_indirect};
import package::shade::hook::customize;
import package::shade::material::{Sample, sample_material, sample_voxel};
import package::shade::surface::{triangle_surface, voxel_surface};
import package::types::{BRIGHTEST, DEBUG_NORMALS, MATERIAL_UNLIT, NONE};
import package::view::{to_eye, view};
import package::voxel::paint_of;

@if(voxels) const SHADES_VOXELS = true;
@if(!voxels) const SHADES_VOXELS = false;

// What a picture holds for a radiance. NaN becomes zero, since it would spread through any filter.
fn exposed(radiance: vec3f) -> vec3f {
    return select(vec3f(0.0), min(radiance * view.exposure, vec3f(BRIGHTEST)), radiance > vec3f(0.0));
}

// Alpha is the material's.
fn shade(id: u32, pixel: vec2u, blended: bool) -> vec4f {
    @if(voxels) let surface = voxel_surface(id, pixel);
    @if(voxels) let sample = sample_voxel(surface);
    @if(voxels) let unlit = paint_of(surface.cluster, surface.indices.x).unlit;
    @if(!voxels) let surface = triangle_surface(id, pixel);
    @if(!voxels) let sample = customize(sample_material(surface), surface);
    @if(!voxels) let unlit = (materials[surface.material].flags & MATERIAL_UNLIT) != 0u;
    @if(unshaded) {
        return select(sample.base_color, vec4f(sample.normal, 1.0), view.debug_view == DEBUG_NORMALS);
    }
    @if(!unshaded) {
        var radiance = sample.base_color.rgb;
        if !unlit {
            let eye = to_eye(surface.position);
            let receiver = Receiver(pixel, surface.position, sample.normal, surface.face_normal, eye, sample.roughness, blended);
            radiance = reflected(receiver, sample, materials[surface.material].finish.w);
        }
        return vec4f(exposed(radiance), sample.base_color.a);
    }
}

fn reflected(receiver: Receiver, sample: Sample, reflectance: f32) -> vec3f {
    let brdf = brdf_of(sample, reflectance);
    let indirect = indirect_light(receiver);
    let facing = dot(receiver.normal, receiver.to_eye);
    let open = min(ambient_occlusion(indirect, sample.base_color.rgb), vec3f(sample.occlusion));
    var sum = sample.emissive + reflect_indirect(brdf, facing, indirect.diffuse, indirect.specular) * open;
    var near = lights_near(receiver.pixel, receiver.position);
    loop {
        let index = next_light_near(&near);
        if index == NONE {
            break;
        }
        let source = light_at(index);
        let light = incidence(source, receiver.position);
        if dot(light.direction, receiver.normal) > 0.0 && any(light.irradiance > vec3f(0.0)) {
            let unshadowed = light.irradiance * reflect_direct(brdf, receiver.normal, receiver.to_eye, light.direction);
            sum += unshadowed * light_visibility(source, receiver);
        }
    }
    return sum;
}
