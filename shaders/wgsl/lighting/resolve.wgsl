// Joins the probes, the reflections and SSAO into the texture that shading reads. With the flag
// `cones`, the light fades to the open sky's at the edge of the volume.

import package::lighting::color::unpack_found;
import package::lighting::cone::{cones, volume_weight};
import package::lighting::guide::{ROUGHEST_RAY, Spot, guide, guide_surfaces, load_spot, unpack_normal, view_depth};
import package::lighting::indirect::{TILT, pack_resolved};
import package::lighting::probes::gather_probes;
import package::lighting::ssao::ssao;
import package::math::luminance;
import package::sky::sky_diffuse;
import package::types::NONE;

// `NONE` where a ray has found nothing of use, and stale where the guide is rough.
var reflections: texture_2d<u32>;
var new_indirect: texture_storage_2d<rgba32uint, write>;

// The rays of the 3×3 texels around, which count the more the rougher the surface is. `otherwise`
// stands in where there are none.
fn reflection(texel: vec2u, spot: Spot, otherwise: vec4f) -> vec4f {
    let blur = smoothstep(0.05, 0.25, spot.roughness) + 1e-3;
    var sum = otherwise * 1e-5;
    var total = 1e-5;
    for (var i = 0; i < select(0, 9, spot.roughness < ROUGHEST_RAY); i++) {
        let tap = min(vec2u(max(vec2i(texel) + vec2i(i % 3, i / 3) - 1, vec2i(0))), guide.size - 1u);
        let surface = textureLoad(guide_surfaces, tap, 0).x;
        let found = textureLoad(reflections, tap, 0).x;
        if f32(surface >> 24u) / 255.0 < ROUGHEST_RAY && found != NONE {
            let weight = select(blur, 1.0, i == 4) * saturate(dot(unpack_normal(surface, 12u), spot.normal) * 8.0 - 7.0);
            sum += unpack_found(found) * weight;
            total += weight;
        }
    }
    return sum / total;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= guide.size) {
        return;
    }
    let spot = load_spot(id.xy);
    var diffuse = vec3f(0.0);
    var slope = vec3f(0.0);
    var specular = vec4f(0.0);
    var open = 1.0;
    // How far the tracer's light replaces the open sky's.
    var traced = 0.0;
    if !spot.is_sky {
        open = ssao(id.xy, spot.pixel, spot.position, spot.normal);
        let found = gather_probes(vec2f(spot.pixel) + 0.5, spot.position, spot.normal);
        traced = f32(found.weight > 0.0);
        diffuse = found.lobe.mean.rgb;
        slope = clamp(found.lobe.slope / (luminance(diffuse) + 1e-20), vec3f(-TILT), vec3f(TILT));
        specular = reflection(id.xy, spot, vec4f(diffuse, 0.0));
        @if(cones) {
            traced *= volume_weight(spot.position);
            diffuse *= cones.intensity;
            specular = vec4f(specular.rgb * cones.intensity, specular.a);
        }
    }
    if traced < 1.0 {
        diffuse = mix(sky_diffuse(spot.normal), diffuse, traced);
        specular = mix(vec4f(0.0, 0.0, 0.0, 1.0), specular, traced);
    }
    let depth = select(view_depth(spot.position), 1e30, spot.is_sky);
    textureStore(new_indirect, id.xy, pack_resolved(diffuse, slope * traced, specular, open, depth, spot.normal));
}
