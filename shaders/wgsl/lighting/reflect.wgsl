// One ray along the reflection for each glossy texel of the guide.
//
// It is marched through the voxel scene. Where the screen shows the point that it hits, last
// frame's picture gives the colour, with its textures and shadows; elsewhere the voxel's face does.
// With the flag `glossy`, a cone through the volume's mips adds what lies beside the ray.

import package::gbuffer::depth;
import package::lighting::color::pack_found;
import package::lighting::cone::{trace_cone, volume_weight};
import package::lighting::faces::{cell_of, faces, level_of, outwards};
import package::lighting::guide::{ROUGHEST_RAY, guide, guide_surfaces, load_spot, pixel_width, unpack_normal};
import package::lighting::march::{FAR, Ray, lift, march};
import package::lighting::sampling::{cosine_direction, pixel_noise};
import package::lighting::voxels::{cell_at, face_on, grid, in_cells, mapping, radiance_of};
import package::types::{Face, NONE};
import package::view::{pixel_from_ndc, to_eye, view};

var last_picture: texture_2d<f32>;
var new_reflections: texture_storage_2d<r32uint, write>;

// What the screen shows at `point`, and in alpha how surely it is that surface, from the ray's side.
// It uses no matrix that was needed before the march, which would have to be kept through it.
fn on_screen(point: vec3f, direction: vec3f, voxel_size: f32) -> vec4f {
    let now = view.clip_from_world * vec4f(point, 1.0);
    let ndc = now.xyz / now.w;
    if guide.picture_scale == 0.0 || now.w <= 0.0 || max(abs(ndc.x), abs(ndc.y)) >= 1.0 {
        return vec4f(0.0);
    }
    let pixel = pixel_from_ndc(ndc.xy);
    let ahead = view.clip_from_world * vec4f(view.forward, 0.0);
    let depth_per_unit = abs(ahead.z - ndc.z * ahead.w) / now.w;
    let tolerance = (voxel_size + 2.0 * now.w / view.pixels_per_unit) * depth_per_unit;
    var trust = saturate(2.0 - abs(textureLoad(depth, vec2u(pixel), 0).x - ndc.z) / tolerance);
    let surface = textureLoad(guide_surfaces, min(vec2u(pixel * guide.texels_per_pixel), guide.size - 1u), 0).x;
    trust *= saturate(-8.0 * dot(unpack_normal(surface, 12u), direction));
    let before = view.previous_from_clip * now;
    let then = before.xy / max(before.w, 1e-20);
    trust *= saturate(16.0 - 16.0 * max(abs(then.x), abs(then.y)));
    let uv = clamp(then * vec2f(0.5, -0.5) + 0.5, vec2f(0.0), vec2f(0.9999));
    let color = textureLoad(last_picture, vec2u(uv * vec2f(textureDimensions(last_picture))), 0).rgb;
    return vec4f(color * guide.picture_scale, trust);
}

// The light at `point` on a face, interpolated with the faces beside it. Those look into
// neighbouring empty cells, and so lie on the same side of every wall.
fn smooth_radiance(face: Face, point: vec3f) -> vec3f {
    let cell = cell_of(face);
    let side = face.place >> 27u;
    let along = vec3i(outwards(face) == vec3i(0));
    let offset = clamp(in_cells(level_of(face), point) - vec3f(cell) - 0.5, vec3f(-0.5), vec3f(0.5)) * vec3f(along);
    var sum = vec4f(0.0);
    for (var i = 0u; i < guide.face_taps; i++) {
        // Two bits for the two axes that are not the side's.
        let bits = vec3i(vec3u(i, i >> u32(side >= 2u), i >> 1u) & vec3u(1u)) * along;
        let near = select(1.0 - abs(offset), abs(offset), bits == vec3i(1));
        let found = face_on(mapping(cell_at(level_of(face), cell + bits * vec3i(sign(offset)))), side);
        sum += vec4f(radiance_of(found), f32(found != NONE)) * (near.x * near.y * near.z);
    }
    return sum.rgb / sum.a;
}

// `texel` has X in its low half.
fn store(texel: u32, word: u32) {
    textureStore(new_reflections, vec2u(texel & 0xffffu, texel >> 16u), vec4u(word));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= guide.size) {
        return;
    }
    let spot = load_spot(id.xy);
    if spot.roughness >= ROUGHEST_RAY {
        return;
    }
    let eye = to_eye(spot.position);
    let start = lift(spot.position, spot.normal, eye, distance(spot.position, view.eye), pixel_width(spot.position));
    if start.level == NONE {
        textureStore(new_reflections, id.xy, vec4u(NONE));
        return;
    }
    let lobe = spot.roughness * spot.roughness;
    let noise = pixel_noise(id.xy);
    // The squared tangent of GGX's reflection, without its farthest tail.
    let slope = 4.0 * lobe * lobe * noise.x / (1.1 - noise.x);
    let scattered = cosine_direction(reflect(-eye, spot.normal), 0u, 1u, vec2f(slope / (1.0 + slope), noise.y));
    let direction = scattered - spot.normal * (2.0 * min(dot(scattered, spot.normal), 0.0));
    // In one register each, which is all that the march leaves free on a phone.
    let texel = id.x | (id.y << 16u);
    let heading = pack4x8snorm(vec4f(direction, 0.0));
    let hit = march(Ray(start.position, start.level, direction, FAR));
    var found = vec4f(0.0, 0.0, 0.0, 1.0);
    if hit.distance != FAR {
        let seen = on_screen(hit.position, unpack4x8snorm(heading).xyz, grid.levels[hit.level].voxel_size);
        found = vec4f(seen.rgb * seen.a, 0.0);
        if seen.a < 1.0 && hit.face == NONE {
            // It began inside the voxels of something that has moved, or has found a crevice.
            store(texel, NONE);
            return;
        } else if seen.a < 1.0 {
            found += vec4f(smooth_radiance(faces[hit.face], hit.position) * (1.0 - seen.a), 0.0);
        }
    }
    @if(glossy)
    if volume_weight(start.position) > 0.0 {
        // The cone widens from 5 degrees as the lobe does.
        found = trace_cone(start, direction, 0.044 + 0.6 * lobe, fract(noise.x + noise.y), hit.distance, found);
    }
    store(texel, pack_found(found));
}
