// Evaluates a glTF material at a surface. Each map has a flag of its name, so a shader holds only
// the lookups that its bin needs. Without `map_transforms`, they all read the first UV set as it is.

import package::maps::{
    base_color_map, emissive_map, metallic_roughness_map, normal_map, occlusion_map, specular_color_map,
    specular_map,
};
import package::math::unit;
import package::scene::materials;
import package::shade::bins::material_layer;
import package::shade::surface::{Surface, Uv, surface_color, surface_uv};
import package::types::{
    MAP_BASE_COLOR, MAP_EMISSIVE, MAP_METALLIC_ROUGHNESS, MAP_NORMAL, MAP_OCCLUSION, MAP_SPECULAR,
    MAP_SPECULAR_COLOR,
};
import package::voxel::paint_of;

// A material at one point. Colours are linear, and the normal is in world space.
struct Sample {
    base_color: vec4f,
    emissive: vec3f,
    metallic: f32,
    roughness: f32,
    normal: vec3f,
    occlusion: f32,
    specular: f32,
    specular_color: vec3f,
}

// What a material's maps are read with.
struct Lookup {
    material: u32,
    layer: u32,
    first: Uv,
    second: Uv,
}

@if(!map_transforms)
fn map_uv(lookup: Lookup, map: u32) -> Uv {
    return lookup.first;
}

@if(map_transforms)
fn map_uv(lookup: Lookup, map: u32) -> Uv {
    let transform = materials[lookup.material].transforms[map];
    var uv = lookup.first;
    if transform.uv_set != 0u {
        uv = lookup.second;
    }
    let rows = mat2x2f(transform.u.xy, transform.v.xy);
    return Uv(uv.at * rows + vec2f(transform.u.z, transform.v.z), uv.dx * rows, uv.dy * rows);
}

// For a mesh with no tangents: the directions in which the map's U grows and its V falls.
fn derived_tangent(surface: Surface, uv: Uv) -> vec4f {
    let dx = surface.edges * surface.weights.dx.yz;
    let dy = surface.edges * surface.weights.dy.yz;
    let winding = sign(uv.dx.x * uv.dy.y - uv.dy.x * uv.dx.y) * surface.side;
    let tangent = unit((dx * uv.dy.y - dy * uv.dx.y) * winding);
    let up = (dx * uv.dy.x - dy * uv.dx.x) * winding;
    return vec4f(tangent, sign(dot(cross(surface.normal, tangent), up)));
}

fn lookup_at(surface: Surface) -> Lookup {
    return Lookup(surface.material, material_layer(surface.material), surface_uv(surface, 0u), surface_uv(surface, 1u));
}

// The normal that a map's `texel` at `uv` gives, with its X and Y times `scale`.
fn mapped_normal(surface: Surface, uv: Uv, texel: vec4f, scale: f32) -> vec3f {
    var frame = surface.tangent;
    if frame.w == 0.0 {
        frame = derived_tangent(surface, uv);
    }
    var stored = texel.xyz * 2.0 - 1.0;
    // BC5 has no blue.
    stored.z = select(stored.z, sqrt(saturate(1.0 - dot(stored.xy, stored.xy))), stored.z == -1.0);
    let tilt = stored.xy * scale;
    let tangent = unit(frame.xyz - surface.normal * dot(surface.normal, frame.xyz));
    return unit(tangent * tilt.x + cross(surface.normal, tangent) * (frame.w * tilt.y) + surface.normal * stored.z);
}

fn sample_voxel(surface: Surface) -> Sample {
    let paint = paint_of(surface.cluster, surface.indices.x);
    return Sample(
        vec4f(paint.albedo, 1.0), paint.emission, paint.metallic, paint.roughness, surface.normal,
        paint.occlusion, min(paint.specular, 1.0), vec3f(max(paint.specular, 1.0)),
    );
}

fn sample_material(surface: Surface) -> Sample {
    let material = &materials[surface.material];
    let lookup = lookup_at(surface);
    var uv: Uv;
    // The normal comes first, after which little of the surface is needed.
    var normal = surface.normal;
    @if(normal_map) {
        uv = map_uv(lookup, MAP_NORMAL);
        normal = mapped_normal(surface, uv, normal_map(lookup.layer, uv.at, uv.dx, uv.dy), material.finish.z);
    }
    let finish = material.finish;
    let emission = material.emission;
    let specular = material.specular;
    var sample = Sample(
        material.base_color * surface_color(surface), emission.rgb, finish.x, finish.y, normal, 1.0, specular.a, specular.rgb,
    );
    @if(base_color_map) {
        uv = map_uv(lookup, MAP_BASE_COLOR);
        sample.base_color *= base_color_map(lookup.layer, uv.at, uv.dx, uv.dy);
    }
    @if(metallic_roughness_map) {
        uv = map_uv(lookup, MAP_METALLIC_ROUGHNESS);
        let texel = metallic_roughness_map(lookup.layer, uv.at, uv.dx, uv.dy);
        sample.roughness *= texel.g;
        sample.metallic *= texel.b;
    }
    @if(occlusion_map) {
        uv = map_uv(lookup, MAP_OCCLUSION);
        sample.occlusion = mix(1.0, occlusion_map(lookup.layer, uv.at, uv.dx, uv.dy).r, emission.w);
    }
    @if(emissive_map) {
        uv = map_uv(lookup, MAP_EMISSIVE);
        sample.emissive *= emissive_map(lookup.layer, uv.at, uv.dx, uv.dy).rgb;
    }
    @if(specular_map) {
        uv = map_uv(lookup, MAP_SPECULAR);
        sample.specular *= specular_map(lookup.layer, uv.at, uv.dx, uv.dy).a;
    }
    @if(specular_color_map) {
        uv = map_uv(lookup, MAP_SPECULAR_COLOR);
        sample.specular_color *= specular_color_map(lookup.layer, uv.at, uv.dx, uv.dy).rgb;
    }
    return sample;
}
