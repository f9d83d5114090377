// Pictures of the lighting's inner state.

import package::gbuffer::depth;
import package::lighting::apply::{Receiver, indirect_light, light_visibility, receiver_at};
import package::lighting::color::unpack_rgbe;
import package::lighting::cone::sample_radiance;
import package::lighting::faces::{albedo_of, cell_of, faces, normal_of};
import package::lighting::guide::{guide, load_spot};
import package::lighting::march::{FAR, Ray, march};
import package::lighting::shadows::find_cover;
import package::lights::{incidence, light_at};
import package::lighting::voxels::{grid, holds, in_cells, radiance_of};
import package::math::hash;
import package::types::{
    Inspection, NONE, SHOW_ALBEDO, SHOW_BRICKS, SHOW_EMISSION, SHOW_NORMALS, SHOW_VOXELS
};
import package::view::{to_eye, view, world_from_pixel};

var<uniform> inspection: Inspection;
var picture: texture_storage_2d<rgba16float, write>;

fn palette(seed: u32) -> vec3f {
    return unpack4x8unorm(hash(seed)).rgb * 0.8 + 0.1;
}

// From the near plane through a pixel, without the jitter.
fn eye_ray(pixel: vec2u) -> Ray {
    let centre = vec2f(pixel) + 0.5 + view.jitter;
    let origin = world_from_pixel(centre, 1.0);
    return Ray(origin, 0u, normalize(world_from_pixel(centre, 0.01) - origin), FAR);
}

fn voxel_color(ray: Ray) -> vec4f {
    let hit = march(ray);
    if hit.face == NONE {
        return vec4f(vec3f(0.0), f32(hit.distance != FAR));
    }
    let face = faces[hit.face];
    // Tells the sides of a voxel apart.
    let shade = vec3f(0.75, 1.0, 0.55)[face.place >> 28u];
    let brick = vec3u((cell_of(face) + grid.levels[hit.level].first_cell) >> vec3u(3u));
    let brick_seed = hash(hash(brick.x) + brick.y) + brick.z + hit.level;
    switch inspection.show {
        case SHOW_VOXELS: { return vec4f(albedo_of(face) * shade, 1.0); }
        case SHOW_BRICKS: { return vec4f(palette(brick_seed) * shade, 1.0); }
        case SHOW_ALBEDO: { return vec4f(albedo_of(face), 1.0); }
        case SHOW_NORMALS: { return vec4f(normal_of(face) * 0.5 + 0.5, 1.0); }
        case SHOW_EMISSION: { return vec4f(unpack_rgbe(face.emission), 1.0); }
        default: { return vec4f(radiance_of(hit.face), 1.0); }
    }
}

@compute @workgroup_size(8, 8)
fn sparse(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < view.size) {
        textureStore(picture, id.xy, min(voxel_color(eye_ray(id.xy)), vec4f(65000.0)));
    }
}

// Composites one mip of the volume, texel by texel.
@compute @workgroup_size(8, 8)
fn dense_mip(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= view.size) {
        return;
    }
    let ray = eye_ray(id.xy);
    let width = grid.levels[0].voxel_size * exp2(f32(inspection.mip));
    let radius = grid.levels[0].voxel_size * f32(grid.resolution);
    let first = max(distance(ray.origin, grid.levels[0].corner + radius * 0.5) - radius, 0.0);
    var sum = vec4f(0.0);
    for (var i = 0.0; i < 2.0 * radius / width && sum.a < 0.99; i += 1.0) {
        let position = ray.origin + ray.direction * (first + i * width);
        if holds(0u, vec3i(floor(in_cells(0u, position)))) {
            sum += (1.0 - sum.a) * sample_radiance(0u, position, ray.direction, f32(inspection.mip));
        }
    }
    textureStore(picture, id.xy, sum);
}

// The surface at a pixel; its `normal` is zero on the sky.
fn receiver_under(pixel: vec2u) -> Receiver {
    let z = textureLoad(depth, pixel, 0).x;
    let position = world_from_pixel(vec2f(pixel) + 0.5, max(z, 1e-9));
    var normal = to_eye(position);
    @if(probes) {
        normal = load_spot(min(pixel / guide.stride, guide.size - 1u)).normal;
    }
    normal *= f32(z > 0.0);
    return receiver_at(pixel, position, normal, normal, false);
}

fn store_on_surface(pixel: vec2u, receiver: Receiver, color: vec3f) {
    if all(pixel < view.size) {
        let surface = any(receiver.normal != vec3f(0.0));
        textureStore(picture, pixel, select(vec4f(0.0), vec4f(color, 1.0), surface));
    }
}

// What a white surface would reflect of the indirect light.
@compute @workgroup_size(8, 8)
fn indirect(@builtin(global_invocation_id) id: vec3u) {
    let receiver = receiver_under(id.xy);
    store_on_surface(id.xy, receiver, indirect_light(receiver, 1.0).diffuse);
}

// A colour for each map of the first light, darker where it casts a shadow.
@compute @workgroup_size(8, 8)
fn cascades(@builtin(global_invocation_id) id: vec3u) {
    let receiver = receiver_under(id.xy);
    let map = find_cover(light_at(0u), receiver.position, vec3f(), 0.06).map;
    let lit = light_visibility(light_at(0u), incidence(light_at(0u), receiver.position).direction, receiver);
    store_on_surface(id.xy, receiver, select(palette(map + 7u), vec3f(0.5), map == NONE) * (0.3 + 0.7 * lit));
}
