// What is seen through a surface with transmission.

import package::gbuffer::depth;
import package::math::max_component;
import package::scene::materials;
import package::shade::brdf::{brdf_of, diffuse_share};
import package::shade::hook::customize;
import package::shade::layered::{clearcoat_share, under_sheen};
import package::shade::lobes::sample_lobes;
import package::shade::material::sample_material;
import package::shade::surface::triangle_surface;
import package::types::{MATERIAL_IGNORES_ALPHA, MATERIAL_MASKED};
import package::view::{pixel_from_ndc, to_eye, view};

// The picture of all that lies behind the nearest glass, each mip blurred twice as far as the last.
var behind_glass: texture_2d<f32>;
var behind_glass_sampler: sampler;

// Roughness 0 blurs over this power of two of the picture, 1 over all of it, and between them the
// exponent is linear. That is how the Khronos sample viewer does it, and what artists have tuned for.
const SHARPEST_BLUR = -10.0;

// The way of a pixel's ray through the surface.
struct Passage {
    // The share of the pixel that the surface covers, by its alpha.
    coverage: f32,
    // What it lets through of that.
    share: vec3f,
    // Where the ray leaves its volume, in world space.
    exit: vec3f,
    roughness: f32,
}

fn passage(id: u32, pixel: vec2u) -> Passage {
    let surface = triangle_surface(id, pixel);
    let material = &materials[surface.material];
    let sample = customize(sample_material(surface), surface);
    let lobes = sample_lobes(surface, sample);
    var coverage = saturate(sample.base_color.a);
    if (material.flags & MATERIAL_MASKED) != 0u {
        coverage = step(material.alpha_cutoff, coverage);
    } else if (material.flags & MATERIAL_IGNORES_ALPHA) != 0u {
        coverage = 1.0;
    }
    let eye = to_eye(surface.position);
    let nv = dot(sample.normal, eye);
    let entering = diffuse_share(brdf_of(sample, material.finish.w), nv) * under_sheen(lobes, nv) * (1.0 - clearcoat_share(lobes, eye));
    let exit = surface.position + refract(-eye, sample.normal, 1.0 / material.clearcoat.w) * lobes.thickness;
    return Passage(coverage, saturate(lobes.transmitted * entering), exit, lobes.transmitted_roughness);
}

// What is left of the picture under a surface that bends no ray. Blending has one factor for all
// channels, so this is its largest in W, and the tint that a draw before it multiplies by.
fn left_of_picture(way: Passage) -> vec4f {
    let left = mix(vec3f(1.0), way.share, way.coverage);
    let most = max_component(left);
    return vec4f(select(left / most, vec3f(1.0), most < 1e-6), most);
}

// The picture behind the point where the ray leaves. `fragment` is where it entered.
fn refracted(way: Passage, fragment: vec3f) -> vec3f {
    let size = vec2f(view.size);
    let clip = view.clip_from_world * vec4f(way.exit, 1.0);
    var at = clamp(pixel_from_ndc(clip.xy / max(clip.w, 1e-20)), vec2f(0.5), size - 0.5);
    // What stands before the glass is not seen through it.
    if textureLoad(depth, vec2u(at), 0).x > fragment.z {
        at = fragment.xy;
    }
    let blur = max(size.x, size.y) * exp2(SHARPEST_BLUR * (1.0 - way.roughness)) * saturate(way.roughness * 16.0);
    // Four taps in the next finer mip, since one would show its texels as diamonds.
    let mip = max(log2(max(blur, 1.0)) - 1.0, 0.0);
    let reach = 0.25 * max(blur - 1.0, 0.0);
    var sum = vec3f(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        let corner = vec2f(vec2u(tap & 1u, tap >> 1u)) * 2.0 - 1.0;
        sum += textureSampleLevel(behind_glass, behind_glass_sampler, (at + corner * reach) / size, mip).rgb;
    }
    return sum * 0.25;
}
