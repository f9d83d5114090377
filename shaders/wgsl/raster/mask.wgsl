// The alpha test of masked materials, which both rasterizers share.

import package::cluster::{Cluster, uv_stream};
import package::deform::{posed_color, posed_uv};
import package::scene::materials;
import package::types::{COARSEST_MASK, MAP_BASE_COLOR};

@group(1) var mask_texture: texture_2d<f32>;
@group(1) var mask_sampler: sampler;

// The mask's UV at a vertex, and the alpha that multiplies it there.
fn mask_attributes(cluster: Cluster, material: u32, vertex: u32) -> vec3f {
    let transform = materials[material].transforms[MAP_BASE_COLOR];
    let uv = vec3f(posed_uv(cluster, uv_stream(cluster, transform.uv_set), transform.uv_set, vertex), 1.0);
    let alpha = materials[material].base_color.a * posed_color(cluster, vertex).a;
    return vec3f(dot(transform.u, uv), dot(transform.v, uv), alpha);
}

// `dx` and `dy` are the UV's change per pixel.
fn is_cut_out(attributes: vec3f, dx: vec2f, dy: vec2f, cutoff: f32) -> bool {
    let sharpening = 1.0 / max(max(length(dx), length(dy)) * COARSEST_MASK, 1.0);
    return textureSampleGrad(mask_texture, mask_sampler, attributes.xy, dx * sharpening, dy * sharpening).a * attributes.z < cutoff;
}
