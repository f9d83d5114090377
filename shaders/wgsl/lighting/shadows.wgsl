// Looks points up in the shadow maps.

import package::types::{Light, LIGHT_DIRECTIONAL, NONE, Shadows};

var<uniform> shadows: Shadows;
var shadow_atlas: texture_depth_2d_array;
var shadow_sampler: sampler_comparison;

// Which map covers a point, how wide its texels are there, and where to look it up.
struct Cover {
    // `NONE` if no map does.
    map: u32,
    texel: f32,
    square: vec3f,
    ndc: vec3f,
}

// The finest map of a light that holds `position` at least `margin` (of 1) inside its border. The
// lookup moves by `lift` for each texel of width.
fn find_cover(light: Light, position: vec3f, lift: vec3f, margin: f32) -> Cover {
    var map = light.shadow & 255u;
    let end = (light.shadow >> 8u) & 255u;
    if light.kind != LIGHT_DIRECTIONAL {
        map += select(0u, cube_side(position - light.position), end == map + 6u);
    } else {
        // Nothing lies outside the last cascade, so it needs no margin.
        while map + 1u < end && max(abs(row(map, 0u, position)), abs(row(map, 1u, position))) >= 1.0 - margin {
            map++;
        }
    }
    let square = shadows.maps[map].square;
    let texel = square.w * row(map, 3u, position);
    let moved = position + lift * texel;
    let w = row(map, 3u, moved);
    let ndc = vec3f(row(map, 0u, moved), row(map, 1u, moved), row(map, 2u, moved)) / w;
    // The lift may carry a point just over the edge of a cube's side, and the filter clamps it.
    let inside = map < end && w > 0.0 && max(abs(ndc.x), abs(ndc.y)) < 1.1;
    return Cover(select(NONE, map, inside), texel, square.xyz, ndc);
}

// One clip coordinate of a point.
fn row(map: u32, index: u32, position: vec3f) -> f32 {
    return dot(shadows.maps[map].clip_from_world[index], vec4f(position, 1.0));
}

fn cube_side(offset: vec3f) -> u32 {
    let size = abs(offset);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    return axis * 2u + u32(offset[axis] < 0.0);
}

// Percentage-closer filtering: how much light reaches the point, under a tent three texels wide.
fn pcf(cover: Cover) -> f32 {
    let side = floor(cover.square.z);
    let layer = u32(fract(cover.square.z) * 256.0);
    let ndc = cover.ndc;
    let texel = clamp((ndc.xy * vec2f(0.5, -0.5) + 0.5) * side, vec2f(1.5), vec2f(side - 1.5));
    // Each of four bilinear taps is placed so that it weighs two texels as the tent does.
    let base = floor(texel + 0.5);
    let offset = texel + 0.5 - base;
    let weights = vec4f(3.0 - 2.0 * offset, 1.0 + 2.0 * offset);
    let shifts = vec4f((2.0 - offset) / weights.xy - 1.0, offset / weights.zw + 1.0);
    let uv = ((cover.square.xy + base - 0.5).xyxy + shifts) * shadows.texel_uv;
    let depth = saturate(ndc.z);
    let taps = vec4f(
        textureSampleCompareLevel(shadow_atlas, shadow_sampler, uv.xy, layer, depth),
        textureSampleCompareLevel(shadow_atlas, shadow_sampler, uv.zy, layer, depth),
        textureSampleCompareLevel(shadow_atlas, shadow_sampler, uv.xw, layer, depth),
        textureSampleCompareLevel(shadow_atlas, shadow_sampler, uv.zw, layer, depth),
    );
    return dot(taps, weights.xzxz * weights.yyww) / 16.0;
}
