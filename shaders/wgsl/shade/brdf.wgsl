// glTF's metallic-roughness model: Lambert under a GGX lobe with height-correlated Smith masking.

import package::math::{PI, max_component, unit};
import package::shade::material::Sample;

// A punctual light has no highlight on a perfect mirror.
const SMOOTHEST = 0.04;

struct Brdf {
    diffuse: vec3f,
    // The specular reflectance at normal and at grazing incidence.
    f0: vec3f,
    f90: f32,
    // The same for the dielectric part alone, which takes its light from the diffuse one.
    coat: vec2f,
    roughness: f32,
}

fn brdf_of(sample: Sample, reflectance: f32) -> Brdf {
    let metallic = saturate(sample.metallic);
    let dielectric = min(reflectance * sample.specular_color, vec3f(1.0)) * sample.specular;
    return Brdf(
        sample.base_color.rgb * (1.0 - metallic),
        mix(dielectric, sample.base_color.rgb, metallic),
        mix(sample.specular, 1.0, metallic),
        vec2f(max_component(dielectric), sample.specular),
        clamp(sample.roughness, SMOOTHEST, 1.0),
    );
}

// In half floats, which takes half the registers.
fn pack_brdf(brdf: Brdf) -> array<u32, 5> {
    return array(
        pack2x16float(brdf.diffuse.rg), pack2x16float(vec2f(brdf.diffuse.b, brdf.f0.b)), pack2x16float(brdf.f0.rg),
        pack2x16float(vec2f(brdf.f90, brdf.roughness)), pack2x16float(brdf.coat),
    );
}

fn unpack_brdf(words: array<u32, 5>) -> Brdf {
    let blue = unpack2x16float(words[1]);
    let lobe = unpack2x16float(words[3]);
    return Brdf(vec3f(unpack2x16float(words[0]), blue.x), vec3f(unpack2x16float(words[2]), blue.y), lobe.x, unpack2x16float(words[4]), lobe.y);
}

// Radiance towards `to_eye` per unit of irradiance from `to_light`.
fn reflect_direct(brdf: Brdf, normal: vec3f, to_eye: vec3f, to_light: vec3f) -> vec3f {
    let middle = unit(to_eye + to_light);
    let nl = saturate(dot(normal, to_light));
    let nv = max(abs(dot(normal, to_eye)), 1e-4);
    let nh = saturate(dot(normal, middle));
    let alpha = brdf.roughness * brdf.roughness;
    let squared = alpha * alpha;
    let spread = nh * nh * (squared - 1.0) + 1.0;
    let distribution = squared / (PI * spread * spread);
    let masking = 0.5 / (nl * sqrt(mix(nv * nv, 1.0, squared)) + nv * sqrt(mix(nl * nl, 1.0, squared)));
    let grazing = pow(max(1.0 - dot(to_eye, middle), 1e-6), 5.0);
    let diffuse = brdf.diffuse * ((1.0 - mix(brdf.coat.x, brdf.coat.y, grazing)) / PI);
    return (diffuse + mix(brdf.f0, vec3f(brdf.f90), grazing) * (distribution * masking)) * nl;
}

// The share of uniform light that the specular lobe reflects is `f0 * x + f90 * y`; Karis's fit.
fn lobe_albedo(roughness: f32, nv: f32) -> vec2f {
    let fit = roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let edge = min(fit.x * fit.x, exp2(-9.28 * nv)) * fit.x + fit.y;
    return saturate(vec2f(-1.04, 1.04) * edge + fit.zw);
}

// The share of uniform light that the dielectric does not reflect.
fn diffuse_share(brdf: Brdf, nv: f32) -> f32 {
    return 1.0 - dot(brdf.coat, lobe_albedo(brdf.roughness, saturate(nv)));
}

// The shares of the mean radiance over the diffuse and over the specular lobe that reach the eye.
fn indirect_shares(brdf: Brdf, nv: f32) -> mat2x3f {
    let albedo = lobe_albedo(brdf.roughness, saturate(nv));
    // Gives back what a rough surface scatters more than once.
    let regained = 1.0 + brdf.f0 * (1.0 / (albedo.x + albedo.y) - 1.0);
    let reflected = (brdf.f0 * albedo.x + brdf.f90 * albedo.y) * regained;
    return mat2x3f(brdf.diffuse * diffuse_share(brdf, nv), reflected);
}
