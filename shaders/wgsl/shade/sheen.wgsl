// The reflection of cloth: Estevez and Kulla's "Charlie" lobe, as glTF has it.

import package::math::{PI, unit};

// The share of uniform light that white sheen reflects. Its square root is a polynomial, fitted by
// least squares to the integral of `sheen_direct`: it is off by 0.006 on average and 0.04 at most.
fn sheen_albedo(roughness: f32, nv: f32) -> f32 {
    let fit = mat4x4f(
        1.4678, -1.0157, 0.508, -0.0661, -0.9509, 1.453, -1.2771, 0.0996,
        0.1776, -0.5908, 0.4179, 0.2212, 0.8017, -1.349, 0.8261, -0.3063,
    );
    let root = saturate(dot(powers(inverseSqrt(roughness)), fit * powers(saturate(nv))));
    return root * root;
}

fn powers(x: f32) -> vec4f {
    return vec4f(1.0, x, x * x, x * x * x);
}

// Smith's lambda, by the authors' fit.
fn sheen_lambda(cosine: f32, alpha: f32) -> f32 {
    let smoothness = (1.0 - alpha) * (1.0 - alpha);
    let k = mix(vec4f(21.5473, 3.82987, 0.19823, -1.9776), vec4f(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    let at = vec2f(max(min(cosine, 1.0 - cosine), 1e-6), 0.5);
    let curve = k.x / (1.0 + k.y * pow(at, k.zz)) + k.w * at + mix(-4.32054, -4.85967, smoothness);
    return exp(select(2.0 * curve.y - curve.x, curve.x, cosine < 0.5));
}

// Radiance of white sheen per unit of irradiance from `to_light`.
fn sheen_direct(roughness: f32, normal: vec3f, to_eye: vec3f, to_light: vec3f) -> f32 {
    let nl = saturate(dot(normal, to_light));
    let nv = saturate(dot(normal, to_eye));
    let nh = dot(normal, unit(to_eye + to_light));
    let alpha = roughness * roughness;
    let distribution = (2.0 + 1.0 / alpha) * pow(max(1.0 - nh * nh, 1e-6), 0.5 / alpha) / (2.0 * PI);
    let masking = 1.0 / max((1.0 + sheen_lambda(nv, alpha) + sheen_lambda(nl, alpha)) * 4.0 * nv * nl, 1.0);
    return distribution * masking * nl;
}
