// The screen passes of both tracers: place the probes, trace, sum up and filter.

import package::lighting::color::{pack_found, unpack_found};
import package::lighting::cone::{cones, trace_cone, volume_weight};
import package::lighting::guide::pixel_width;
import package::lighting::march::{FAR, Ray, Start, lift, march};
import package::lighting::probes::{
    Lobe, Site, gather_probes, likeness, load_lobe, load_site, pack_lobe, pack_site, probe_grid,
    probe_index, probe_pixel, turn
};
import package::lighting::sampling::{cosine_direction, r2, random_pair};
import package::lighting::voxels::{grid, radiance_of};
import package::math::luminance;
import package::sky::sky_radiance;
import package::types::{BLUE_NOISE_SIDE, BlueNoise, NONE, Placement, VOXEL_ERROR};
import package::view::{pixel_from_ndc, to_eye, view};

var<uniform> blue_noise: BlueNoise;
var<storage, read_write> placements: array<Placement>;
// What each ray of each probe has found.
var<storage, read_write> rays: array<u32>;
var next_probes: texture_storage_2d<rgba32uint, write>;

// About the most frames by which the voxels follow an instance.
const VOXEL_LAG = 5.0;

fn store_probe(probe: vec2u, site: Site, lobe: Lobe) {
    textureStore(next_probes, probe * vec2u(2u, 1u), pack_site(site));
    textureStore(next_probes, probe * vec2u(2u, 1u) + vec2u(1u, 0u), pack_lobe(lobe));
}

// What turns and shifts a probe's spiral of directions.
fn spiral_shift(probe: vec2u) -> vec2f {
    let texel = probe.x % BLUE_NOISE_SIDE + probe.y % BLUE_NOISE_SIDE * BLUE_NOISE_SIDE;
    let blue = unpack2x16unorm(blue_noise.points[texel >> 2u][texel & 3u]);
    let noise = select(random_pair(probe_index(probe)), blue, probe_grid.blue_noise != 0u);
    return fract(noise + r2(probe_grid.sequence));
}

fn ray_direction(placement: Placement, ray: u32) -> vec3f {
    return cosine_direction(placement.normal, ray, probe_grid.rays, unpack2x16unorm(placement.shift));
}

// The voxels lag behind what moves, and may stray over what does not, so a probe can lie under
// their surface. Nothing is truly between it and the eye, so it moves out before whatever the voxels
// put there, within `reach`.
fn emerge(start: Start, to_eye: vec3f, reach: f32) -> vec3f {
    let hit = march(Ray(start.position + to_eye * reach, start.level, -to_eye, reach));
    let room = hit.distance - grid.levels[start.level].voxel_size * VOXEL_ERROR;
    return start.position + to_eye * select(0.0, reach - room, hit.distance != FAR && hit.distance > 0.0);
}

// Finds room for the rays of the probes that the survey has put on a surface.
@compute @workgroup_size(8, 8)
fn place(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= probe_grid.count) {
        return;
    }
    let placement = &placements[probe_index(id.xy)];
    let position = placement.position;
    if all(placement.normal == vec3f(0.0)) {
        return;
    }
    let now = view.unjittered_clip_from_world * vec4f(position, 1.0);
    let before = view.previous_clip_from_world * vec4f(position + placement.start, 1.0);
    let motion = pixel_from_ndc(before.xy / max(before.w, 1e-20)) - pixel_from_ndc(now.xy / now.w);
    placement.motion = pack2x16float(clamp(motion, vec2f(-3e4), vec2f(3e4)));
    let eye_distance = distance(position, view.eye);
    var start = lift(position, placement.normal, to_eye(position), eye_distance, pixel_width(position));
    if start.level != NONE {
        let doubt = length(placement.start) * VOXEL_LAG + grid.levels[start.level].voxel_size * 0.5;
        start.position = emerge(start, to_eye(position), min(doubt, eye_distance * 0.5));
    }
    @if(cones) {
        start.level = select(NONE, start.level, volume_weight(position) > 0.0);
    }
    placement.start = start.position;
    placement.level = start.level;
    placement.shift = pack2x16unorm(spiral_shift(id.xy));
}

// X runs over the rays of a row of probes.
@compute @workgroup_size(64)
fn trace(@builtin(global_invocation_id) id: vec3u) {
    let probe = vec2u(id.x / probe_grid.rays, id.y);
    if probe.x >= probe_grid.count.x {
        return;
    }
    let placement = placements[probe_index(probe)];
    if placement.level == NONE {
        return;
    }
    let direction = ray_direction(placement, id.x % probe_grid.rays);
    let hit = march(Ray(placement.start, placement.level, direction, FAR));
    var found = vec4f(radiance_of(hit.face), f32(hit.distance == FAR));
    @if(cones) {
        let jitter = fract(unpack2x16unorm(placement.shift).x * 8.0);
        found = trace_cone(Start(placement.start, placement.level), direction, cones.spread, jitter, hit.distance, found);
    }
    let sky = vec4f(sky_radiance(direction, 0.3) * found.a, 0.0);
    rays[id.y * probe_grid.count.x * probe_grid.rays + id.x] = pack_found(found + sky);
}

// Light that is linear in the direction, `c + g·ω`, has a cosine mean of `c + ⅔ g·n`, and across
// the normal a first moment of `g / 4`.
fn fit_lobe(placement: Placement, first_ray: u32) -> Lobe {
    let share = 1.0 / f32(probe_grid.rays);
    var lobe = Lobe();
    var drift = vec3f(0.0);
    for (var ray = 0u; ray < probe_grid.rays; ray++) {
        let light = unpack_found(rays[first_ray + ray]);
        let direction = ray_direction(placement, ray);
        let across = (direction - placement.normal * dot(direction, placement.normal)) * (8.0 / 3.0 * share);
        lobe.mean += light * share;
        lobe.slope += across * luminance(light.rgb);
        drift += across;
    }
    // A few directions are lopsided, which must not tilt light that is the same all round.
    return Lobe(lobe.mean, lobe.slope - drift * luminance(lobe.mean.rgb));
}

// Here `probes` is last frame's.
@compute @workgroup_size(8, 8)
fn integrate(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= probe_grid.count) {
        return;
    }
    let placement = placements[probe_index(id.xy)];
    if placement.level == NONE {
        store_probe(id.xy, Site(placement.position, placement.normal, 0.0), Lobe());
        return;
    }
    var lobe = fit_lobe(placement, probe_index(id.xy) * probe_grid.rays);
    var frames = 1.0;
    if probe_grid.history > 0.0 {
        let before = vec2f(probe_pixel(id.xy)) + 0.5 + unpack2x16float(placement.motion);
        let past = gather_probes(before, placement.position, placement.normal);
        let trust = smoothstep(0.05, 0.5, past.likeness);
        frames += round(min(past.frames, probe_grid.history) * trust);
        lobe = Lobe(mix(past.lobe.mean, lobe.mean, 1.0 / frames), mix(past.lobe.slope, lobe.slope, 1.0 / frames));
    }
    store_probe(id.xy, Site(placement.position, placement.normal, frames), lobe);
}

// A 5×5 bell over the probes on the same surface, its taps `filter_stride` apart. It also fills
// probes that found no room for their rays. In place of its frames, a filtered probe keeps how
// much neighbours differed, in percent, which tells the next pass what is only noise.
@compute @workgroup_size(8, 8)
fn blur(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= probe_grid.count) {
        return;
    }
    var centre = load_site(id.xy);
    let own = luminance(load_lobe(id.xy).mean.rgb);
    let selective = probe_grid.filter_tolerance > 0.0 && centre.frames > 0.0;
    let strictness = select(0.0, 2.0 / (probe_grid.filter_tolerance + centre.frames * 0.015), selective);
    var sum = Lobe();
    var total = 0.0;
    // Weighted sums of the steps from one tap to the next, and of the light.
    var roughness = vec2f(0.0);
    var last = own;
    // The sky has no normal, and keeps no light.
    for (var i = 0; i < select(0, 25, any(centre.normal != vec3f(0.0))); i++) {
        // Row by row, back and forth, so that each tap is next to the one before.
        let offset = vec2i(select(i % 5, 4 - i % 5, (i / 5) % 2 == 1), i / 5) - 2;
        let tap = vec2u(vec2i(id.xy) + offset * i32(probe_grid.filter_stride));
        if all(tap < probe_grid.count) {
            let site = load_site(tap);
            let alike = likeness(site, centre.position, centre.normal);
            let lobe = turn(load_lobe(tap), centre.normal - site.normal);
            let other = luminance(lobe.mean.rgb);
            let step = (other - own) / (other + own + 1e-20) * strictness;
            let weight = alike * exp2(-f32(dot(offset, offset)) * probe_grid.filter_falloff - step * step);
            sum = Lobe(sum.mean + lobe.mean * weight, sum.slope + lobe.slope * weight);
            total += weight;
            roughness += vec2f(abs(other - last), other) * weight;
            last = select(last, other, alike > 0.3);
        }
    }
    var lit = total > 0.0;
    @if(cones) {
        lit = lit && volume_weight(centre.position) > 0.0;
    }
    centre.frames = select(0.0, clamp(100.0 * roughness.x / (roughness.y + 1e-20), 1.0, 255.0), lit);
    let scale = f32(lit) / max(total, 1e-30);
    store_probe(id.xy, centre, Lobe(sum.mean * scale, sum.slope * scale));
}
