// Screen probes: one for each tile of pixels, on the surface at the tile's centre.
//
// A probe holds the cosine-weighted mean of the light around a normal as a linear function of
// that normal. The function is exact at the probe's own normal, and unlike a bare value it can be
// averaged with its neighbours and follow a normal map.

import package::lighting::color::{pack_halves, unpack_halves};
import package::math::unit;
import package::types::ProbeGrid;
import package::view::view;

var<uniform> probe_grid: ProbeGrid;
// Three texels a probe: its site, then its light.
var probes: texture_2d<u32>;

struct Site {
    position: vec3f,
    normal: vec3f,
    // How many frames its light sums up; 0 if it has none.
    frames: f32,
}

// Column 0 is the constant, and the others multiply the normal's X, Y and Z. The rows are red,
// green, blue, and the share of the sky that is open.
alias Lobe = mat4x4f;

fn evaluate(lobe: Lobe, normal: vec3f) -> vec4f {
    // Where the light is very one-sided, a linear function falls below zero on the far side.
    return max(lobe * vec4f(1.0, normal), lobe[0] * 0.05);
}

fn probe_pixel(probe: vec2u) -> vec2u {
    return min(probe * probe_grid.spacing + probe_grid.spacing / 2u, view.size - 1u);
}

fn load_site(probe: vec2u) -> Site {
    let bits = textureLoad(probes, probe * vec2u(3u, 1u), 0);
    return Site(bitcast<vec3f>(bits.xyz), unit(unpack4x8snorm(bits.w).xyz), f32(bits.w >> 24u));
}

fn load_lobe(probe: vec2u) -> Lobe {
    let a = textureLoad(probes, probe * vec2u(3u, 1u) + vec2u(1u, 0u), 0);
    let b = textureLoad(probes, probe * vec2u(3u, 1u) + vec2u(2u, 0u), 0);
    return Lobe(unpack_halves(a.xy), unpack_halves(a.zw), unpack_halves(b.xy), unpack_halves(b.zw));
}

fn pack_probe(site: Site, lobe: Lobe) -> array<vec4u, 3> {
    let normal = pack4x8snorm(vec4f(site.normal, 0.0)) | (u32(site.frames) << 24u);
    return array(
        vec4u(bitcast<vec3u>(site.position), normal),
        vec4u(pack_halves(lobe[0]), pack_halves(lobe[1])),
        vec4u(pack_halves(lobe[2]), pack_halves(lobe[3])),
    );
}

// The width of a pixel at `position`.
fn pixel_width(position: vec3f) -> f32 {
    let depth = select(dot(position - view.eye, view.forward), 1.0, view.orthographic != 0u);
    return depth / view.pixels_per_unit;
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
        sum.lobe += load_lobe(probe) * weight;
        sum.frames += site.frames * weight;
        sum.weight += weight;
        sum.likeness += alike * weight;
    }
    let scale = 1.0 / max(sum.weight, 1e-30);
    return Gathered(sum.lobe * scale, sum.frames * scale, sum.weight, sum.likeness * scale);
}
