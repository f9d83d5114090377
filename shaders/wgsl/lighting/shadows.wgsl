// Looks points up in the shadow maps.

import package::types::{Light, LIGHT_DIRECTIONAL, NONE, Shadows};

var<uniform> shadows: Shadows;
var shadow_atlas: texture_depth_2d_array;
var shadow_sampler: sampler_comparison;

// Which map covers a point, and how wide its texels are there.
struct Cover {
    // `NONE` if no map does.
    map: u32,
    texel: f32,
}

// The finest map of a light that holds `position` at least `margin` (of 1) inside its border.
fn find_cover(light: Light, position: vec3f, margin: f32) -> Cover {
    var first = light.shadow & 255u;
    var end = (light.shadow >> 8u) & 255u;
    var limit = 1.0 - margin;
    if light.kind != LIGHT_DIRECTIONAL {
        limit = 1.0;
        if end == first + 6u {
            first += cube_side(position - light.position);
            end = first + 1u;
        }
    }
    for (var map = first; map < end; map++) {
        let clip = shadows.maps[map].clip_from_world * vec4f(position, 1.0);
        // Nothing lies outside the last cascade, so it needs no margin.
        if max(abs(clip.x), abs(clip.y)) < select(limit, 1.0, map + 1u == end) * clip.w {
            return Cover(map, shadows.maps[map].texel * clip.w);
        }
    }
    return Cover(NONE, 0.0);
}

fn cube_side(offset: vec3f) -> u32 {
    let size = abs(offset);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    return axis * 2u + u32(offset[axis] < 0.0);
}

// Percentage-closer filtering: how much light reaches `position`, under a tent three texels wide.
fn pcf(index: u32, position: vec3f) -> f32 {
    let map = shadows.maps[index];
    let clip = map.clip_from_world * vec4f(position, 1.0);
    let ndc = clip.xyz / clip.w;
    let texel = clamp((ndc.xy * vec2f(0.5, -0.5) + 0.5) * map.side, vec2f(1.5), vec2f(map.side - 1.5));
    // Each of four bilinear taps is placed so that it weighs two texels as the tent does.
    let base = floor(texel + 0.5);
    let offset = texel + 0.5 - base;
    let weights = vec4f(3.0 - 2.0 * offset, 1.0 + 2.0 * offset);
    let shifts = vec4f((2.0 - offset) / weights.xy - 1.0, offset / weights.zw + 1.0);
    let uv = ((map.corner + base - 0.5).xyxy + shifts) * shadows.texel_uv;
    let depth = saturate(ndc.z);
    let taps = vec4f(
        textureSampleCompareLevel(shadow_atlas, shadow_sampler, uv.xy, map.layer, depth),
        textureSampleCompareLevel(shadow_atlas, shadow_sampler, uv.zy, map.layer, depth),
        textureSampleCompareLevel(shadow_atlas, shadow_sampler, uv.xw, map.layer, depth),
        textureSampleCompareLevel(shadow_atlas, shadow_sampler, uv.zw, map.layer, depth),
    );
    return dot(taps, weights.xzxz * weights.yyww) / 16.0;
}
