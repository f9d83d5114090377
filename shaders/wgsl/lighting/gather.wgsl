// The screen passes of both tracers: place the probes, trace, sum up and filter.

import package::gbuffer::{depth, motion, normals};
import package::lighting::color::{pack_halves, unpack_halves};
import package::lighting::cone::{cones, trace_cone, volume_weight};
import package::lighting::march::{FAR, Ray, Start, lift, march};
import package::lighting::probes::{
    Lobe, Site, evaluate, gather_probes, likeness, load_lobe, load_site, pack_probe, probe_grid,
    probe_pixel
};
import package::lighting::sampling::{cosine_direction, r2, random_pair};
import package::lighting::voxels::radiance_of;
import package::math::{luminance, unit};
import package::sky::sky_radiance;
import package::types::{BLUE_NOISE_SIDE, BlueNoise, NONE, Placement};
import package::view::{to_eye, view, world_from_pixel};

var<uniform> blue_noise: BlueNoise;
var<storage, read_write> placements: array<Placement>;
// Radiance and the open share of the sky, as halves, for each ray of each probe.
var<storage, read_write> rays: array<vec2u>;
var next_probes: texture_storage_2d<rgba32uint, write>;

fn probe_index(probe: vec2u) -> u32 {
    return probe.x + probe.y * probe_grid.count.x;
}

fn store_probe(probe: vec2u, site: Site, lobe: Lobe) {
    let texels = pack_probe(site, lobe);
    textureStore(next_probes, probe * vec2u(3u, 1u), texels[0]);
    textureStore(next_probes, probe * vec2u(3u, 1u) + vec2u(1u, 0u), texels[1]);
    textureStore(next_probes, probe * vec2u(3u, 1u) + vec2u(2u, 0u), texels[2]);
}

// What turns and shifts a probe's spiral of directions.
fn spiral_shift(probe: vec2u) -> vec2f {
    let texel = probe.x % BLUE_NOISE_SIDE + probe.y % BLUE_NOISE_SIDE * BLUE_NOISE_SIDE;
    let blue = unpack2x16unorm(blue_noise.points[texel >> 2u][texel & 3u]);
    let noise = select(random_pair(probe_index(probe)), blue, probe_grid.blue_noise != 0u);
    return fract(noise + r2(probe_grid.sequence));
}

// The first `upper_rays` lie around the normal and the others around its opposite.
fn ray_direction(placement: Placement, ray: u32) -> vec3f {
    let upper = ray < probe_grid.upper_rays;
    let index = select(ray - probe_grid.upper_rays, ray, upper);
    let count = select(probe_grid.rays - probe_grid.upper_rays, probe_grid.upper_rays, upper);
    let normal = select(-placement.normal, placement.normal, upper);
    return cosine_direction(normal, index, count, unpack2x16unorm(placement.shift));
}

@compute @workgroup_size(8, 8)
fn place(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= probe_grid.count) {
        return;
    }
    let pixel = probe_pixel(id.xy);
    let z = textureLoad(depth, pixel, 0).x;
    var placement = Placement(vec3f(0.0), NONE, vec3f(0.0), 0u, vec3f(0.0), 0u);
    if z > 0.0 {
        let position = world_from_pixel(vec2f(pixel) + 0.5, z);
        let normal = unit(textureLoad(normals, pixel, 0).xyz);
        var start = lift(position, normal, to_eye(position), distance(position, view.eye));
        @if(cones) {
            start.level = select(NONE, start.level, volume_weight(position) > 0.0);
        }
        let shift = pack2x16unorm(spiral_shift(id.xy));
        placement = Placement(start.position, start.level, position, shift, normal, 0u);
    }
    placements[probe_index(id.xy)] = placement;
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
    let ray = id.x % probe_grid.rays;
    let direction = ray_direction(placement, ray);
    var found: vec4f;
    @if(cones) {
        let jitter = fract(unpack2x16unorm(placement.shift).x * 8.0);
        found = trace_cone(Start(placement.start, placement.level), direction, cones.spread, jitter);
    }
    @if(!cones) {
        let hit = march(Ray(placement.start, placement.level, direction, FAR));
        found = vec4f(radiance_of(hit.face), f32(hit.distance == FAR));
    }
    let sky = vec4f(sky_radiance(direction, 0.3) * found.a, 0.0);
    rays[probe_index(probe) * probe_grid.rays + ray] = pack_halves(found + sky);
}

// Light that is linear in the direction, `c + g·ω`, has a cosine mean of `c + ⅔ g·n`, and across
// the normal a first moment of `g / 4`. The two hemispheres give the constant and the slope along
// the normal, and the moments the slope across it.
fn fit_lobe(placement: Placement, first_ray: u32) -> Lobe {
    let lower_rays = probe_grid.rays - probe_grid.upper_rays;
    let n = placement.normal;
    var lobe = Lobe();
    var drift = vec3f(0.0);
    for (var ray = 0u; ray < probe_grid.rays; ray++) {
        let light = unpack_halves(rays[first_ray + ray]);
        let direction = ray_direction(placement, ray);
        let across = (direction - n * dot(direction, n)) * (8.0 / 3.0 / f32(probe_grid.rays));
        let upper = ray < probe_grid.upper_rays;
        var share = select(-0.5 / f32(max(lower_rays, 1u)), 0.5 / f32(probe_grid.upper_rays), upper);
        let slope = across + n * select(share, 0.0, lower_rays == 0u);
        share = abs(share) * select(1.0, 2.0, lower_rays == 0u);
        lobe += Lobe(light * share, light * slope.x, light * slope.y, light * slope.z);
        drift += across;
    }
    // A few directions are lopsided, which must not tilt light that is the same all round.
    return lobe - Lobe(vec4f(0.0), lobe[0] * drift.x, lobe[0] * drift.y, lobe[0] * drift.z);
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
        let pixel = probe_pixel(id.xy);
        let before = vec2f(pixel) + 0.5 + textureLoad(motion, pixel, 0).xy * vec2f(view.size);
        let past = gather_probes(before, placement.position, placement.normal);
        let trust = smoothstep(0.05, 0.5, past.likeness);
        frames += round(min(past.frames, probe_grid.history) * trust);
        lobe = past.lobe + (lobe - past.lobe) * (1.0 / frames);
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
    let own = luminance(evaluate(load_lobe(id.xy), centre.normal).rgb);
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
            let lobe = load_lobe(tap);
            let other = luminance(evaluate(lobe, centre.normal).rgb);
            let step = (other - own) / (other + own + 1e-20) * strictness;
            let alike = likeness(load_site(tap), centre.position, centre.normal);
            let weight = alike * exp2(-f32(dot(offset, offset)) * probe_grid.filter_falloff - step * step);
            sum += lobe * weight;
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
    store_probe(id.xy, centre, sum * (f32(lit) / max(total, 1e-30)));
}
