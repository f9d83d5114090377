// The colour of one triangle at one pixel, or with the flag `voxels` of one voxel. Every shading pass
// comes here. With `unshaded`, the colour is a debug view's.

import package::lighting::apply::{Receiver, ambient_occlusion, indirect_light, light_visibility, receiver_at};
import package::lights::{incidence, light_at, lights_near, near_index, next_light_near};
import package::scene::materials;
import package::shade::brdf::{brdf_of, indirect_shares, pack_brdf, unpack_brdf};
import package::shade::hook::customize;
import package::shade::layered::{
    LIT_FROM_BEHIND, clearcoat_share, front_brdf, lit_side, scatter_direct, scatter_indirect,
};
import package::shade::lobes::{Lobes, sample_lobes, voxel_lobes};
import package::shade::material::{Sample, sample_material, sample_voxel};
import package::shade::surface::{triangle_surface, voxel_surface};
import package::types::{BRIGHTEST, DEBUG_NORMALS, MATERIAL_UNLIT};
import package::view::view;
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
        @if(voxels) let lobes = voxel_lobes(surface, sample);
        @if(!voxels) let lobes = sample_lobes(surface, sample);
        let receiver = receiver_at(pixel, surface.position, sample.normal, surface.face_normal, blended);
        let radiance = leaving(pixel, receiver, sample, lobes, materials[surface.material].finish.w, unlit);
        return vec4f(exposed(radiance), sample.base_color.a);
    }
}

// The loop has no registers to spare, so the material waits in half floats. An unlit one emits its
// colour and takes no light.
fn leaving(pixel: vec2u, receiver: Receiver, sample: Sample, lobes: Lobes, reflectance: f32, unlit: bool) -> vec3f {
    let packed = pack_brdf(front_brdf(brdf_of(sample, reflectance), lobes));
    let occlusion = select(sample.occlusion, 0.0, unlit);
    var sum = select(sample.emissive * (1.0 - clearcoat_share(lobes, receiver.to_eye)), sample.base_color.rgb, unlit);
    var near = lights_near(pixel, receiver.position);
    near.runs = select(near.runs, 0u, unlit);
    while next_light_near(&near) {
        let source = light_at(near_index(near));
        let light = incidence(source, receiver.position);
        if (LIT_FROM_BEHIND || dot(light.direction, receiver.normal) > 0.0) && any(light.irradiance > vec3f(0.0)) {
            let visible = light_visibility(source, light.direction, lit_side(receiver, lobes, light.direction));
            if visible > 0.0 {
                sum += light.irradiance * visible * scatter_direct(unpack_brdf(packed), lobes, receiver.normal, receiver.to_eye, light.direction);
            }
        }
    }
    let indirect = indirect_light(receiver, unpack_brdf(packed).roughness);
    let shares = indirect_shares(unpack_brdf(packed), dot(receiver.normal, receiver.to_eye));
    let open = min(ambient_occlusion(indirect, shares[0] + shares[1]), vec3f(occlusion));
    let base = shares[0] * indirect.diffuse + shares[1] * indirect.specular;
    return sum + scatter_indirect(base, unpack_brdf(packed), lobes, receiver, indirect) * open;
}
