// Screen probes: one for each tile of pixels, on the surface at the tile's centre.
//
// A probe holds the cosine-weighted mean of the light around its normal, and how that changes as
// the normal tilts. Unlike a bare value, that can be averaged over a curved surface and follow a
// normal map.

import package::lighting::color::{scale_of, shared_exponent};
import package::lighting::guide::pixel_width;
import package::math::{luminance, unit};
import package::types::ProbeGrid;
import package::view::view;

var<uniform> probe_grid: ProbeGrid;
// Two texels a probe: its site, then its light.
var probes: texture_2d<u32>;

struct Site {
    position: vec3f,
    normal: vec3f,
    // How many frames its light sums up; 0 if it has none.
    frames: f32,
}

struct Lobe {
    // Radiance, and the share of the sky that is open.
    mean: vec4f,
    // What a change of the normal adds to its luminance.
    slope: vec3f,
}

// The light around a normal that differs by `change`. Where it is very one-sided, a linear
// function would fall below zero on the far side.
fn turn(lobe: Lobe, change: vec3f) -> Lobe {
    let gain = max(1.0 + dot(lobe.slope, change) / (luminance(lobe.mean.rgb) + 1e-20), 0.1);
    return Lobe(vec4f(lobe.mean.rgb * gain, lobe.mean.a), lobe.slope);
}

fn probe_index(probe: vec2u) -> u32 {
    return probe.x + probe.y * probe_grid.count.x;
}

fn probe_pixel(probe: vec2u) -> vec2u {
    return min(probe * probe_grid.spacing + probe_grid.spacing / 2u, view.size - 1u);
}

fn load_site(probe: vec2u) -> Site {
    let bits = textureLoad(probes, probe * vec2u(2u, 1u), 0);
    return Site(bitcast<vec3f>(bits.xyz), unit(unpack4x8snorm(bits.w).xyz), f32(bits.w >> 24u));
}

fn pack_site(site: Site) -> vec4u {
    return vec4u(bitcast<vec3u>(site.position), pack4x8snorm(vec4f(site.normal, 0.0)) | (u32(site.frames) << 24u));
}

fn load_lobe(probe: vec2u) -> Lobe {
    let bits = textureLoad(probes, probe * vec2u(2u, 1u) + vec2u(1u, 0u), 0);
    let scale = scale_of(bits.w >> 16u);
    let mean = vec4f(unpack2x16float(bits.x), unpack2x16float(bits.y)) * vec4f(vec3f(scale), 1.0);
    return Lobe(mean, vec3f(unpack2x16float(bits.z), unpack2x16float(bits.w).x) * scale);
}

// Halves under one exponent, since they alone hold neither starlight nor a bright sun.
fn pack_lobe(lobe: Lobe) -> vec4u {
    let exponent = shared_exponent(lobe.mean.rgb);
    let mean = saturate(lobe.mean / vec4f(vec3f(scale_of(exponent)), 1.0));
    let slope = clamp(lobe.slope / scale_of(exponent), vec3f(-8.0), vec3f(8.0));
    let last = pack2x16float(vec2f(slope.z, 0.0)) | (exponent << 16u);
    return vec4u(pack2x16float(mean.xy), pack2x16float(mean.zw), pack2x16float(slope.xy), last);
}

// How well a probe speaks for a surface: 1 on its plane, and never quite 0 unless it has no light.
fn likeness(site: Site, position: vec3f, normal: vec3f) -> f32 {
    let tolerance = pixel_width(position) * f32(probe_grid.spacing) * 0.75;
    let offset = site.position - position;
    let apart = (abs(dot(offset, normal)) + abs(dot(offset, site.normal))) * 0.5 / tolerance;
    let alike = dot(normal, site.normal) * 0.5 + 0.5;
    let squared = vec2f(min(apart * apart, 1e6), alike * alike);
    return f32(site.frames > 0.0) * (squared.y * squared.y + 1e-3) / (1.0 + squared.x * squared.x);
}

struct Gathered {
    lobe: Lobe,
    frames: f32,
    // 0 where there is no probe.
    weight: f32,
    // The mean of the probes that were used.
    likeness: f32,
}

// Interpolates the four probes around `pixel` for a surface.
fn gather_probes(pixel: vec2f, position: vec3f, normal: vec3f) -> Gathered {
    let at = (pixel - 0.5 - f32(probe_grid.spacing / 2u)) / f32(probe_grid.spacing);
    var sum = Gathered(Lobe(), 0.0, 0.0, 0.0);
    for (var i = 0u; i < 4u; i++) {
        let corner = floor(at) + vec2f(vec2u(i & 1u, i >> 1u));
        let probe = vec2u(clamp(corner, vec2f(0.0), vec2f(probe_grid.count - 1u)));
        let site = load_site(probe);
        let near = 1.0 - abs(at - corner);
        let alike = likeness(site, position, normal);
        let weight = (near.x * near.y + 1e-3) * alike;
        let lobe = turn(load_lobe(probe), normal - site.normal);
        sum.lobe = Lobe(sum.lobe.mean + lobe.mean * weight, sum.lobe.slope + lobe.slope * weight);
        sum.frames += site.frames * weight;
        sum.weight += weight;
        sum.likeness += alike * weight;
    }
    let scale = 1.0 / max(sum.weight, 1e-30);
    return Gathered(Lobe(sum.lobe.mean * scale, sum.lobe.slope * scale), sum.frames * scale, sum.weight, sum.likeness * scale);
}
